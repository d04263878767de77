package computer

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// toolCall is the driver's tool for an input, and the arguments that are the
// action's own.
type toolCall struct {
	tool string
	args func(*Args)
}

// toTarget makes the builder for an input to the target. It adds the window,
// the element or pixel and the delivery mode to the call that choose returns.
func (t *Tool) toTarget(choose func(*change, *driverio.Catalog) (toolCall, error)) builder {
	return func(_ context.Context, c *change, catalog *driverio.Catalog) (Request, error) {
		c.spot = spot{c.Element, c.Coordinate}
		call, err := choose(c, catalog)
		if err != nil {
			return Request{}, err
		}
		if c.Delivery == m.Foreground && !catalog.Accepts(call.tool, "delivery_mode") {
			return Request{}, notSent(m.CodeForegroundUnsupported,
				"this driver's %s has no foreground delivery; upgrade the driver, or stay in the background", call.tool)
		}
		return t.requestAt(c, c.spot, call), nil
	}
}

// requestAt aims a call at a spot of the target.
func (t *Tool) requestAt(c *change, at spot, call toolCall) Request {
	target, captured := t.View.target, t.View.capture
	return Request{Tool: call.tool, Binding: c.binding(), Args: func(a *Args) {
		a.window(&target.window)
		if at.element != nil {
			captured.addElement(a, *at.element)
		}
		if at.pixel != nil {
			captured.addPixel(a, "", *at.pixel)
		}
		call.args(a)
		if c.Delivery == m.Foreground {
			a.Text("delivery_mode", string(m.Foreground))
		}
	}}
}

// spot is how the driver is told where an input goes: by an element, by a pixel
// or, with neither, not at all.
type spot struct {
	element *int
	pixel   *m.Point
}

// aimAtCentre replaces c's element, if it has one, with the pixel at its centre.
func (t *Tool) aimAtCentre(c *change) error {
	middle, err := t.View.capture.pixelOf(c.Element, c.Coordinate)
	c.spot = spot{pixel: &middle}
	return err
}

// addElement addresses an element in the best way that the live schema has.
func (c *capture) addElement(a *Args, index int) {
	_, token := c.element(index)
	index -= int(c.find(index).renumberedBy)
	switch {
	case token != "" && (a.Accepts("element_token") || a.catalog == nil): // A driver that issues tokens takes them.
		a.Text("element_token", token)
	case token != "" && a.catalog.Capable(a.tool, "accessibility.element_tokens"):
		a.Int("element_index", int64(index))
		a.json = gjson.AppendJSONString(a.key("element_token"), token)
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

// endsOf returns the pixels at which a drag starts and ends.
func (c *capture) endsOf(drag *change) (from, to m.Point, err error) {
	from, err = c.pixelOf(drag.FromElement, drag.FromCoordinate)
	if err != nil {
		return from, to, err
	}
	to, err = c.pixelOf(drag.ToElement, drag.ToCoordinate)
	return from, to, err
}
