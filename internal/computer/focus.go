package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

// FocusApp makes a window the target. The old target stands if that is not allowed.
func (t performer) FocusApp(ctx context.Context, p *action.Plan) (m.Result, error) {
	c := &change{Plan: p}
	res, err := t.admit(ctx, c)
	if err != nil || res.Replayed {
		return res, err
	}
	if err := t.Host.Precheck(ctx, t.gateKey(c)); err != nil {
		return m.Result{}, t.refuse(ctx, c, err)
	}
	chosen, err := observe(t.Tool, func(t *Tool) (*target, error) { return t.selectOpenWindow(ctx, &p.Action) })
	if answered(err) {
		return m.Result{}, err
	}
	if err != nil {
		return m.Result{}, unsent(err)
	}
	before := *t.View
	t.View.target = chosen
	if before.target == nil || !before.target.is(&chosen.window) {
		t.View.RetireCapture()
	}
	res, err = t.deliver(ctx, c)
	if (err != nil || !res.OK || res.Replayed) && t.View.generation == before.generation {
		t.View.target, t.View.capture = before.target, nil
		if err != nil {
			t.View.capture = before.capture
		}
		return res, err
	}
	res.Screen = m.Screen{App: chosen.App, WindowTitle: chosen.Title, PID: chosen.PID, WindowID: chosen.WindowID}
	return res, err
}

// selectOpenWindow is selectWindow, but also checks that a window given by its ids exists.
func (t *Tool) selectOpenWindow(ctx context.Context, a *m.Action) (*target, error) {
	chosen, err := t.selectWindow(ctx, a)
	if err != nil || a.PID == 0 {
		return chosen, err
	}
	live, err := t.locate(ctx, &chosen.window)
	if err != nil {
		return nil, err
	}
	if live == nil {
		return nil, refused(m.CodeWindowNotFound, "process %d has no window %d; list_windows shows what there is", a.PID, a.WindowID)
	}
	chosen.window = *live
	return chosen, nil
}
