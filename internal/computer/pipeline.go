package computer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// input is an action that needs a grant, on its way through the pipeline. A raw
// call becomes one too.
type input struct {
	surface.Input
	row         *action.Row
	fingerprint []byte // of what was asked for; nil without an idempotency key

	screen *screen // nil unless the target is the screen
	// receivers are the windows that input to the screen would reach: at its start and, for a drag, at its end.
	receivers []surface.Window

	place approval.Place // known from the gate on
	asked bool           // a person had to be asked
	title string         // of the target, as that person was told
	seen  *moment        // nil until a person is about to be asked
	// under is what a click's pixel was seen to be on, or nil.
	under *surface.Element
	// secret is nil unless the text is a placeholder.
	secret *surface.Secret
	// choosers is what View.choosers will be once it is sent, or nil if it goes to no file dialog.
	choosers map[int64]chooserState
}

// newInput works on a copy of p, which the pipeline completes.
func newInput(p *action.Plan, row *action.Row, onScreen bool) *input {
	in := &input{Input: surface.Input{Plan: new(*p)}, row: row}
	switch {
	case onScreen:
		in.Plan, in.Binding, in.Screen = in.Via(m.Foreground), surface.ToScreen, &surface.ScreenAim{}
	case row.Target == action.NoTarget:
	case p.Element != nil || p.Coordinate != nil && p.Kind != m.MoveWindow || in.drags():
		in.Binding = surface.ToCapture
	default:
		in.Binding = surface.ToWindow
	}
	if p.IdempotencyKey != "" {
		in.fingerprint = p.Fingerprint()
	}
	return in
}

func (in *input) drags() bool { return in.row.Takes("from_coordinate") }

func (in *input) raises() bool { return in.BringToFront || in.RaiseWindow }

func (in *input) takesFocus() bool { return in.Foreground() || in.raises() || in.Kind == action.Raise }

// send is the pipeline. Every input takes it, to a window or to the screen, by any route.
func (t *Tool) send(ctx context.Context, in *input) (res m.Result, err error) {
	if res, err = t.admit(ctx, in); err != nil || res.Replayed {
		return res, err
	}
	deliver, err := t.prepare(ctx, in)
	if err != nil {
		return res, err
	}
	if err := t.passGate(ctx, in); err != nil {
		return res, err
	}
	if err := t.fetchSecret(ctx, in); err != nil {
		return res, err
	}
	if in.takesFocus() || in.row.MovesFocus {
		t.Host.Trace("seat")
		if err := t.Host.TakeSeat(ctx); err != nil {
			return res, err
		}
		defer t.Host.LeaveSeat()
		if err := t.passGate(ctx, in); err != nil { // The grant may have been revoked during the wait.
			return res, err
		}
	}
	t.writing = true
	defer func() { t.writing = false }()
	t.Host.Trace("check")
	if err := t.check(ctx, in); err != nil {
		return res, err
	}
	t.Host.Trace("journal")
	if t.View.caret = t.caretAfter(ctx, in); in.choosers != nil {
		t.View.choosers = in.choosers
	}
	entry := m.JournalEntry{Action: string(in.Kind), Key: in.key(), App: in.Window.App, IdempotencyKey: in.IdempotencyKey}
	return t.journaled(ctx, entry, in.fingerprint, t.aimedAt(in), func() m.Result { return t.afterWrite(in, t.write(ctx, in, deliver)) })
}

// admit applies the hard blocks, and answers a repeat. Neither needs a target, a grant or a driver.
func (t *Tool) admit(ctx context.Context, in *input) (m.Result, error) {
	if err := in.checkBlocks(t.OS); err != nil || in.IdempotencyKey == "" {
		return m.Result{}, err
	}
	return t.earlier(ctx, in.IdempotencyKey, in.fingerprint, t.aimedAt(in))
}

// prepare resolves an input's target and chooses its route. It finds all that is
// wrong with the input before anyone is asked about it.
func (t *Tool) prepare(ctx context.Context, in *input) (deliver surface.Delivery, err error) {
	if in.Screen != nil {
		err = t.resolveOnScreen(ctx, in)
	} else {
		err = t.resolve(ctx, in)
	}
	if err == nil {
		err = cmp.Or(t.findSecret(ctx, in), t.refuseCopying(ctx, in))
	}
	if err == nil {
		t.Host.Trace("route")
		if deliver, err = t.route(ctx, in); err == nil {
			return deliver, nil
		}
	}
	for _, key := range t.gateKeys(in) { // Mending it would be in vain if the gate is sure to refuse.
		if refusal := t.precheck(ctx, key); refusal != nil && !errors.Is(err, errFinal) {
			return nil, refusal
		}
	}
	return nil, err
}

// route returns the delivery of an input, after the raising of its window if it asks for that.
func (t *Tool) route(ctx context.Context, in *input) (surface.Delivery, error) {
	var raise, deliver surface.Delivery
	var err error
	if in.raises() {
		raising := surface.Input{Plan: &action.Plan{Action: m.Action{Kind: action.Raise}}, Binding: surface.ToWindow, Window: in.Window}
		if raise, err = t.firstRoute(ctx, &raising); err != nil || in.Kind == m.FocusApp {
			return raise, err
		}
	}
	if in.Kind == m.FocusApp {
		return func(_ context.Context, _ surface.Writer, r *surface.Report) error {
			r.OK, r.Outcome = true, m.Delivered
			return nil
		}, nil
	}
	if in.secret != nil {
		deliver, err = t.routeSecret(ctx, in)
	} else {
		deliver, err = t.firstRoute(ctx, &in.Input)
	}
	if raise == nil || err != nil {
		return deliver, err
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		if err := raise(ctx, w, r); !r.OK {
			r.Message = "raising the window failed, so nothing more was sent: " + r.Message
			return err
		}
		*r = surface.Report{Landed: "the window was raised"}
		return deliver(ctx, w, r)
	}, nil
}

// firstRoute is the only place where a route is chosen. It logs why the others passed.
func (t *Tool) firstRoute(ctx context.Context, in *surface.Input) (deliver surface.Delivery, err error) {
	var passed []error
	for _, route := range t.Routes {
		if deliver, err = route.Prepare(ctx, in); !errors.Is(err, surface.ErrNotMine) {
			if t.Log.Enabled(ctx, slog.LevelDebug) {
				t.Log.Debug("chose a route", "session", t.Session, "call", t.CallID, "route", fmt.Sprintf("%T", route), "passed", fmt.Sprint(passed))
			}
			break
		}
		passed = append(passed, err)
	}
	return deliver, err
}

// write delivers an input, lets its app settle, reads its text back, and judges.
func (t *Tool) write(ctx context.Context, in *input, deliver surface.Delivery) m.Result {
	var past *pastInput
	if in.Screen != nil {
		past = t.beforeScreenInput(ctx, in)
	} else if in.Binding != surface.Unbound || in.Raw != nil { // A key that is down would change what the window gets.
		t.releaseHeld(ctx)
	}
	var backlog surface.Pending
	if t.Machine() != nil && in.Window.WindowID != 0 && in.Kind != m.FocusApp {
		backlog = t.Display.Backlog(in.Window) // The display may go with the driver.
	}
	var r surface.Report
	began := time.Now()
	err := t.Host.Deliver(ctx, in.Binding, func(w surface.Writer) error { return deliver(ctx, w, &r) })
	t.Host.Trace("judge")
	res, cutShort := judge(in.Kind, &r, err)
	if !res.OK {
		t.View.caret = caret{}
	}
	if cutShort {
		t.View.RequireCapture()
	}
	if res.Outcome == m.Delivered || res.Outcome == m.Unknown {
		if backlog != nil {
			t.watchBacklog(ctx, in.Window, backlog, began, &res)
		} else {
			t.watchByDriver(ctx, in, began, &res)
		}
		t.afterInput(ctx, in, &r, &res)
	}
	if past != nil {
		t.afterScreenInput(ctx, in, past, &res)
	}
	advise(&res)
	if r.Arrived && res.OK {
		res.Verdict.Hint = ""
	}
	return res
}

// afterInput follows an input that may have changed a window.
func (t *Tool) afterInput(ctx context.Context, in *input, r *surface.Report, res *m.Result) {
	if in.Kind == m.LaunchApp || in.Kind == m.SetValue && in.At.Element != nil && m.Role(in.At.Element.Role).Short() == "page" {
		for _, address := range in.texts() {
			t.View.trust(surface.SiteOf(address))
		}
	}
	if in.Kind == m.MoveWindow {
		t.View.RetireCapture()
	}
	if in.Binding == surface.Unbound || in.Screen != nil || in.Kind == m.FocusApp {
		return
	}
	t.View.browserHasKeys = !r.Arrived
	if r.Early && !in.CaptureAfter && res.Outcome == m.Delivered {
		t.awaitIdle(ctx, in.Window.PID)
	}
	if res.OK {
		t.readBack(ctx, in, r.ReadBack, res)
	}
}
