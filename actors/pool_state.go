package actors

import (
	"container/list"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// poolState decides which request runs on which agent process. It does no I/O
// and reads no clock: each method records effects for the actor to perform.
type poolState struct {
	limits acp.PoolOptions

	slots  []*poolSlot
	queue  []*poolTicket
	named  map[string]*poolConversation
	recent list.List // of the named *poolConversation, least recently used first

	budget    supervisor.Budget
	notBefore time.Time // no process starts earlier
	gaveUp    error     // if set, requests are refused until notBefore

	effects []poolEffect
}

// poolTicket is one request's claim on the pool, from admission to release.
type poolTicket struct {
	conversation string
	needs        poolNeeds
	retry        bool // it was admitted before, so the queue's bound is waived
	cancel       context.CancelCauseFunc
	granted      chan poolGrant // holds one

	conv   *poolConversation
	slot   *poolSlot // nil while queued
	stayed bool      // its conversation already had a session in slot
}

// poolReceipt is how a ticket's use of its process went.
type poolReceipt struct {
	succeeded bool
	opened    bool // a new session was asked for
	outdated  bool // the process is sound, but a fresh one would do better
	suspect   bool // the process died, or left a call unanswered
}

// poolNeeds is what a process must have been started with to serve a request.
type poolNeeds struct {
	workspace string
	servers   string // identifies the MCP servers; empty for none
}

// poolGrant lets a request go ahead, unless err is set.
type poolGrant struct {
	process      *acp.Process
	conversation *acp.Conversation
	scope        string // owns the conversation's grants
	warm         bool   // the process was running before the request came
	err          error
}

// poolConversation lasts for one ticket, unless it has a name.
type poolConversation struct {
	name    string
	scope   string
	state   acp.Conversation // belongs to the holder of the running ticket
	slot    *poolSlot        // where its session is open
	running *poolTicket
	place   *list.Element   // in recent; nil if unnamed or ended
	waiters []chan struct{} // closed once it has ended
}

// poolSlot is one process, from the decision to start it until it is reaped.
type poolSlot struct {
	needs    poolNeeds
	owner    *poolConversation // if set, the only conversation that it serves
	process  *acp.Process      // nil while it starts
	tickets  []*poolTicket
	sessions int // conversations with a session here
	served   int // sessions ever opened
	lastUsed time.Time
	suspect  bool // takes nothing more, and is killed when its turns end
	outdated bool // takes nothing more, and is stopped when its turns end
	stopping bool
}

type poolEffectKind int

const (
	poolStart   poolEffectKind = iota // slot
	poolStop                          // slot
	poolKill                          // slot
	poolAnswer                        // ticket, grant
	poolAbort                         // ticket: cancel its turn
	poolForget                        // slot, conv: close the session
	poolDismiss                       // conv: drop its grants and wake its waiters
)

type poolEffect struct {
	kind   poolEffectKind
	slot   *poolSlot
	ticket *poolTicket
	conv   *poolConversation
	grant  poolGrant
}

func newPoolState(limits acp.PoolOptions, policy supervisor.Policy) *poolState {
	return &poolState{limits: limits, named: map[string]*poolConversation{}, budget: supervisor.NewBudget(policy)}
}

func (p *poolState) do(effect poolEffect) { p.effects = append(p.effects, effect) }

func (p *poolState) admit(now time.Time, t *poolTicket) {
	if t.retry {
		p.queue = slices.Insert(p.queue, 0, t)
		return
	}
	p.queue = append(p.queue, t)
	if len(p.queue) <= p.limits.MaxQueue {
		return
	}
	p.advance(now)
	if n := len(p.queue); n > p.limits.MaxQueue && p.queue[n-1] == t {
		p.queue = p.queue[:n-1]
		p.refuse(t, chaterr.New(messages.ChatOverloaded, "the agent's queue is full at %d: try again later, or raise its pool's limits", n-1))
	}
}

// release ends a ticket, whatever became of it.
func (p *poolState) release(now time.Time, t *poolTicket, receipt poolReceipt) {
	slot, conv := t.slot, t.conv
	if conv == nil {
		p.queue = slices.DeleteFunc(p.queue, func(queued *poolTicket) bool { return queued == t })
		return
	}
	t.slot, t.conv, conv.running = nil, nil, nil
	slot.tickets = slices.DeleteFunc(slot.tickets, func(held *poolTicket) bool { return held == t })
	slot.lastUsed, slot.suspect = now, slot.suspect || receipt.suspect
	slot.outdated = slot.outdated || receipt.outdated
	if receipt.opened && t.stayed {
		slot.served++
	}
	if receipt.succeeded {
		p.budget = p.budget.Succeed()
	}
	if conv.place == nil {
		p.dismiss(conv)
	}
}

// end forgets a named conversation. done is closed once nothing of it runs.
func (p *poolState) end(name string, done chan struct{}) {
	p.queue = slices.DeleteFunc(p.queue, func(t *poolTicket) bool {
		if t.conversation == name {
			p.do(poolEffect{kind: poolAbort, ticket: t})
		}
		return t.conversation == name
	})
	conv := p.named[name]
	if conv == nil {
		conv = &poolConversation{name: name}
	} else {
		p.unname(conv)
	}
	conv.waiters = append(conv.waiters, done)
	if conv.running != nil {
		p.do(poolEffect{kind: poolAbort, ticket: conv.running})
		return
	}
	p.dismiss(conv)
}

func (p *poolState) unname(conv *poolConversation) {
	delete(p.named, conv.name)
	p.recent.Remove(conv.place)
	conv.place = nil
}

func (p *poolState) dismiss(conv *poolConversation) {
	p.unseat(conv)
	p.do(poolEffect{kind: poolDismiss, conv: conv})
}

// unseat closes a conversation's session, if it has one.
func (p *poolState) unseat(conv *poolConversation) {
	slot := conv.slot
	if slot == nil {
		return
	}
	conv.slot = nil
	slot.sessions--
	if slot.process != nil && !slot.stopping && slot.owner == nil {
		p.do(poolEffect{kind: poolForget, slot: slot, conv: conv})
	}
}

func (p *poolState) ready(now time.Time, slot *poolSlot, process *acp.Process) {
	slot.process, slot.lastUsed = process, now
	for _, t := range slot.tickets {
		p.grant(t, false)
	}
}

// gone removes a process that has been reaped, or that never started.
func (p *poolState) gone(now time.Time, slot *poolSlot, cause error) {
	p.slots = slices.DeleteFunc(p.slots, func(s *poolSlot) bool { return s == slot })
	if slot.process == nil {
		for _, t := range slot.tickets {
			p.refuse(t, cause)
		}
	}
	for _, conv := range p.named {
		if conv.slot == slot {
			conv.slot = nil
		}
	}
	expected := slot.stopping && !slot.suspect
	slot.stopping = true
	if expected || errors.Is(cause, messages.ChatInvalidRequest) {
		return
	}
	verdict := cause
	if errors.Is(cause, messages.ChatUnavailable) {
		verdict = supervisor.ErrPermanent
	}
	var decision supervisor.Decision
	p.budget, decision = p.budget.Fail(now, verdict)
	if until := now.Add(decision.Delay); !decision.Restart {
		p.notBefore = until
		p.gaveUp = chaterr.New(messages.ChatUnavailable, "%v\nIt is not started again for %v.", cause, decision.Delay)
	} else if until.After(p.notBefore) {
		p.notBefore, p.gaveUp = until, nil
	}
}

func (p *poolState) grant(t *poolTicket, warm bool) {
	p.do(poolEffect{kind: poolAnswer, ticket: t, grant: poolGrant{process: t.slot.process, conversation: &t.conv.state, scope: t.conv.scope, warm: warm}})
}

func (p *poolState) refuse(t *poolTicket, err error) {
	p.do(poolEffect{kind: poolAnswer, ticket: t, grant: poolGrant{err: err}})
}
