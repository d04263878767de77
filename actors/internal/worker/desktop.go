package worker

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// Desktop implements computer.Host.
func (w *Worker) Desktop() *desktop.Desktop {
	if w.lease == nil {
		return nil
	}
	return w.lease.Desktop
}

// StartProgram implements computer.Host.
func (w *Worker) StartProgram(ctx context.Context, program desktop.Program) (*desktop.Process, error) {
	if _, err := w.Connect(ctx); err != nil {
		return nil, err
	}
	desk := w.Desktop()
	if desk == nil {
		return nil, callerr.NotSent(messages.CodeUnsupported, "this needs a private desktop")
	}
	if !w.Ticket.MayWrite(false) {
		return nil, callerr.Ended(ctx)
	}
	w.wrote = true
	program.Env = slices.Concat(w.Driver.Env, w.Options.Env, program.Env)
	process, err := desk.Run(ctx, program)
	switch {
	case err == nil:
		return process, nil
	case ctx.Err() != nil:
		return nil, callerr.AfterWrite(callerr.Ended(ctx))
	default:
		return nil, &messages.Error{Outcome: messages.Refused, Code: messages.CodeInvalidAction, Message: err.Error(), Cause: err}
	}
}

// checkDesktop fails if the session's apps were lost, and its caller has not
// yet been told. No call may reach the empty desktop that took their place.
func (w *Worker) checkDesktop(ctx context.Context) error {
	if !w.Command.UsesScreen() {
		return nil
	}
	desk := w.Session.SettledDesktop(ctx)
	if desk == nil || desk.Loss() == nil {
		return nil
	}
	return callerr.NotSent(messages.CodeDesktopLost,
		"the desktop and its apps were lost, with any unsaved work, because %v. A new one has the same files: launch the apps again", desk.Loss())
}

// tellOfLoss gives a failed call the lost desktop as its cause, whichever way it
// noticed. What happened to an input is still told.
func (w *Worker) tellOfLoss(ctx context.Context, res *messages.Result) {
	if res.OK || res.Replayed || ctx.Err() != nil {
		return
	}
	err := w.checkDesktop(ctx)
	if err == nil {
		return
	}
	w.Session.SettledDesktop(ctx).ClearLoss()
	lost := computer.Failed(res.Action, err)
	if w.wrote || isReplay(*res) {
		res.Code, res.Message = lost.Code, lost.Message
	} else {
		*res = lost
	}
}
