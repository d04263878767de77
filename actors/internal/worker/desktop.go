package worker

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
)

// Desktop implements computer.Host.
func (w *Worker) Desktop() *desktop.Desktop {
	if w.lease == nil {
		return nil
	}
	return w.lease.Desktop
}

// Display implements backends.Host.
func (w *Worker) Display() *x11.Display {
	if w.lease == nil {
		return nil
	}
	return w.lease.Display
}

// machine returns where the apps run, or nil wherever Display is.
func (w *Worker) machine() *process.Machine {
	if w.Display() == nil {
		return nil
	}
	return w.lease.Machine
}

// Local implements backends.Host.
func (w *Worker) Local() *process.Machine {
	if w.lease == nil {
		return nil
	}
	return w.lease.Local
}

// Browsers implements backends.Host.
func (w *Worker) Browsers() []surface.Browser { return w.Launched }

// Adopt implements backends.Host.
func (w *Worker) Adopt(b surface.Browser) {
	w.Launched = append(slices.Clip(w.Launched), b)
	w.Session.Adopt(b)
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
