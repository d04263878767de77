package computer

import (
	"cmp"
	"context"
	"fmt"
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
	CallID  string
	// DriverSettings are those that SetUp gave the driver.
	DriverSettings map[string]string
}

func looksOnly(kind m.Kind) bool {
	return slices.Contains([]m.Kind{m.Capture, m.ListApps, m.ListWindows, m.Wait, m.WaitFor, m.Zoom}, kind) || Replayable(string(kind))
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
	switch p.Kind {
	case m.Capture:
		return t.capture(ctx, &p.Action)
	case m.ListWindows:
		return t.listWindows(ctx, p.PID)
	case m.ListApps:
		return t.listApps(ctx)
	case m.Wait:
		return m.Result{OK: true, Outcome: m.Delivered}, t.Host.Sleep(ctx, duration(*p.Seconds))
	case m.WaitFor:
		return t.waitFor(ctx, &p.Action)
	case m.Zoom:
		return t.zoom(ctx, &p.Action)
	case m.Batch:
		return t.batch(ctx, p)
	default:
		return t.change(ctx, &change{Plan: p})
	}
}

// captureAfter never turns a success into a failure: the action has happened.
func (t *Tool) captureAfter(ctx context.Context, a *m.Action, res *m.Result) {
	var seen m.Result
	err := t.View.Holds(ToWindow)
	switch {
	case a.Kind == m.LaunchApp && len(res.Windows) > 0:
		seen, err = t.captureWindow(ctx, *t.View.aim(window{Window: res.Windows[0]}, cmp.Or(a.App, a.BundleID)), a)
	case a.Kind == m.LaunchApp:
		err = notSent(m.CodeWindowNotFound, "the app has shown no new window yet")
	case err == nil:
		seen, err = t.captureWindow(ctx, *t.View.aim(window{Window: t.View.target.Window}, ""), a)
	}
	if err != nil {
		res.Notes = append(res.Notes, "the capture after it failed: "+Failed(m.Capture, err).Message)
		return
	}
	res.Screen, res.Notes, res.Degraded = seen.Screen, append(res.Notes, seen.Notes...), res.Degraded || seen.Degraded
}

func (t *Tool) batch(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.IdempotencyKey == "" {
		return t.runSteps(ctx, p.Plans), nil
	}
	entry := m.JournalEntry{Action: string(m.Batch), IdempotencyKey: p.IdempotencyKey}
	return t.journaled(ctx, entry, fingerprint(nil, p), func() m.Result { return t.runSteps(ctx, p.Plans) })
}

// runSteps gives the batch an outcome that says whether all of it may be
// repeated: once any input has landed, it is never not_sent or refused.
func (t *Tool) runSteps(ctx context.Context, steps []action.Plan) m.Result {
	res := m.Result{OK: true, Outcome: m.Delivered}
	landed := false
	for i := range steps {
		step := t.Run(ctx, &steps[i])
		res.Steps = append(res.Steps, step)
		if step.OK {
			landed = landed || !looksOnly(step.Action)
			continue
		}
		res.OK, res.Code, res.Cause, res.NextStep, res.MayStillLand = false, step.Code, step.Cause, step.NextStep, step.MayStillLand
		res.Message = fmt.Sprintf("%s (step %d of %d; the batch stopped there)", step.Message, i+1, len(steps))
		if res.Outcome, res.Effect, res.Verdict = step.Outcome, step.Effect, step.Verdict; landed && step.Outcome != m.Unknown {
			res.Outcome, res.Effect = m.Delivered, m.EffectPartial
			res.Verdict = m.Verdict{Decision: m.VerdictVerify, Hint: "The earlier steps landed. Go on from the one that failed, and do not repeat the batch."}
		}
		break
	}
	return res
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
