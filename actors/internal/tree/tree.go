// Package tree runs our actors on protoactor, and works around its traps.
package tree

import (
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
)

// Tree is one actor system.
type Tree struct {
	system *actor.ActorSystem
	log    *slog.Logger
	trace  func(actor, message string)
}

// New returns an empty Tree. trace is Config.Trace, and may be nil.
func New(log *slog.Logger, trace func(actor, message string)) *Tree {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	// The stock subscribers log dead letters whole, typed text included, and
	// leave a goroutine behind for a second. Without them Watch misses an actor
	// that has already stopped, so we do not use it.
	system.EventStream = eventstream.NewEventStream()
	system.EventStream.Subscribe(func(event any) {
		if letter, ok := event.(*actor.DeadLetterEvent); ok {
			drop(letter.Message)
		}
	})
	return &Tree{system: system, log: log, trace: trace}
}

// SpawnRoot starts the top actor, which guardian supervises.
func (t *Tree) SpawnRoot(name string, root Actor, guardian actor.SupervisorStrategy) *actor.PID {
	return t.system.Root.Spawn(t.props(name, func() Actor { return root }, actor.WithGuardian(guardian)))
}

// Send puts msg in an actor's mailbox. It never blocks, and runs no handler.
func (t *Tree) Send(to *actor.PID, msg any) { t.system.Root.Send(to, msg) }

// Stop stops an actor and its children. It overtakes the messages in their mailboxes.
func (t *Tree) Stop(pid *actor.PID) { t.system.Root.Stop(pid) }

// Step tells Config.Trace of a step of an actor or a worker.
func (t *Tree) Step(name, step string) {
	if t.trace != nil {
		t.trace(name, step)
	}
}

// Shutdown follows the root's stop.
func (t *Tree) Shutdown() { t.system.Shutdown() }

// Timer sends an actor a message after a delay. It stands in for protoactor's
// receive timeout, which is a data race. The zero Timer is stopped.
type Timer struct{ timer *time.Timer }

// Set replaces the pending message, if there is one. A message that has just
// been sent still arrives.
func (t *Timer) Set(ctx Context, delay time.Duration, msg any) {
	t.Stop()
	tree, self := ctx.guard.tree, ctx.Self()
	t.timer = time.AfterFunc(delay, func() { tree.Send(self, msg) })
}

// Stop cancels the pending message.
func (t *Timer) Stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}
