package worker

import (
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

var errNeverAnswered = errors.New("the driver did not answer a call that its caller had given up")

// unanswered is what keeps a call from being over: a request that was written
// and has no reply yet, or a lost driver that has not been reaped.
type unanswered struct {
	generation *Generation
	pending    *driverclient.Pending // nil once only the reaping is left to wait for
	deadline   time.Time
	isInput    bool
	then       []func()
}

// WhenOver implements computer.Host.
func (w *Worker) WhenOver(f func()) {
	if w.unanswered == nil {
		f()
		return
	}
	w.unanswered.then = append(w.unanswered.then, f)
}

// Checkpoint implements computer.Host.
func (w *Worker) Checkpoint() (didNothing func(messages.Outcome) bool) { return w.Ticket.Checkpoint() }

// awaitUnanswered waits for the missing reply, or for the end of its driver. It
// reports false if giveUp closes first, and can then be called again.
func (w *Worker) awaitUnanswered(giveUp <-chan struct{}) bool {
	u := w.unanswered
	if u == nil {
		return true
	}
	if u.pending != nil {
		select {
		case <-u.pending.Done():
			w.lateReply(u)
		case <-time.After(time.Until(u.deadline)):
			w.distrust(u.generation, errNeverAnswered)
		case <-giveUp:
			return false
		}
	}
	if u.pending == nil { // The driver has been given up.
		select {
		case <-u.generation.Reaped:
		case <-giveUp:
			return false
		}
	}
	w.unanswered = nil
	for _, f := range u.then {
		f()
	}
	return true
}

// lateReply takes a reply that came after its caller had gone.
func (w *Worker) lateReply(u *unanswered) {
	switch reply, err := u.pending.Reply(); {
	case errors.Is(err, driverclient.ErrClosed):
		w.distrust(u.generation, err)
	case u.generation.isCongested(reply, err):
		w.lostInDaemon(u.generation, u.isInput)
	default:
		w.requestOver(u.generation, u.isInput)
	}
}
