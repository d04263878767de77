package worker

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/messages"
)

var _ surface.Writer = (*Worker)(nil)

// Write implements surface.Writer.
func (w *Worker) Write(ctx context.Context, write func() (surface.Pending, error)) error {
	before := w.Ticket.Progress().MayStillLand
	// What an app has been sent cannot be called back, so a caller who leaves meanwhile is told that it may land.
	if !w.mayWrite(ctx, true) {
		return callerr.Ended(ctx)
	}
	w.wrote, w.delivery.wrote = true, true
	pending, err := write()
	if pending == nil {
		w.Ticket.SetMayStillLand(before)
		return err
	}
	w.State.View.Expect(pending)
	w.delivery.pending, w.expects = true, true
	return err
}

// mayWrite precedes every write that changes anything, by any route.
func (w *Worker) mayWrite(ctx context.Context, mayStillLand bool) bool {
	if ctx.Err() != nil || !w.Ticket.MayWrite(mayStillLand) {
		return false
	}
	w.Step("write")
	return true
}

// delivery is what Write has done for the current input.
type delivery struct{ wrote, pending bool }

// Deliver implements computer.Host.
func (w *Worker) Deliver(ctx context.Context, needs surface.Binding, send func(surface.Writer) error) error {
	if _, err := w.Connect(ctx); err != nil {
		return err
	}
	if err := w.State.View.Holds(needs); err != nil {
		return err
	}
	w.delivery = delivery{}
	began := time.Now()
	err := send(w)
	if w.delivery.wrote {
		_, span := w.Tracer.Start(ctx, "deskhand.input", trace.WithTimestamp(began))
		span.End()
	}
	if _, typed := errors.AsType[*messages.Error](err); err == nil || typed && !w.delivery.pending && (ctx.Err() == nil || !w.delivery.wrote) {
		return err
	}
	failure := &messages.Error{Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Cause: err, Message: "the input was cut short: " + err.Error()}
	switch {
	case !w.delivery.wrote && ctx.Err() != nil:
		return callerr.Ended(ctx)
	case !w.delivery.wrote:
		return &messages.Error{Outcome: messages.NotSent, Code: messages.CodeDriverUnavailable, Cause: err, Message: "nothing was sent: " + err.Error()}
	case ctx.Err() != nil:
		failure = callerr.AfterWrite(callerr.Ended(ctx))
	case errors.Is(err, context.DeadlineExceeded):
		failure.Code, failure.Message = messages.CodeTimeoutOutcomeUnknown, "the app did not answer"
	}
	if w.delivery.pending {
		failure.Cause = errors.Join(failure.Cause, surface.ErrMayStillLand)
	}
	w.pressing = pressing{display: w.Display(), cutShort: true}
	return failure
}
