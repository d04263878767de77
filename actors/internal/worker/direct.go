package worker

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
)

// Display implements computer.Host.
func (w *Worker) Display() *x11.Display {
	if w.lease == nil {
		return nil
	}
	return w.lease.Display
}

// Local implements computer.Host.
func (w *Worker) Local() (env, prefix []string) {
	if w.Display() == nil {
		return nil, nil
	}
	if desk := w.lease.Desktop; desk != nil {
		if desk.Info().Confine != messages.ConfineNone {
			return nil, nil
		}
		prefix = desk.Prefix()
	}
	return w.lease.Driver.LocalEnv(), prefix
}

// Direct implements computer.Host.
func (w *Worker) Direct(ctx context.Context, needs computer.Binding, send func(*x11.Input) error) error {
	if _, err := w.Connect(ctx); err != nil {
		return err
	}
	if err := w.State.View.Holds(needs); err != nil {
		return err
	}
	display := w.Display()
	if display == nil {
		return callerr.NotSent(messages.CodeUnsupported, "this needs an X11 desktop that the engine may use itself")
	}
	_, span := w.Tracer.Start(ctx, "deskhand.x11.input")
	defer span.End()
	w.Step("write")
	wrote := false
	err := send(display.Input(func() bool {
		may := ctx.Err() == nil && w.Ticket.MayWrite(false)
		wrote, w.wrote = wrote || may, w.wrote || may
		return may
	}))
	if _, ours := errors.AsType[*messages.Error](err); err == nil || ours && ctx.Err() == nil {
		return err
	}
	if wrote {
		w.State.View.RequireCapture()
		w.pressing = pressing{display: display, cutShort: true}
	}
	return directFailure(ctx, err, wrote)
}

func directFailure(ctx context.Context, cause error, wrote bool) error {
	switch {
	case ctx.Err() != nil && wrote:
		return callerr.AfterWrite(callerr.Ended(ctx))
	case ctx.Err() != nil:
		return callerr.Ended(ctx)
	case wrote:
		return &messages.Error{Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Cause: cause, Message: "the input was cut short: " + cause.Error()}
	default:
		return &messages.Error{Outcome: messages.NotSent, Code: messages.CodeDriverUnavailable, Cause: cause, Message: "nothing was sent: " + cause.Error()}
	}
}
