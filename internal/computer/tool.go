package computer

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Settings are what the calls of one engine share.
type Settings struct {
	Store store.Store
	Log   *slog.Logger
	// Deny holds the policy's deny rules.
	Deny []string
	// OS is the driver's system, as GOOS names it.
	OS string
	// MaxElements bounds the element walk; 0 lifts the bound.
	MaxElements int
	// Patience, which is two call timeouts, bounds the wait for another call
	// that holds an idempotency key.
	Patience time.Duration
	// PageIsLive says that requests can be answered on the approval page, so
	// that every input must first check that its window is not showing it.
	PageIsLive bool
}

// Tool runs one call of one session.
type Tool struct {
	*Settings
	Host Host
	View *View
	// Browsers are those that the session has launched.
	Browsers *Browsers
	Session  string
	Owner    string
	CallID   string
	// PrivateDesktop says that no person uses the desktop.
	PrivateDesktop bool
	// DriverSettings are those that SetUp gave the driver.
	DriverSettings map[string]string
	// Steps, if set, gets a step for each action that is run.
	Steps *[]m.Step
}

// performer is the Tool as the table of actions sees it: one method for each
// way to carry an action out.
type performer struct{ *Tool }

// looksOnly reports whether an action, or a raw call of that name, changes nothing.
func looksOnly(kind m.Kind) bool {
	row, err := action.Find(kind)
	return err == nil && row.Kind == kind && row.Effect == action.Looks || action.IsRead(string(kind))
}

// Run performs an action.
func (t *Tool) Run(ctx context.Context, p *action.Plan) (res m.Result) {
	row, err := action.Find(p.Kind)
	if err != nil {
		return Failed(p.Kind, err)
	}
	if t.Steps != nil && row.Effect != action.RunsSteps {
		defer t.noteStep(row, p, new(*t.View), &res)
	}
	if p.CaptureAfter && t.View.target != nil && t.Host.Display() == nil {
		t.View.open = t.openWindows(ctx, true) // The driver is not asked between such calls.
	}
	res = t.perform(ctx, row, p)
	res.Action = p.Kind
	if len(p.Notes) > 0 {
		res.Notes = slices.Concat(p.Notes, res.Notes)
	}
	if res.Outcome == m.Unknown {
		t.releaseHeld(ctx)
	}
	switch {
	case res.Replayed || res.Outcome == m.NotSent || res.Outcome == m.Unknown:
	case p.CaptureAfter && res.OK && t.View.onScreen() && p.Kind != m.LaunchApp:
		t.captureScreenAfter(ctx, p.Action, &res)
	case p.CaptureAfter && res.OK:
		t.captureAfter(ctx, &p.Action, &res)
	default:
		if res.Route == routeDirect || res.Route == routeBus {
			t.awaitIdle(ctx)
		}
		sawChange := slices.ContainsFunc(res.Evidence, func(e m.Evidence) bool { return e.Kind == evidenceOfWindows })
		t.noticeWindows(ctx, &res, sawChange)
	}
	if len(res.Windows) > 0 { // It has named them already.
		res.Opened = slices.DeleteFunc(res.Opened, func(opened m.Window) bool {
			return slices.ContainsFunc(res.Windows, func(w m.Window) bool { return w.WindowID == opened.WindowID })
		})
	}
	t.raiseImage(&res)
	return res
}

func (t *Tool) perform(ctx context.Context, row *action.Row, p *action.Plan) m.Result {
	perform := row.Perform
	switch {
	case goesToScreen(p, t.View.onScreen()):
		perform = action.Performer.OnScreen
	case row.Takes("delivery_mode"):
		return t.performInput(ctx, row, p)
	}
	res, err := perform(performer{t}, ctx, p)
	if err != nil {
		return Failed(p.Kind, err)
	}
	return res
}

// raiseImage makes the last image of a batch's steps the batch's own, since that
// is the only one that a caller is sure to pass on.
func (t *Tool) raiseImage(res *m.Result) {
	for _, step := range slices.Backward(res.Steps) {
		if res.Image != nil || step.Image == nil {
			continue
		}
		if step.Action == m.Zoom && res.ScreenUnchanged {
			continue // The batch's own capture stands for an earlier one.
		}
		res.Image, res.ScreenUnchanged = step.Image, false
		if step.Action == m.Zoom { // No capture's image was passed on, so the next must not be withheld.
			t.View.lastImage = imageMemo{}
		}
	}
}
