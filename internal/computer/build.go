package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// build chooses the driver's tool for an input, and its arguments.
func (t *Tool) build(ctx context.Context, c *change, catalog *driverio.Catalog) (Request, error) {
	switch {
	case c.raw != nil:
		return t.rawRequest(c)
	case c.Kind == m.FocusApp:
		return Request{}, nil
	case c.Kind == m.LaunchApp:
		return t.launchRequest(ctx, &c.Action)
	}
	target, captured := t.View.target, t.View.capture
	element, pixel := c.Element, c.Coordinate
	if element != nil && needsPointer(t.OS, &c.Action, catalog) {
		middle, err := captured.pixelOf(element, nil)
		if err != nil {
			return Request{}, err
		}
		element, pixel = nil, &middle
	}
	c.byPixel = pixel != nil || c.Kind == m.Drag
	tool, own, err := t.inputArgs(c, catalog)
	if err != nil {
		return Request{}, err
	}
	if c.Delivery == m.Foreground && !catalog.Accepts(tool, "delivery_mode") {
		return Request{}, notSent(m.CodeForegroundUnsupported, "this driver's %s has no foreground delivery; upgrade the driver, or stay in the background", tool)
	}
	return Request{Tool: tool, Args: func(a *Args) {
		a.window(&target.window)
		if element != nil {
			captured.addElement(a, *element)
		}
		if pixel != nil {
			captured.addPixel(a, "", *pixel)
		}
		own(a)
		if c.Delivery == m.Foreground {
			a.Text("delivery_mode", string(m.Foreground))
		}
	}}, nil
}

// inputArgs returns the tool, and the arguments that are the action's own.
func (t *Tool) inputArgs(c *change, catalog *driverio.Catalog) (string, func(*Args), error) {
	held := c.Modifiers
	if c.Kind == m.Key {
		held = c.Chord.Names()
	}
	keys, err := driverKeys(t.OS, held)
	if err != nil {
		return "", nil, err
	}
	pointer := func(a *Args) {
		if c.Button != "left" {
			a.Text("button", c.Button)
		}
		a.List("modifier", keys)
	}
	switch c.Kind {
	case m.Type:
		if c.byPixel && c.Delivery != m.Foreground && typesOnlyAtFocus(t.OS) {
			return "", nil, notSent(m.CodeUnsupported, `in the background this driver would type at the focus, not at the coordinate; give an element, or delivery_mode "foreground"`)
		}
		return "type_text", func(a *Args) { a.Text("text", c.Text) }, nil
	case m.SetValue:
		return "set_value", func(a *Args) { a.Text("value", *c.Value) }, nil
	case m.Key:
		if len(keys) > 1 {
			return "hotkey", func(a *Args) { a.List("keys", keys) }, nil
		}
		return "press_key", func(a *Args) { a.Text("key", keys[0]) }, nil
	case m.Scroll:
		return "scroll", func(a *Args) {
			a.Text("direction", c.Direction)
			a.Int("amount", int64(c.Amount))
			pointer(a)
		}, nil
	case m.Drag:
		if len(keys) > 0 && dropsDragModifiers(t.OS, catalog) {
			return "", nil, notSent(m.CodeUnsupported, "this driver would drag without the modifiers; upgrade it, or drag without them")
		}
		ends, err := t.View.capture.dragEnds(&c.Action)
		return "drag", func(a *Args) { ends(a); pointer(a) }, err
	case m.DoubleClick:
		// double_click has neither button nor modifier, which click has.
		if plain := c.Button == "left" && len(keys) == 0; !catalog.Accepts("click", "count") || plain && !c.byPixel {
			return "double_click", pointer, nil
		}
		return "click", func(a *Args) { a.Int("count", 2); pointer(a) }, nil
	default:
		if c.Button == "right" && !c.byPixel && clickOnlyActivates(t.OS) {
			return "right_click", func(a *Args) { a.List("modifier", keys) }, nil
		}
		return "click", pointer, nil
	}
}

// addElement addresses an element in the best way that the live schema has.
func (c *capture) addElement(a *Args, index int) {
	_, token := c.element(index)
	switch {
	case token != "" && (a.Accepts("element_token") || a.catalog == nil): // A driver that issues tokens takes them.
		a.Text("element_token", token)
	case token != "" && a.catalog.Capable(a.tool, "accessibility.element_tokens"):
		a.Int("element_index", int64(index))
		a.json = appendText(a.key("element_token"), token)
	default:
		a.Int("element_index", int64(index))
		if c.snapshot != "" && a.Accepts("snapshot_id") {
			a.Text("snapshot_id", c.snapshot)
		}
	}
}

func (c *capture) addPixel(a *Args, prefix string, p m.Point) {
	x, y := c.space.toDriver(p)
	a.Int(prefix+"x", x)
	a.Int(prefix+"y", y)
}

// dragEnds turns elements into their centres, as the driver drags only pixels.
func (c *capture) dragEnds(a *m.Action) (func(*Args), error) {
	from, err := c.pixelOf(a.FromElement, a.FromCoordinate)
	if err != nil {
		return nil, err
	}
	to, err := c.pixelOf(a.ToElement, a.ToCoordinate)
	return func(args *Args) {
		c.addPixel(args, "from_", from)
		c.addPixel(args, "to_", to)
	}, err
}

func (c *capture) pixelOf(index *int, pixel *m.Point) (m.Point, error) {
	if index == nil {
		return *pixel, nil
	}
	element, _ := c.element(*index)
	if element.Bounds.Empty() {
		return m.Point{}, notSent(m.CodeOutOfBounds, "element %d is not on screen; scroll it into view and capture again", *index)
	}
	return centre(element.Bounds), c.checkPixel(centre(element.Bounds))
}
