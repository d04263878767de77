// Package call is the meeting point of a caller and the worker that does its
// work, for desktop calls and agents' turns alike. The caller only waits. It is
// told the truth even if it has to leave without the worker's reply, because
// the worker must win the right to start, and again the right to write.
package call

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/messages"
)

// grace is how long a caller whose context has ended waits for the worker's own
// reply, which says more than Progress can. A worker waits on nothing without
// that context, so only one that is stuck or starved takes this long.
const grace = 50 * time.Millisecond

// Progress is how far a call got.
type Progress struct {
	// Written says that an input or a prompt may have reached a child.
	Written bool
	// MayStillLand says that an input is unanswered in a process that the
	// engine cannot stop.
	MayStillLand bool
	// Refused says that a child read an input, and answered that it did nothing.
	Refused bool
}

// Hooks fit a Call to its kind. None may block.
type Hooks[T any] struct {
	// Ended says why the call's context is done.
	Ended func(context.Context) error
	// CutShort makes the reply of a call that has none from its worker.
	CutShort func(reason error, p Progress) T
	// Answered sees the reply before the caller does, who might close the engine next.
	Answered func(reply *T)
	// Closed is closed with the session or the engine, which ends the call with ErrClosed.
	Closed    <-chan struct{}
	ErrClosed error
}

// Call is one call, whose reply is a T.
type Call[T any] struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	hooks  Hooks[T]

	mu        sync.Mutex
	started   bool
	hasReply  bool
	abandoned bool
	progress  Progress
	isOver    bool
	whenOver  func()

	reply    T
	answered chan struct{} // closed once reply is set
}

// NewID returns the id of a new call.
func NewID() string { return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, rand.Uint64())) }

// New returns a call that has not started. Its caller must Wait.
func New[T any](ctx context.Context, hooks Hooks[T]) *Call[T] {
	c := &Call[T]{hooks: hooks, answered: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	return c
}

// Waiter is what a caller watches besides the reply, its own context and the close.
type Waiter struct {
	// Take is called each time that More has part of a streamed reply. Both may be nil.
	More <-chan struct{}
	Take func()
}

// Wait returns the reply. It relies on no actor and no worker for its own end.
func (c *Call[T]) Wait(w Waiter) T {
	defer c.cancel(nil)
	for c.ctx.Err() == nil {
		select {
		case <-c.answered:
			return c.takeReply()
		case <-w.More:
			w.Take()
		case <-c.hooks.Closed:
			c.cancel(c.hooks.ErrClosed)
		case <-c.ctx.Done():
		}
	}
	reason := c.hooks.Ended(c.ctx)
	c.Withdraw(reason)
	select {
	case <-c.answered:
	case <-time.After(grace):
		c.abandon(reason)
		<-c.answered // Whoever won the reply is about to give it.
	}
	return c.takeReply()
}

// takeReply leaves no copy behind, since an actor may hold on to the call for
// long, and a reply can hold a screenshot.
func (c *Call[T]) takeReply() (reply T) {
	reply, c.reply = c.reply, reply
	return reply
}

// Cancel asks the call to end, for a reason of the engine's.
func (c *Call[T]) Cancel(reason error) { c.cancel(reason) }

// Withdraw fails a call that has not started, and sees that it never does.
func (c *Call[T]) Withdraw(reason error) {
	c.Skip(c.hooks.CutShort(reason, Progress{}))
}

// Skip answers a call without a worker, and reports whether it came in time.
func (c *Call[T]) Skip(reply T) bool {
	if !c.start() {
		return false
	}
	defer c.end()
	c.Answer(reply)
	return true
}

// Work is what a worker does for a call.
type Work[T any] interface {
	// Do returns the reply, as soon as ctx ends if not before.
	Do(ctx context.Context) T
	// Finish follows the reply or a panic. It returns once nothing that Do
	// began can still take effect.
	Finish()
}

// Run gives the call a worker, unless it has been withdrawn. However the work
// ends, the caller is answered and the call comes to be over.
func (c *Call[T]) Run(tasks *task.Group, log *slog.Logger, name string, work Work[T]) {
	tasks.Go(name, func() {
		if !c.start() {
			return
		}
		defer c.end()
		defer task.Try(log, name, work.Finish)
		defer c.abandon(callerr.ErrPanic)
		task.Try(log, name, func() { c.Answer(work.Do(c.ctx)) })
	})
}

// MayWrite must precede each write of an input or a prompt. It reports false if
// the caller has left, perhaps with the word that nothing was sent, or if the
// close has begun.
func (c *Call[T]) MayWrite(mayStillLand bool) bool {
	// A close reaches each caller in its own time. The call that it ends first
	// makes way for a queued one, whose caller may not have woken yet.
	if task.IsClosed(c.hooks.Closed) {
		c.cancel(c.hooks.ErrClosed)
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasReply {
		c.progress = Progress{Written: true, MayStillLand: mayStillLand}
	}
	return !c.hasReply
}

// Checkpoint returns a function that takes back the writes from now on, once
// they are known to have done nothing. It reports false if it comes too late,
// because the caller has left with the word that the outcome is unknown.
func (c *Call[T]) Checkpoint() (takeBack func(messages.Outcome) bool) {
	before := c.Progress()
	return func(outcome messages.Outcome) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.abandoned && c.progress.Written {
			return false
		}
		c.progress = before
		c.progress.Refused = before.Refused || outcome == messages.Refused
		return true
	}
}

// SetMayStillLand corrects what MayWrite was told, once more is known.
func (c *Call[T]) SetMayStillLand(may bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.MayStillLand = may
}

// Progress returns how far the call has got.
func (c *Call[T]) Progress() Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.progress
}

// Abandoned reports whether the worker started, but its reply never reached the caller.
func (c *Call[T]) Abandoned() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.abandoned
}

// IsOver reports whether nothing of the call can happen any more.
func (c *Call[T]) IsOver() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isOver
}

// WhenOver calls f once the call is over, in place of any earlier f. It must not block.
func (c *Call[T]) WhenOver(f func()) {
	c.mu.Lock()
	over := c.isOver
	c.whenOver = f
	c.mu.Unlock()
	if over {
		f()
	}
}

// Answer gives the caller its reply, unless it has one.
func (c *Call[T]) Answer(reply T) {
	c.mu.Lock()
	first := !c.hasReply
	c.hasReply = true
	c.mu.Unlock()
	if first {
		c.deliver(reply)
	}
}

// abandon answers in the worker's place, by how far it got.
func (c *Call[T]) abandon(reason error) {
	c.mu.Lock()
	first, progress := !c.hasReply, c.progress
	c.hasReply, c.abandoned = true, c.abandoned || first
	c.mu.Unlock()
	if first {
		c.deliver(c.hooks.CutShort(reason, progress))
	}
}

func (c *Call[T]) deliver(reply T) {
	defer close(c.answered)
	c.reply = reply
	c.hooks.Answered(&c.reply)
}

func (c *Call[T]) start() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := !c.started
	c.started = true
	return first
}

func (c *Call[T]) end() {
	c.mu.Lock()
	notify := c.whenOver
	c.isOver = true
	c.mu.Unlock()
	if notify != nil {
		notify()
	}
}
