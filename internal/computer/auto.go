package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

// routes returns the delivery modes to try for an input, in order.
//
// On a private desktop nobody's focus needs guarding, so input goes the way that a
// person's does. Elsewhere the foreground is only for what the background cannot do.
func (t *Tool) routes(ctx context.Context, row *action.Row, p *action.Plan) []m.DeliveryMode {
	asked := p.Delivery == m.Auto
	if !asked && (!p.DeliveryUnset || !t.PrivateDesktop) {
		return []m.DeliveryMode{p.Delivery}
	}
	in := func(mode m.DeliveryMode) *change { return &change{Plan: p.Via(mode), row: row} }
	allowed := func(c *change) bool {
		return t.deniedKey(c, t.View.capture) == "" && t.Host.Allows(ctx, c.key(), t.appOf(c))
	}
	background, foreground := in(m.Background), allowed(in(m.Foreground))
	switch {
	case !asked && (!foreground || t.deniedKey(background, t.View.capture) != ""): // A default never leads round a rule.
		return []m.DeliveryMode{m.Background}
	case p.BringToFront || foreground && !allowed(background):
		return []m.DeliveryMode{m.Foreground}
	case foreground && t.PrivateDesktop && t.View.capturedPage() == nil && (p.Element == nil || t.ownElement(p.Element) != nil):
		return []m.DeliveryMode{m.Foreground}
	default:
		return []m.DeliveryMode{m.Background, m.Foreground}
	}
}

// performInput tries an input's routes. It goes on to the next only when the
// last has proved that it did nothing.
func (t *Tool) performInput(ctx context.Context, row *action.Row, p *action.Plan) (res m.Result) {
	routes := t.routes(ctx, row, p)
	for _, mode := range routes {
		var err error
		res, err = row.Perform(performer{t}, ctx, p.Via(mode))
		if err != nil {
			res = Failed(p.Kind, err)
		}
		if res.Delivery.Mode == "" && !res.Replayed && (res.Outcome == m.Delivered || res.Outcome == m.Unknown) && (len(routes) > 1 || mode != p.Delivery) {
			res.Delivery.Mode = mode
		}
		if !needsForeground(&res) {
			break
		}
	}
	return res
}

func needsForeground(res *m.Result) bool {
	didNothing := res.Outcome == m.Refused || res.Outcome == m.NotSent
	return didNothing && (res.Code == codeBackground || res.Code == codeWindowChord || res.Code == codeBadToken || res.Code == m.CodeUnsupported)
}

// ownWords replace the driver's message, which runs to a kilobyte of advice about
// the machine that a model can do nothing with.
var ownWords = map[m.Code]string{
	codeBackground:   "this window does not take that input in the background",
	codeWindowChord:  "that chord is for the window manager, which hears only the foreground",
	codeStaleToken:   "that element is from an earlier capture",
	codeBadToken:     "this driver cannot address the elements of this window",
	codeNoScreenshot: "the driver has no current image of this window",
}

// reword leaves the driver's message only where the engine has nothing better.
// That of a success says no more than the result does, and echoes what was typed.
func reword(res *m.Result) {
	if words, known := ownWords[res.Code]; known && res.Outcome == m.Refused {
		res.Message = words
	} else if res.OK {
		res.Message = ""
	}
}

func errNeedsForeground(what string) *m.Error {
	return refused(codeBackground, "%s only in the foreground", what)
}
