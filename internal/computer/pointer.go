package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Click(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(t.clickCall), send: t.sendClicks(1)})
}

func (t *Tool) clickCall(c *change, catalog *driverio.Catalog) (toolCall, error) {
	held, err := driverKeys(t.OS, c.Modifiers)
	if err != nil {
		return toolCall{}, err
	}
	if clickOnlyActivates(t.OS) && (c.Button == "middle" || c.Button == "right" && !catalog.Has("right_click")) {
		if err := t.aimAtCentre(c); err != nil {
			return toolCall{}, err
		}
	}
	if clickOnlyActivates(t.OS) && c.Button == "right" && !c.byPixel() {
		return toolCall{"right_click", func(a *Args) { a.List("modifier", held) }}, nil
	}
	return toolCall{"click", func(a *Args) { a.pointer(c.Button, held) }}, nil
}

func (t performer) DoubleClick(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(t.doubleClickCall), send: t.sendClicks(2)})
}

// doubleClickCall uses click for a button or a modifier, which double_click lacks.
func (t *Tool) doubleClickCall(c *change, catalog *driverio.Catalog) (toolCall, error) {
	held, err := driverKeys(t.OS, c.Modifiers)
	if err != nil {
		return toolCall{}, err
	}
	if err := checkClickCount(t.OS, c); err != nil {
		return toolCall{}, err
	}
	plain := c.Button == "left" && len(held) == 0
	if !plain && (clickOnlyActivates(t.OS) || countsOnlyPixelClicks(t.OS)) {
		if err := t.aimAtCentre(c); err != nil {
			return toolCall{}, err
		}
	}
	if !catalog.Accepts("click", "count") || plain && !c.byPixel() {
		return toolCall{"double_click", func(a *Args) { a.pointer(c.Button, held) }}, nil
	}
	return toolCall{"click", func(a *Args) {
		a.Int("count", 2)
		a.pointer(c.Button, held)
	}}, nil
}

func (t performer) Scroll(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.directOr(t.sendScroll, t.toTarget(t.scrollCall))})
}

func (t *Tool) scrollCall(c *change, _ *driverio.Catalog) (toolCall, error) {
	if err := t.aimScroll(c); err != nil {
		return toolCall{}, err
	}
	held, err := driverKeys(t.OS, c.Modifiers)
	return toolCall{"scroll", func(a *Args) {
		a.Text("direction", c.Direction)
		a.Int("amount", int64(c.Amount))
		a.List("modifier", held)
	}}, err
}

func (t performer) Drag(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.directOr(t.sendDrag, t.toTarget(t.dragCall))})
}

// dragCall replaces elements with their centres, as the driver drags only pixels.
func (t *Tool) dragCall(c *change, catalog *driverio.Catalog) (toolCall, error) {
	held, err := driverKeys(t.OS, c.Modifiers)
	if err != nil {
		return toolCall{}, err
	}
	if len(held) > 0 && dropsDragModifiers(t.OS, catalog) {
		return toolCall{}, notSent(m.CodeUnsupported, "this driver would drag without the modifiers; upgrade it, or drag without them")
	}
	captured := t.View.capture
	from, to, err := captured.endsOf(c)
	return toolCall{"drag", func(a *Args) {
		captured.addPixel(a, "from_", from)
		captured.addPixel(a, "to_", to)
		a.pointer(c.Button, held)
	}}, err
}

// pointer adds the button, unless it is the default, and the keys to hold.
func (a *Args) pointer(button string, held []string) {
	if button != "left" {
		a.Text("button", button)
	}
	a.List("modifier", held)
}
