package actors

import (
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/placement"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/turn"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/supervisor"
)

type (
	admitTicket   struct{ ticket *placement.Ticket }
	releaseTicket struct {
		ticket  *placement.Ticket
		receipt placement.Receipt
	}
	endConversation struct {
		tree.Request[struct{}]
		name string
	}
	listAgentPIDs struct{ tree.Request[[]int] }
	wakePool      struct{}
)

// Drop implements tree.Droppable.
func (m admitTicket) Drop() { m.ticket.Cancel(chaterr.From(callerr.ErrPanic)) }

// pool is the actor of one agent. It performs what package placement decides,
// and supervises an agentChild for each process. Turns do not pass through it:
// a worker holds a ticket, and talks to its process directly.
type pool struct {
	children    *agentDeps
	restart     supervisor.Policy
	forgetScope func(scope string)
	spawned     *uint64 // outlives a restart, so that no child's number is used twice

	state     *placement.State
	replacer  *supervisor.Replacer
	processes []poolChild
	tickets   map[*placement.Ticket]bool // admitted, and not yet released
	endings   []endConversation
	alarm     tree.Timer
}

type poolChild struct {
	pid    *actor.PID
	number uint64
	slot   *placement.Slot
}

func (p *pool) Strategy(*actor.PID) actor.SupervisorStrategy { return p.replacer }

func (p *pool) Receive(ctx tree.Context, msg any) {
	now := time.Now()
	switch msg := msg.(type) {
	case *actor.Started:
		t, self := ctx.Tree(), ctx.Self()
		p.replacer = supervisor.Replace(p.restart, func(failure supervisor.Failure) { t.Send(self, failure) })
	case admitTicket:
		p.tickets[msg.ticket] = true
		p.state.Admit(now, msg.ticket)
	case releaseTicket:
		p.release(now, msg)
	case endConversation:
		p.endings = append(slices.DeleteFunc(p.endings, endConversation.Answered), msg)
		p.state.End(msg.name, func() { msg.Answer(struct{}{}) })
	case listAgentPIDs:
		msg.Answer(p.state.PIDs())

	case agentReady:
		if c, ok := p.child(func(c poolChild) bool { return c.number == msg.number }); ok {
			p.state.Ready(now, c.slot, msg.process)
		}
	case supervisor.Failure:
		if c, ok := p.child(func(c poolChild) bool { return c.pid.Equal(msg.Child) }); ok {
			p.children.log.Debug("the agent failed", "restart", msg.Restart, "delay", msg.Delay)
			p.state.Failed(now, c.slot, msg)
		}
	case agentReaped:
		if c, ok := p.child(func(c poolChild) bool { return c.number == msg.number }); ok {
			p.processes = slices.DeleteFunc(p.processes, func(other poolChild) bool { return other == c })
			p.state.Gone(c.slot, msg.cause)
		}

	case *actor.Stopping:
		p.stop()
		return
	case *actor.Stopped:
		return
	}
	p.state.Advance(now)
	for _, effect := range p.state.TakeEffects() {
		p.perform(ctx, effect)
	}
	p.alarm.Stop()
	if at := p.state.Wake(now); !at.IsZero() {
		p.alarm.Set(ctx, at.Sub(now), wakePool{})
	}
}

// child finds none if the news is of an earlier instance's child.
func (p *pool) child(is func(poolChild) bool) (c poolChild, found bool) {
	if i := slices.IndexFunc(p.processes, is); i >= 0 {
		return p.processes[i], true
	}
	return c, false
}

func (p *pool) release(now time.Time, msg releaseTicket) {
	if !p.tickets[msg.ticket] { // An earlier instance admitted it.
		return
	}
	delete(p.tickets, msg.ticket)
	if msg.receipt.Succeeded {
		p.replacer.Succeed()
	}
	p.state.Release(now, msg.ticket, msg.receipt)
}

func (p *pool) perform(ctx tree.Context, e placement.Effect) {
	c, _ := p.child(func(c poolChild) bool { return c.slot == e.Slot })
	switch e.Kind {
	case placement.Start:
		*p.spawned++
		child := &agentChild{agentDeps: p.children, number: *p.spawned, workspace: e.Slot.Needs.Workspace}
		p.processes = append(p.processes, poolChild{ctx.Spawn("agent", func() tree.Actor { return child }), *p.spawned, e.Slot})
	case placement.Stop:
		ctx.Stop(c.pid)
	case placement.Distrust:
		ctx.Send(c.pid, agentLost{})
	case placement.Answer:
		select {
		case e.Ticket.Placed <- e.Place:
		default:
		}
	case placement.Abort:
		e.Ticket.Cancel(turn.ErrConversationEnded)
	case placement.Forget:
		e.Slot.Process.Forget(&e.Conversation.State)
	case placement.Dismiss:
		p.forgetScope(e.Conversation.Scope)
		for _, ended := range e.Conversation.Ended {
			ended()
		}
	}
}

// stop answers everyone who waits, before a close or a restart.
func (p *pool) stop() {
	p.alarm.Stop()
	for ticket := range p.tickets {
		admitTicket{ticket}.Drop()
	}
	for _, msg := range p.endings {
		msg.Drop()
	}
	for _, scope := range p.state.Scopes() {
		p.forgetScope(scope)
	}
}
