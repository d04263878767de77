package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
)

type (
	admitTicket   struct{ ticket *poolTicket }
	releaseTicket struct {
		ticket  *poolTicket
		receipt poolReceipt
	}
	endConversation struct {
		name string
		done chan struct{}
	}
	listAgentPIDs struct{ request[[]int] }
	wakePool      struct{}

	agentReady struct {
		slot    *poolSlot
		process *acp.Process
	}
	agentGone struct {
		slot  *poolSlot
		cause error
	}
)

func (m admitTicket) drop() { offer(m.ticket.granted, poolGrant{err: chaterr.From(errDropped)}) }

// pool is the actor of one agent. It performs what its poolState decides, and
// supervises an agentChild for each process. Turns do not pass through it: a
// request holds a ticket, and talks to its process directly.
type pool struct {
	agent    *Agent
	state    *poolState
	children map[*poolSlot]*actor.PID
	alarm    *time.Timer
	stopping bool
}

func newPool(agent *Agent) *pool {
	return &pool{agent: agent, state: newPoolState(agent.profile.Pool, agent.sys.opts.Restart), children: map[*poolSlot]*actor.PID{}}
}

func (p *pool) receive(ctx actor.Context, msg any) {
	if p.stopping {
		drop(msg)
		return
	}
	now := time.Now()
	switch msg := msg.(type) {
	case *actor.Stopping:
		p.stopping = true
		p.setAlarm(ctx, time.Time{})
		return
	case listAgentPIDs:
		msg.answer(p.pids())
		return
	case admitTicket:
		p.state.admit(now, msg.ticket)
	case releaseTicket:
		p.state.release(now, msg.ticket, msg.receipt)
	case endConversation:
		p.state.end(msg.name, msg.done)
	case agentReady:
		p.state.ready(now, msg.slot, msg.process)
	case agentGone:
		delete(p.children, msg.slot)
		p.state.gone(now, msg.slot, msg.cause)
	case wakePool:
	default:
		return
	}
	p.state.advance(now)
	effects := p.state.effects
	p.state.effects = nil
	for _, effect := range effects {
		p.perform(ctx, effect)
	}
	p.setAlarm(ctx, p.state.wake(now))
}

func (p *pool) perform(ctx actor.Context, e poolEffect) {
	sys := p.agent.sys
	switch e.kind {
	case poolStart:
		p.children[e.slot] = ctx.Spawn(sys.props("agent", newAgentChild(p.agent, e.slot), nil))
	case poolStop, poolKill:
		ctx.Send(p.children[e.slot], stopAgent{kill: e.kind == poolKill})
	case poolAnswer:
		offer(e.ticket.granted, e.grant)
	case poolAbort:
		e.ticket.cancel(errConversationEnded)
	case poolForget:
		e.slot.process.Forget(&e.conv.state)
	case poolDismiss:
		sys.forgetScope(e.conv.scope)
		for _, done := range e.conv.waiters {
			close(done)
		}
	}
}

func (p *pool) setAlarm(ctx actor.Context, at time.Time) {
	if p.alarm != nil {
		p.alarm.Stop()
	}
	if !at.IsZero() {
		p.alarm = p.agent.sys.after(time.Until(at), ctx.Self(), wakePool{})
	}
}

func (p *pool) pids() []int {
	var pids []int
	for _, slot := range p.state.slots {
		if slot.process != nil {
			pids = append(pids, slot.process.PID())
		}
	}
	return pids
}
