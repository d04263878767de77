package actors

import (
	"fmt"
	"runtime/debug"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/supervisor"
)

// behavior is what each of our actors implements. The message is passed beside
// the context because a guard may deliver one for a second time.
type behavior interface {
	receive(ctx actor.Context, msg any)
}

// undeliverable is a message with a sender waiting on it. If no actor will ever
// handle it, drop tells the sender so. drop must not block, and may be called
// on a message that was already answered.
type undeliverable interface{ drop() }

// redeliver wakes a guard that holds a message.
type redeliver struct{}

// guard sees to it that a panic costs no caller an answer. protoactor loses
// the message that caused one, and never finishes a stop that has one.
type guard struct {
	sys      *System
	name     string
	inner    behavior
	children *supervisor.Strategy
	held     any // the message that panicked, until its second delivery
}

// props describes an actor whose own children, if it has any, are supervised by
// children. The behavior survives a restart and resets itself on Restarting.
func (s *System) props(name string, inner behavior, children *supervisor.Strategy, opts ...actor.PropsOption) *actor.Props {
	g := &guard{sys: s, name: name, inner: inner, children: children}
	if children != nil {
		opts = append(opts, actor.WithSupervisor(children))
	}
	return actor.PropsFromProducer(func() actor.Actor { return g }, opts...)
}

// inline makes an idle actor handle a message on the sender's goroutine, which
// is safe because no actor blocks. On the path of every call, it saves the 3 µs
// that each hop to a new goroutine costs.
func inline() actor.PropsOption {
	const messagesBetweenYields = 300
	return actor.WithDispatcher(actor.NewSynchronizedDispatcher(messagesBetweenYields))
}

func (g *guard) Receive(ctx actor.Context) {
	switch msg := ctx.Message().(type) {
	case *actor.Stopping:
		if g.children != nil {
			g.children.Close()
		}
		drop(g.held)
		g.held = nil
		g.lifeEvent(ctx, msg)
	case *actor.Started, *actor.Restarting, *actor.Stopped, *actor.Terminated:
		g.lifeEvent(ctx, msg)
	case redeliver:
		g.retry(ctx)
	default:
		g.retry(ctx)
		g.deliver(ctx, msg)
	}
}

// deliver lets a panic through to the supervisor, and keeps its message.
func (g *guard) deliver(ctx actor.Context, msg any) {
	defer func() {
		if reason := recover(); reason != nil {
			g.sys.logPanic(g.name, reason)
			g.held = msg
			ctx.Send(ctx.Self(), redeliver{})
			panic(reason)
		}
	}()
	g.trace(msg)
	g.inner.receive(ctx, msg)
}

func (g *guard) trace(msg any) {
	if trace := g.sys.opts.Trace; trace != nil {
		trace(g.name, fmt.Sprintf("%T", msg))
	}
}

// lifeEvent handles one of protoactor's own messages, which must not escalate.
func (g *guard) lifeEvent(ctx actor.Context, msg any) {
	g.contain(msg, func() { g.trace(msg) })
	g.contain(msg, func() { g.inner.receive(ctx, msg) })
}

// retry comes before any later message, so that order is kept.
func (g *guard) retry(ctx actor.Context) {
	if msg := g.held; msg != nil {
		g.held = nil
		g.contain(msg, func() { g.inner.receive(ctx, msg) })
	}
}

func (g *guard) contain(msg any, handle func()) {
	defer func() {
		if reason := recover(); reason != nil {
			g.sys.logPanic(g.name, reason)
			drop(msg)
		}
	}()
	handle()
}

func drop(msg any) {
	if m, ok := msg.(undeliverable); ok {
		m.drop()
	}
}

// logPanic leaves the panic's value out, which may quote typed text.
func (s *System) logPanic(where string, reason any) {
	s.log.Error("recovered from a panic", "in", where, "type", fmt.Sprintf("%T", reason), "stack", string(debug.Stack()))
}

// offer fills a one-slot reply channel, unless it has its answer already.
func offer[T any](reply chan<- T, answer T) {
	select {
	case reply <- answer:
	default:
	}
}
