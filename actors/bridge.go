package actors

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// A ticket settles the race between starting a call and giving up on it. Whoever
// moves it from queued decides, so a caller told not_sent is told the truth.
const (
	ticketQueued int32 = iota
	ticketStarted
	ticketWithdrawn
)

// call is one caller's request. With none of plan, raw and options it asks
// only for the driver's catalog.
type call struct {
	plan    *action.Plan
	raw     *messages.RawCall
	options *SessionOptions

	afterPause bool // a person has had the screen since the last call
	catalog    *driverio.Catalog

	session *Session
	began   time.Time
	ctx     context.Context
	cancel  context.CancelCauseFunc
	ticket  atomic.Int32
	reply   chan turn
}

// turn ends a call's wait: with its result, or with the job that its caller is to run.
type turn struct {
	result *messages.Result
	job    *job
}

func (c *call) kind() messages.Kind {
	switch {
	case c.plan != nil:
		return c.plan.Kind
	case c.raw != nil:
		return computer.RawKind(c.raw.Tool)
	default:
		return ""
	}
}

func (c *call) usesScreen() bool { return c.plan != nil || c.raw != nil }

func (c *call) answer(res messages.Result) {
	c.announce(&res)
	offer(c.reply, turn{result: &res})
}

// announce comes before the caller is answered, who might close the engine next.
func (c *call) announce(res *messages.Result) {
	if c.usesScreen() {
		c.session.sys.events.Publish(messages.Event{
			Kind: messages.EventAction, Session: c.session.id, Action: string(res.Action),
			Outcome: res.Outcome, Code: res.Code, Duration: time.Since(c.began),
		})
	}
}

// finish waits for the call's turn, which is sure to come once it is not queued.
func (c *call) finish() messages.Result { return (<-c.reply).take() }

func (t turn) take() messages.Result {
	if t.job != nil {
		return t.job.run()
	}
	return *t.result
}

// turnAway answers a call that has not started, and sees that it never does.
func (c *call) turnAway(reason error) {
	if c.ticket.CompareAndSwap(ticketQueued, ticketWithdrawn) {
		c.answer(computer.Failed(c.kind(), reason))
	}
}

func (c *call) drop() {
	if c.session.ctx.Err() != nil {
		c.turnAway(errClosed)
	}
	c.turnAway(errDropped)
}

type (
	// callDone says that a call is over, and that nothing of it can still land.
	callDone struct{ call *call }
	setPause struct {
		request[struct{}]
		paused bool
	}
	describeSession struct {
		request[messages.SessionInfo]
		info messages.SessionInfo // as far as it is known
	}
)

// bridge is the Bridge actor, a session's door. It admits calls and passes them
// to the Session one at a time. That is what makes a capture wait for an input
// whose outcome is unknown, even across a restart of the Session.
type bridge struct {
	*Session
	session  *actor.PID
	queue    []*call
	running  *call
	paused   bool
	wasAway  bool       // a pause has ended, and no call has run since
	handover []setPause // pauses that wait for the running call to end
	stopping bool
}

func (b *bridge) receive(ctx actor.Context, msg any) {
	if _, stopped := msg.(*actor.Stopped); stopped {
		b.tasks.done(bridgeTask)
		go b.finish()
		return
	}
	if b.stopping {
		drop(msg)
		return
	}
	switch msg := msg.(type) {
	case *actor.Started:
		b.session = ctx.Spawn(b.sys.props("session", newSessionActor(b.Session), supervisor.Stop(), inline()))
	case *call:
		b.admit(msg)
	case callDone:
		if b.running == msg.call {
			b.running = nil
		}
	case setPause:
		b.setPause(msg)
	case describeSession:
		b.forgetWithdrawn()
		msg.info.Paused, msg.info.Queued = b.paused, len(b.queue)
		ctx.Send(b.session, msg)
	case *actor.Stopping:
		b.stop()
	}
	b.advance(ctx)
}

func (b *bridge) admit(c *call) {
	limit := b.sys.opts.MaxQueue
	if len(b.queue) >= limit {
		b.forgetWithdrawn()
	}
	switch {
	case b.paused && c.usesScreen():
		c.turnAway(errPaused)
	case len(b.queue) >= limit:
		c.turnAway(notSent(messages.CodeOverloaded, "%d calls already wait on this session; send fewer at once", limit))
	default:
		b.queue = append(b.queue, c)
	}
}

func (b *bridge) forgetWithdrawn() {
	b.queue = slices.DeleteFunc(b.queue, func(c *call) bool { return c.ticket.Load() == ticketWithdrawn })
}

func (b *bridge) advance(ctx actor.Context) {
	if b.running != nil {
		return
	}
	for _, pause := range b.handover {
		pause.answer(struct{}{})
	}
	b.handover = nil
	if len(b.queue) == 0 {
		return
	}
	b.running = b.queue[0]
	b.queue = slices.Delete(b.queue, 0, 1)
	b.running.afterPause, b.wasAway = b.wasAway, false
	ctx.Send(b.session, runCall{b.running})
}

func (b *bridge) setPause(msg setPause) {
	if msg.paused != b.paused {
		b.paused, b.wasAway = msg.paused, b.wasAway || !msg.paused
		b.sys.events.Publish(messages.Event{Kind: messages.EventPause, Session: b.id, Paused: b.paused})
	}
	if !b.paused {
		msg.answer(struct{}{})
		return
	}
	for _, c := range b.queue {
		if c.usesScreen() {
			c.turnAway(errPaused)
		}
	}
	if b.running != nil && b.running.usesScreen() {
		b.running.cancel(errPaused)
	}
	b.handover = append(b.handover, msg)
}

func (b *bridge) stop() {
	b.stopping = true
	b.cancel()
	for _, c := range b.queue {
		c.turnAway(errClosed)
	}
	b.queue = nil
	if b.running != nil {
		b.running.cancel(errClosed)
	}
	b.sys.forgetScope(b.scope)
}
