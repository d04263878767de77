// Package placement decides which request runs on which process of an agent.
// It does no I/O and reads no clock: each method records effects for the pool's
// actor to perform.
package placement

import (
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// State is one agent's queue, processes and conversations.
type State struct {
	limits acp.PoolOptions

	slots  []*Slot
	queue  []*Ticket
	named  map[string]*Conversation
	recent list.List // of the named *Conversation, least recently used first

	notBefore time.Time // no process starts earlier
	gaveUp    error     // if set, requests are refused until notBefore

	effects []Effect
}

// Ticket is one request's claim on the pool, from admission to release.
type Ticket struct {
	Conversation string
	Needs        Needs
	Retry        bool // it was admitted before, so the queue's bound is waived
	Cancel       context.CancelCauseFunc
	Placed       chan Place // holds one

	conv   *Conversation
	slot   *Slot // nil while queued
	stayed bool  // its conversation already had a session in slot
}

// Receipt is how a ticket's use of its process went.
type Receipt struct {
	Succeeded bool
	Opened    bool // a new session was asked for
	Outdated  bool // the process is sound, but a fresh one would do better
	Suspect   bool // the process died, or left a call unanswered
}

// Needs is what a process must have been started with to serve a request.
type Needs struct {
	Workspace string
	Servers   string // identifies the MCP servers; empty for none
}

// Place is where a request may run, unless Err is set.
type Place struct {
	Process      *acpclient.Process
	Conversation *acpclient.Conversation
	Scope        string // owns the conversation's grants
	Warm         bool   // the process was running before the request came
	Err          error
}

// Conversation lasts for one ticket, unless it has a name.
type Conversation struct {
	Scope string
	State acpclient.Conversation // belongs to the holder of the running ticket
	Ended []func()               // called once nothing of it runs

	name    string
	slot    *Slot // where its session is open
	running *Ticket
	place   *list.Element // in recent; nil if unnamed or ended
}

// Slot is one process, from the decision to start it until it is reaped.
type Slot struct {
	Needs   Needs
	Process *acpclient.Process // nil while it starts

	owner    *Conversation // if set, the only conversation that it serves
	tickets  []*Ticket
	sessions int // conversations with a session here
	served   int // sessions ever opened
	lastUsed time.Time
	suspect  bool // takes nothing more, and is killed when its turns end
	outdated bool // takes nothing more, and is stopped when its turns end
	stopping bool
}

// EffectKind says which fields of an Effect are set.
type EffectKind int

// The kinds of effect.
const (
	Start    EffectKind = iota // Slot
	Stop                       // Slot
	Distrust                   // Slot: fail its process
	Answer                     // Ticket, Place
	Abort                      // Ticket: cancel its turn
	Forget                     // Slot, Conversation: close the session
	Dismiss                    // Conversation: drop its grants, and call Ended
)

// Effect is something for the actor to do.
type Effect struct {
	Kind         EffectKind
	Slot         *Slot
	Ticket       *Ticket
	Conversation *Conversation
	Place        Place
}

// New returns a State with no process.
func New(limits acp.PoolOptions) *State {
	return &State{limits: limits, named: map[string]*Conversation{}}
}

// TakeEffects returns the effects that were recorded since it was last called.
func (p *State) TakeEffects() []Effect {
	effects := p.effects
	p.effects = nil
	return effects
}

// Scopes returns those of the named conversations and the running ones.
func (p *State) Scopes() (scopes []string) {
	for _, conv := range p.named {
		scopes = append(scopes, conv.Scope)
	}
	for _, slot := range p.slots {
		for _, t := range slot.tickets {
			scopes = append(scopes, t.conv.Scope)
		}
	}
	return scopes
}

// PIDs returns the ids of the running processes.
func (p *State) PIDs() (pids []int) {
	for _, slot := range p.slots {
		if slot.Process != nil {
			pids = append(pids, slot.Process.PID())
		}
	}
	return pids
}

func (p *State) do(effect Effect) { p.effects = append(p.effects, effect) }

// Admit queues a ticket, or refuses it if the queue is full.
func (p *State) Admit(now time.Time, t *Ticket) {
	if t.Retry {
		p.queue = slices.Insert(p.queue, 0, t)
		return
	}
	p.queue = append(p.queue, t)
	if len(p.queue) <= p.limits.MaxQueue {
		return
	}
	p.Advance(now)
	if n := len(p.queue); n > p.limits.MaxQueue && p.queue[n-1] == t {
		p.queue = p.queue[:n-1]
		p.refuse(t, chaterr.New(messages.ChatOverloaded, "the agent's queue is full at %d: try again later, or raise its pool's limits", n-1))
	}
}

// Release ends a ticket, whatever became of it.
func (p *State) Release(now time.Time, t *Ticket, receipt Receipt) {
	slot, conv := t.slot, t.conv
	if conv == nil {
		p.queue = slices.DeleteFunc(p.queue, func(queued *Ticket) bool { return queued == t })
		return
	}
	t.slot, t.conv, conv.running = nil, nil, nil
	slot.tickets = slices.DeleteFunc(slot.tickets, func(held *Ticket) bool { return held == t })
	slot.lastUsed, slot.suspect = now, slot.suspect || receipt.Suspect
	slot.outdated = slot.outdated || receipt.Outdated
	if receipt.Opened && t.stayed {
		slot.served++
	}
	if conv.place == nil {
		p.dismiss(conv)
	}
}

// End forgets a named conversation. ended is called once nothing of it runs.
func (p *State) End(name string, ended func()) {
	p.queue = slices.DeleteFunc(p.queue, func(t *Ticket) bool {
		if t.Conversation == name {
			p.do(Effect{Kind: Abort, Ticket: t})
		}
		return t.Conversation == name
	})
	conv := p.named[name]
	if conv == nil {
		conv = &Conversation{name: name}
	} else {
		p.unname(conv)
	}
	conv.Ended = append(conv.Ended, ended)
	if conv.running != nil {
		p.do(Effect{Kind: Abort, Ticket: conv.running})
		return
	}
	p.dismiss(conv)
}

func (p *State) unname(conv *Conversation) {
	delete(p.named, conv.name)
	p.recent.Remove(conv.place)
	conv.place = nil
}

func (p *State) dismiss(conv *Conversation) {
	p.unassign(conv)
	p.do(Effect{Kind: Dismiss, Conversation: conv})
}

// unassign closes a conversation's session, if it has one.
func (p *State) unassign(conv *Conversation) {
	slot := conv.slot
	if slot == nil {
		return
	}
	conv.slot = nil
	slot.sessions--
	if slot.Process != nil && !slot.stopping && slot.owner == nil {
		p.do(Effect{Kind: Forget, Slot: slot, Conversation: conv})
	}
}

// Ready gives a slot its process.
func (p *State) Ready(now time.Time, slot *Slot, process *acpclient.Process) {
	slot.Process, slot.lastUsed = process, now
	for _, t := range slot.tickets {
		p.answer(t, false)
	}
}

// Gone removes a process that has been reaped, or that never started.
func (p *State) Gone(slot *Slot, cause error) {
	p.slots = slices.DeleteFunc(p.slots, func(s *Slot) bool { return s == slot })
	if slot.Process == nil {
		for _, t := range slot.tickets {
			p.refuse(t, cause)
		}
	}
	for _, conv := range p.named {
		if conv.slot == slot {
			conv.slot = nil
		}
	}
	slot.stopping = true
}

// Failed follows the supervisor's decision about a process that failed.
func (p *State) Failed(now time.Time, slot *Slot, failure supervisor.Failure) {
	slot.suspect, slot.stopping = true, true
	if until := now.Add(failure.Delay); !failure.Restart {
		p.notBefore = until
		p.gaveUp = chaterr.New(messages.ChatUnavailable, "%v\nIt is not started again for %v.", failure.Cause, failure.Delay)
	} else if until.After(p.notBefore) {
		p.notBefore, p.gaveUp = until, nil
	}
}

func (p *State) answer(t *Ticket, warm bool) {
	p.do(Effect{Kind: Answer, Ticket: t, Place: Place{Process: t.slot.Process, Conversation: &t.conv.State, Scope: t.conv.Scope, Warm: warm}})
}

func (p *State) refuse(t *Ticket, err error) {
	p.do(Effect{Kind: Answer, Ticket: t, Place: Place{Err: err}})
}
