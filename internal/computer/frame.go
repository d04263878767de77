package computer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file closes and moves windows.

// until polls for at most limit, and reports whether holds came true.
func (t *Tool) until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); {
		if time.Now().After(deadline) || t.Host.Sleep(ctx, stillPoll) != nil {
			return false
		}
	}
	return true
}

// onlyOnX11 is the builder of a change for which the driver has no tool.
func (t *Tool) onlyOnX11(instead string) builder {
	return func(ctx context.Context, c *change, _ *driverio.Catalog) (Request, error) {
		if !t.targetIsOnDisplay(ctx) {
			return Request{}, notSent(m.CodeUnsupported, "%s needs an X11 desktop that the engine may use itself; %s", c.Kind, instead)
		}
		return Request{}, nil
	}
}

func (t performer) CloseWindow(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.onlyOnX11("use the app's menu or its close button"), send: t.sendClose})
}

func (t *Tool) sendClose(ctx context.Context, c *change) m.Result {
	const patience = 3 * time.Second
	id, before := t.View.target.WindowID, t.xWindows(ctx)
	res := t.direct(ctx, c, func(in *x11.Input) error { return in.CloseWindow(ctx, id) })
	res.Delivery = m.Delivery{}
	if !res.OK {
		return res
	}
	closed := false
	t.until(ctx, patience, func() bool {
		now := t.xWindows(ctx)
		closed = now != nil && sceneOf(now, id) == nil
		return closed || slices.ContainsFunc(now, func(w x11.Window) bool { return w.Parent == id && sceneOf(before, w.ID) == nil })
	})
	if closed {
		res.Effect = m.EffectConfirmed
	} else {
		res.Message = "the window was asked to close, and is still open; its app may have a question"
	}
	advise(&res)
	return res
}

func (t performer) MoveWindow(ctx context.Context, p *action.Plan) (m.Result, error) {
	var wanted m.Rect
	build := func(ctx context.Context, _ *change, _ *driverio.Catalog) (Request, error) {
		target := t.View.target
		now, err := t.locate(ctx, &target.window)
		if now == nil {
			return Request{}, cmp.Or(unsent(err), targetChanged("the window has gone"))
		}
		wanted = *p.Region
		if wanted.Empty() {
			wanted.Width, wanted.Height = now.bounds.Width, now.bounds.Height
		}
		return Request{Tool: "set_window_frame", Args: func(a *Args) {
			a.window(&target.window)
			a.Int("x", int64(wanted.X))
			a.Int("y", int64(wanted.Y))
			a.Int("width", int64(wanted.Width))
			a.Int("height", int64(wanted.Height))
		}}, nil
	}
	return t.change(ctx, &change{Plan: p, build: build, send: func(ctx context.Context, c *change) m.Result { return t.sendMove(ctx, c, wanted) }})
}

// sendMove asks an X11 window manager itself, as the driver cannot move a maximised window.
func (t *Tool) sendMove(ctx context.Context, c *change, wanted m.Rect) m.Result {
	defer t.View.RetireCapture()
	if !t.targetIsOnDisplay(ctx) {
		return t.sendRequest(ctx, c)
	}
	id := t.View.target.WindowID
	res := t.direct(ctx, c, func(in *x11.Input) error { return in.PlaceWindow(ctx, id, fromRect(wanted)) })
	res.Delivery = m.Delivery{}
	if !res.OK {
		return res
	}
	var got m.Rect
	arrived := t.until(ctx, time.Second, func() bool {
		bounds, _ := t.Host.Display().Bounds(ctx, id) // Without them it has not arrived.
		got = toRect(bounds)
		return got == wanted
	})
	if arrived {
		res.Effect = m.EffectConfirmed
	} else {
		res.Message = fmt.Sprintf("the window manager left it at [%d, %d, %d, %d]", got.X, got.Y, got.Width, got.Height)
	}
	advise(&res)
	return res
}
