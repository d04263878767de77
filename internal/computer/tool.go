package computer

import (
	"cmp"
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
	Host    Host
	View    *View
	Session string
	Owner   string
	CallID  string
	// PrivateDesktop says that no person uses the desktop.
	PrivateDesktop bool
	// DriverSettings are those that SetUp gave the driver.
	DriverSettings map[string]string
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
func (t *Tool) Run(ctx context.Context, p *action.Plan) m.Result {
	res, err := t.perform(ctx, p)
	if err != nil {
		res = Failed(p.Kind, err)
	}
	res.Action = p.Kind
	if len(p.Notes) > 0 {
		res.Notes = slices.Concat(p.Notes, res.Notes)
	}
	if p.CaptureAfter && res.OK && !res.Replayed {
		t.captureAfter(ctx, &p.Action, &res)
	}
	return res
}

func (t *Tool) perform(ctx context.Context, p *action.Plan) (m.Result, error) {
	row, err := action.Find(p.Kind)
	if err != nil {
		return m.Result{}, err
	}
	return row.Perform(performer{t}, ctx, p)
}

// captureAfter adds a capture to a success. If the capture fails, the result is
// still a success, because the action has happened.
func (t *Tool) captureAfter(ctx context.Context, a *m.Action, res *m.Result) {
	seen, err := t.continueObserving(func(t *Tool) (m.Result, error) {
		if a.Kind != m.LaunchApp {
			if err := t.View.Holds(ToWindow); err != nil {
				return m.Result{}, err
			}
			return t.captureWindow(ctx, *t.View.aim(window{Window: t.View.target.Window}, ""), a)
		}
		if len(res.Windows) == 0 {
			return m.Result{}, notSent(m.CodeWindowNotFound, "the app has shown no new window yet")
		}
		return t.captureWindow(ctx, *t.View.aim(window{Window: res.Windows[0]}, cmp.Or(a.App, a.BundleID)), a)
	})
	if err != nil {
		res.Notes = append(res.Notes, "the capture after it failed: "+Failed(m.Capture, err).Message)
		return
	}
	res.Screen, res.Notes, res.Degraded = seen.Screen, append(res.Notes, seen.Notes...), res.Degraded || seen.Degraded
}
