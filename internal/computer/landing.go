package computer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// maxLanding bounds the inputs that a session remembers as still able to land.
const maxLanding = 64

// landing is an input that an app has not yet taken, and may when it wakes.
type landing struct {
	since  time.Time
	isOver surface.Pending
}

// Expect notes an input that may still land.
func (v *View) Expect(p surface.Pending) {
	if len(v.landing) == maxLanding { // To forget one would be to call it over.
		v.landing = []landing{{v.landing[0].since, func(context.Context) bool { return false }}}
	}
	v.landing = append(slices.Clip(v.landing), landing{time.Now(), p})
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
	// The driver waits a few seconds for an app that does not answer, and then says ok.
	slow := res.Effect != m.EffectConfirmed && time.Since(began) > settle.Glimpse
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
		res.MayStillLand, res.Cause = true, errors.Join(res.Cause, ErrMayStillLand)
	}
}
