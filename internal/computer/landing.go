package computer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// maxLanding bounds the inputs that a session remembers as still able to land.
const maxLanding = 64

// driverGivesUp is a little less than the driver waits for an app that does not answer, before it says ok.
const driverGivesUp = 3 * time.Second

// landing is an input that an app has not yet taken, and may when it wakes.
type landing struct {
	since  time.Time
	isOver surface.Pending
	// ask, if set, brings isOver up to date. It needs the driver, which only a call has.
	ask func(context.Context, *Tool)
}

// Expect notes an input that may still land.
func (v *View) Expect(p surface.Pending) { v.expect(landing{since: time.Now(), isOver: p}) }

func (v *View) expect(l landing) {
	if len(v.landing) == maxLanding { // To forget one would be to call it over.
		v.landing = []landing{{since: v.landing[0].since, isOver: func(context.Context) bool { return false }}}
	}
	v.landing = append(slices.Clip(v.landing), l)
}

// AwaitLanding gives such inputs a moment. It returns when the first of those that
// can still land was sent, or the zero time.
func (v *View) AwaitLanding(ctx context.Context) (since time.Time) {
	if len(v.landing) == 0 {
		return since
	}
	ctx, cancel := context.WithTimeout(ctx, settle.Effect)
	defer cancel()
	v.landing = slices.DeleteFunc(slices.Clone(v.landing), func(l landing) bool { return l.isOver(ctx) })
	if len(v.landing) == 0 {
		return since
	}
	return v.landing[0].since
}

// awaitLanding comes before a capture, and returns what completes its result.
func (t *Tool) awaitLanding(ctx context.Context) func(*m.Result) {
	for _, l := range t.View.landing {
		if l.ask != nil {
			l.ask(ctx, t)
		}
	}
	since := t.View.AwaitLanding(ctx)
	return func(res *m.Result) {
		if !since.IsZero() {
			res.MayStillLand = true
			res.Notes = append(res.Notes, fmt.Sprintf("an input from %v ago may still land, since its app has not answered", time.Since(since).Round(time.Second)))
		}
	}
}

// watchBacklog follows up an input whose app may have frozen with it unread. Ending
// the driver does not take back what that has already passed on.
func (t *Tool) watchBacklog(ctx context.Context, w surface.Window, backlog surface.Pending, began time.Time, res *m.Result) {
	inDoubt := res.Outcome == m.Unknown || t.Machine().IsStopped(w.PID)
	took := time.Since(began)
	slow := res.Effect != m.EffectConfirmed && took > settle.Glimpse
	if !inDoubt && !slow && (res.Delivery.Mode != m.Foreground || !t.Display.IsBehind()) {
		return
	}
	t.View.Expect(backlog)
	limit := settle.Answer
	if ctx.Err() != nil { // The caller is about to leave.
		ctx, limit = context.WithoutCancel(ctx), settle.Poll
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// An app that is at work is most likely acting on the input. If not, the next capture says so.
	if !res.MayStillLand && !backlog(ctx) && (inDoubt || !t.Machine().IsBusy(w.PID)) {
		t.warn(res, took)
	}
}

// watchByDriver is watchBacklog where only the driver can tell whether an app answers.
func (t *Tool) watchByDriver(ctx context.Context, in *input, began time.Time, res *m.Result) {
	took, hadElements := time.Since(began), in.Capture != nil && len(in.Capture.Elements) > 1
	if !hadElements || in.Raw != nil || !res.OK || res.Effect == m.EffectConfirmed || took < driverGivesUp {
		return
	}
	isSilent := func(r *reading) bool { return len(r.Elements) <= 1 && r.Degraded != "" }
	if r, err := t.look(ctx, 0); err != nil || !isSilent(r) {
		return
	}
	t.warn(res, took)
	var answered atomic.Bool
	t.View.expect(landing{began, func(context.Context) bool { return answered.Load() }, func(ctx context.Context, t *Tool) {
		if now, err := t.Driver.Locate(ctx, in.Window); err != nil || now == nil {
			answered.Store(err == nil)
			return
		}
		r, err := t.read(ctx, in.Window, surface.ReadOptions{Mode: m.ModeAX}, 0)
		answered.Store(err == nil && !isSilent(r))
	}})
}

// warn says that an input's app has not answered. Real input waits in the X server's
// queue, but what the driver has given up on may also be lost.
func (t *Tool) warn(res *m.Result, took time.Duration) {
	res.MayStillLand, res.Cause = true, errors.Join(res.Cause, ErrMayStillLand)
	switch {
	case !res.OK:
	case res.Delivery.Mode == m.Foreground || took < driverGivesUp:
		res.Notes = append(res.Notes, "the app has not answered, so the input may still land later")
	default:
		res.OK, res.Outcome, res.Effect, res.Code, res.Message = false, m.Unknown, "", m.CodeTimeoutOutcomeUnknown, "the app did not answer"
		t.View.RequireCapture()
	}
}
