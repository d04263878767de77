package computer

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// takeOver makes the engine carry out an input to an element itself, where the
// driver has no token for the element, or would go by bounds that may be wrong.
func (t *Tool) takeOver(c *change) {
	index := cmp.Or(c.Element, c.FromElement)
	if t.ownElement(index) == nil || c.raw != nil {
		return
	}
	element, token := t.View.capture.element(*index)
	driverCan := token != "" && !element.Bounds.Empty()
	foreground := c.Delivery == m.Foreground
	var act func(context.Context, *hand, *change) error
	switch count := clickCounts[c.Kind]; {
	case count > 0 && (foreground || !driverCan || t.ownElement(index).mayOpenDialog):
		act = clickElement
	case c.Kind == m.Drag && foreground && t.ownElement(c.ToElement) != nil:
		act = dragElement
	case c.Kind == m.Scroll && (foreground || !driverCan):
		act = scrollElement
	case c.Kind == m.SetValue && (foreground || !driverCan || !slices.Contains(plainFields, element.Role)):
		act = setElement
	case c.Kind == m.Type && !driverCan:
		act = typeInElement
	case c.Kind == m.Key && (foreground || !driverCan):
		act = keyInElement
	default:
		return
	}
	c.send, c.finish = t.byHand(act), nil
	c.build = func(_ context.Context, c *change, _ *driverio.Catalog) (Request, error) {
		if c.Kind == m.Type || c.Kind == m.SetValue {
			return Request{}, checkText(c.typed())
		}
		_, err := driverKeys(t.OS, slices.Concat(c.Modifiers, c.Chord.Modifiers))
		return Request{}, err
	}
}

var (
	clickCounts = map[m.Kind]int{m.Click: 1, m.RightClick: 1, m.MiddleClick: 1, m.DoubleClick: 2, m.TripleClick: 3}
	// pressing are the default actions that do what a click does. "activate" is not
	// one: in a field it is Enter, and on a row a double click.
	pressing    = []string{"click", "press", "jump", "toggle", "check", "uncheck", "open", "showmenu", "select"}
	plainFields = []string{"text", "password text"}
)

func clickElement(ctx context.Context, h *hand, c *change) error {
	own := h.ownElement(c.Element)
	n, err := h.live(ctx, own)
	if err != nil {
		return err
	}
	presses := clickCounts[c.Kind] == 1 && c.Button == "left" && len(c.Modifiers) == 0 && slices.Contains(pressing, n.Action)
	if !h.foreground && (!presses || own.mayOpenDialog) {
		return errNeedsForeground("that element takes this click")
	}
	// On a page a banner may lie over a control, and a link that wraps is not at its centre.
	exact := presses && own.inPage && n.Action != "click" && n.Action != "select"
	at, err := h.reveal(ctx, own)
	if presses && (!h.foreground || exact) {
		return h.sent(h.bus.Do(ctx, n.Ref))
	}
	if err != nil {
		return err
	}
	return h.click(ctx, x11.Click{At: at, Button: buttons[c.Button], Count: clickCounts[c.Kind], Modifiers: c.Modifiers})
}

func scrollElement(ctx context.Context, h *hand, c *change) error {
	if !h.foreground {
		return errNeedsForeground("that element scrolls")
	}
	at, err := h.reveal(ctx, h.ownElement(c.Element))
	if err != nil {
		return err
	}
	return h.click(ctx, x11.Click{At: at, Button: wheel[c.Direction], Count: c.Amount, Modifiers: c.Modifiers})
}

// dragElement needs no image, which the driver's drag does.
func dragElement(ctx context.Context, h *hand, c *change) error {
	source := h.ownElement(c.FromElement)
	if _, err := h.live(ctx, source); err != nil {
		return err
	}
	to, err := h.reveal(ctx, h.ownElement(c.ToElement))
	if err != nil {
		return err
	}
	from, err := h.reveal(ctx, source)
	if err != nil {
		return err
	}
	if !to.In(h.seenBounds(ctx, h.ownElement(c.ToElement))) {
		return notSent(m.CodeOutOfBounds, "those two elements are not on screen together; scroll, and capture again")
	}
	h.usedX = true
	return h.x.Drag(ctx, h.window, x11.Click{At: from, Button: buttons[c.Button], Modifiers: c.Modifiers}, to)
}

func typeInElement(ctx context.Context, h *hand, c *change) error {
	own, text := h.ownElement(c.Element), lineEnds.Replace(c.Text)
	n, err := h.live(ctx, own)
	if err != nil {
		return err
	}
	before, _ := fieldValue(ctx, h.bus.Bus, n.Ref)
	switch {
	case h.foreground:
		if err := h.focus(ctx, own, n); err != nil {
			return err
		}
		err = h.typeText(ctx, text)
	case n.Has("EditableText") && n.Is(atspi.Editable):
		err = h.sent(h.bus.Insert(ctx, n.Ref, text))
	default:
		return errNeedsForeground("that element takes text")
	}
	if err != nil || !showsWhatIsTyped(n, text) {
		return err
	}
	h.confirmed, err = h.awaitTyped(ctx, h.bus.Bus, n.Ref, before, text)
	return err
}

func keyInElement(ctx context.Context, h *hand, c *change) error {
	if !h.foreground {
		return errNeedsForeground("that element takes keys")
	}
	own := h.ownElement(c.Element)
	n, err := h.live(ctx, own)
	if err != nil {
		return err
	}
	if err := h.focus(ctx, own, n); err != nil {
		return err
	}
	return h.press(ctx, c.Chord.Names()...)
}

func (t performer) TripleClick(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(t.tripleClickCall), send: t.sendClicks(3)})
}

func (t *Tool) tripleClickCall(c *change, _ *driverio.Catalog) (toolCall, error) {
	held, err := driverKeys(t.OS, c.Modifiers)
	if err != nil {
		return toolCall{}, err
	}
	return toolCall{"click", func(a *Args) {
		a.Int("count", 3)
		a.pointer(c.Button, held)
	}}, cmp.Or(checkClickCount(t.OS, c), t.aimAtCentre(c))
}

func (t performer) Hover(ctx context.Context, p *action.Plan) (m.Result, error) {
	onX11 := t.onlyOnX11("click it instead")
	build := func(ctx context.Context, c *change, catalog *driverio.Catalog) (Request, error) {
		req, err := onX11(ctx, c, catalog)
		switch {
		case err != nil:
			return req, err
		case c.Delivery != m.Foreground:
			return req, errNeedsForeground("the pointer moves")
		case t.ownElement(c.Element) != nil:
			c.send = t.byHand(hoverElement)
			return req, nil
		default:
			return req, t.aimAtCentre(c)
		}
	}
	return t.change(ctx, &change{Plan: p, build: build, send: t.sendHover})
}

func (t *Tool) sendHover(ctx context.Context, c *change) m.Result {
	return t.direct(ctx, c, func(in *x11.Input) error {
		at, err := t.onScreen(ctx, in, *c.spot.pixel)
		if err != nil {
			return err
		}
		return in.Hover(ctx, t.View.target.WindowID, at)
	})
}

func hoverElement(ctx context.Context, h *hand, c *change) error {
	at, err := h.reveal(ctx, h.ownElement(c.Element))
	if err != nil {
		return err
	}
	h.usedX = true
	return h.x.Hover(ctx, h.window, at)
}
