package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Type(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(t.typeCall), send: t.sendText})
}

func (t *Tool) typeCall(c *change, _ *driverio.Catalog) (toolCall, error) {
	if c.byPixel() && c.Delivery != m.Foreground && typesOnlyAtFocus(t.OS) {
		return toolCall{}, notSent(m.CodeUnsupported,
			`in the background this driver would type at the focus, not at the coordinate; give an element, or delivery_mode "foreground"`)
	}
	return toolCall{"type_text", func(a *Args) { a.Text("text", c.Text) }}, checkText(c.Text)
}

func (t performer) SetValue(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(setValueCall), finish: t.checkArrival})
}

func setValueCall(c *change, _ *driverio.Catalog) (toolCall, error) {
	return toolCall{"set_value", func(a *Args) { a.Text("value", *c.Value) }}, nil
}

func (t performer) Key(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.toTarget(t.keyCall), send: t.sendKey})
}

func (t *Tool) keyCall(c *change, _ *driverio.Catalog) (toolCall, error) {
	keys, err := driverChord(t.OS, c.Chord)
	if err != nil {
		return toolCall{}, err
	}
	if len(keys) > 1 {
		return toolCall{"hotkey", func(a *Args) { a.List("keys", keys) }}, nil
	}
	return toolCall{"press_key", func(a *Args) { a.Text("key", keys[0]) }}, nil
}
