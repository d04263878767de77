package worker

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/messages"
)

// SendToPage implements computer.Host. A command that a page has not answered
// cannot be called back, so a caller who leaves meanwhile is told that it may land.
func (w *Worker) SendToPage(ctx context.Context, needs computer.Binding, send func(mayWrite func() bool) error) error {
	if err := w.State.View.Holds(needs); err != nil {
		return err
	}
	_, span := w.Tracer.Start(ctx, "deskhand.devtools.input")
	defer span.End()
	w.Step("write")
	wrote := false
	err := send(func() bool {
		may := ctx.Err() == nil && w.Ticket.MayWrite(true)
		wrote, w.wrote = wrote || may, w.wrote || may
		return may
	})
	mayStillLand := errors.Is(err, computer.ErrMayStillLand)
	w.Ticket.SetMayStillLand(mayStillLand)
	if err == nil || !wrote {
		return err
	}
	w.State.View.RequireCapture()
	failure, _ := errors.AsType[*messages.Error](directFailure(ctx, err, true))
	if mayStillLand {
		failure.Cause = errors.Join(failure.Cause, computer.ErrMayStillLand)
	}
	return failure
}
