package tree

import (
	"errors"
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/task"
)

// ErrPanic is the cause with which an actor that panicked fails.
var ErrPanic = errors.New("an actor panicked")

// Actor handles one message at a time, and never blocks.
//
// An instance gets actor.Started first, and actor.Stopping once, whether it is
// being stopped or restarted. It must then answer whoever waits on it. Only the
// last instance gets actor.Stopped, once its children have stopped.
type Actor interface {
	Receive(ctx Context, msg any)
}

// Parent is an Actor with children.
type Parent interface {
	// Strategy returns the strategy that answers this child's failure.
	Strategy(child *actor.PID) actor.SupervisorStrategy
}

// Droppable is a message on which its sender waits. Drop tells the sender that
// no actor will handle it. It must not block, and must be harmless after an answer.
type Droppable interface{ Drop() }

func drop(msg any) {
	if m, ok := msg.(Droppable); ok {
		m.Drop()
	}
}

// guard stands between protoactor and the instances of one actor. Without it,
// the sender of a message that causes a panic would never hear of it, and a
// panic during a stop would keep that stop from ever ending.
type guard struct {
	tree    *Tree
	name    string
	produce func() Actor

	instance Actor
	ended    bool // the instance has had its Stopping
	stopping bool // there is to be no further instance
}

func (t *Tree) props(name string, produce func() Actor, opts ...actor.PropsOption) *actor.Props {
	g := &guard{tree: t, name: name, produce: produce}
	return actor.PropsFromProducer(func() actor.Actor { return g }, opts...)
}

// Receive implements actor.Actor.
func (g *guard) Receive(inner actor.Context) {
	ctx := Context{inner: inner, guard: g}
	switch msg := inner.Message().(type) {
	case *actor.Started:
		g.start(ctx, msg)
	case *actor.Restarting:
		g.end(ctx, msg)
	case *actor.Stopping:
		g.stopping = true
		g.end(ctx, msg)
	case *actor.Stopped:
		g.try(func() { g.trace("", msg) })
		g.try(func() { g.instance.Receive(ctx, msg) })
	case *actor.Terminated:
	default:
		g.deliver(ctx, msg)
	}
}

func (g *guard) start(ctx Context, msg *actor.Started) {
	if g.stopping { // A delayed restart has overtaken the stop.
		ctx.Stop(ctx.Self())
		return
	}
	g.instance, g.ended = g.produce(), false
	g.try(func() { g.trace("", msg) })
	if !g.try(func() { g.instance.Receive(ctx, msg) }) {
		ctx.Fail(ErrPanic)
	}
}

func (g *guard) end(ctx Context, msg any) {
	if g.ended {
		return
	}
	g.ended = true
	g.try(func() { g.trace("", msg) })
	g.try(func() { g.instance.Receive(ctx, &actor.Stopping{}) })
}

// deliver fails a message that causes a panic. Delivering it again could
// repeat whatever its handler had already done.
func (g *guard) deliver(ctx Context, msg any) {
	if g.ended { // A child that was spawned now would never be stopped.
		drop(msg)
		return
	}
	ctx.traced = true
	handled := g.try(func() {
		g.trace("", msg)
		g.instance.Receive(ctx, msg)
	})
	if !handled {
		drop(msg)
		ctx.Fail(ErrPanic)
	}
}

// HandleFailure implements actor.SupervisorStrategy, for the actor's children.
func (g *guard) HandleFailure(system *actor.ActorSystem, self actor.Supervisor, child *actor.PID, stats *actor.RestartStatistics, reason, msg any) {
	parent, ok := g.instance.(Parent)
	if !ok || g.ended {
		self.StopChildren(child)
		return
	}
	parent.Strategy(child).HandleFailure(system, self, child, stats, reason, msg)
}

func (g *guard) try(fn func()) bool { return task.Try(g.tree.log, g.name, fn) }

func (g *guard) trace(prefix string, msg any) {
	if g.tree.trace != nil {
		g.tree.trace(g.name, fmt.Sprintf("%s%T", prefix, msg))
	}
}
