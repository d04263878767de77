package placement

import (
	"crypto/rand"
	"slices"
	"time"
)

// Advance follows every event: it stops the processes that are finished with,
// and places the requests that can now run, oldest first.
func (p *State) Advance(now time.Time) {
	for _, slot := range p.slots {
		if p.finished(now, slot) {
			p.stop(slot)
		}
	}
	scan := queueScan{now: now}
	p.queue = slices.DeleteFunc(p.queue, func(t *Ticket) bool { return p.place(&scan, t) })
}

// Wake returns when Advance next has something to do unprompted, or zero.
func (p *State) Wake(now time.Time) (at time.Time) {
	if len(p.queue) > 0 && now.Before(p.notBefore) {
		at = p.notBefore
	}
	for _, slot := range p.slots {
		if expiry := slot.lastUsed.Add(p.limits.KeepIdle); slot.idle() && (at.IsZero() || expiry.Before(at)) {
			at = expiry
		}
	}
	return at
}

func (s *Slot) idle() bool { return len(s.tickets) == 0 && !s.stopping }

func (s *Slot) usable() bool { return !s.stopping && !s.suspect && !s.outdated }

func (p *State) finished(now time.Time, s *Slot) bool {
	spent := s.owner != nil || s.served >= p.limits.MaxSessions
	return s.idle() && (s.Process == nil || !s.usable() || p.limits.PerRequest ||
		spent && s.sessions == 0 || now.Sub(s.lastUsed) >= p.limits.KeepIdle)
}

func (p *State) stop(slot *Slot) {
	slot.stopping = true
	if slot.suspect {
		p.do(Effect{Kind: Distrust, Slot: slot})
	} else {
		p.do(Effect{Kind: Stop, Slot: slot})
	}
}

// queueScan is what one pass over the queue has learnt from the older requests.
type queueScan struct {
	now     time.Time
	blocked map[string]bool // conversations with an older request still queued
	wanting int             // requests that wait for room to start a process
	starved bool            // one of them has no process stopping for it
}

// place reports whether the ticket has left the queue.
func (p *State) place(scan *queueScan, t *Ticket) bool {
	if !scan.blocked[t.Conversation] && p.tryPlace(scan, t) {
		return true
	}
	if t.Conversation != "" {
		if scan.blocked == nil {
			scan.blocked = map[string]bool{}
		}
		scan.blocked[t.Conversation] = true
	}
	return false
}

func (p *State) tryPlace(scan *queueScan, t *Ticket) bool {
	if conv := p.named[t.Conversation]; conv != nil {
		switch home := conv.slot; {
		case conv.running != nil:
			return false
		case home == nil:
		case home.stopping:
			return false // its session can be restored once the process is gone
		case home.Needs == t.Needs && home.usable() && home.served <= p.limits.MaxSessions:
			if scan.starved || len(home.tickets) >= p.limits.MaxTurns {
				return false
			}
			p.assign(t, home)
			return true
		case home.owner == conv:
			p.stop(home)
			return false
		}
	}
	// While an older request is starved, busy processes drain so that one can go.
	if shared := p.share(t); shared != nil && !scan.starved {
		p.assign(t, shared)
		return true
	}
	switch {
	case scan.now.Before(p.notBefore):
		if p.gaveUp != nil {
			p.refuse(t, p.gaveUp)
		}
		return p.gaveUp != nil
	case len(p.slots) >= p.limits.MaxProcesses:
		p.makeRoom(scan)
		return false
	}
	slot := &Slot{Needs: t.Needs}
	p.slots = append(p.slots, slot)
	p.do(Effect{Kind: Start, Slot: slot})
	p.assign(t, slot)
	if t.Needs.Servers != "" || p.limits.PerRequest {
		slot.owner = t.conv
	}
	return true
}

// share picks the fullest process with room, so that the others can fall idle.
func (p *State) share(t *Ticket) (best *Slot) {
	for _, s := range p.slots {
		open := s.owner == nil && s.usable() && s.Needs == t.Needs &&
			s.served < p.limits.MaxSessions && len(s.tickets) < p.limits.MaxTurns
		if open && (best == nil || len(s.tickets) > len(best.tickets)) {
			best = s
		}
	}
	return best
}

// makeRoom stops the longest idle process, unless enough are stopping already.
// One process can serve several of the waiting requests, but which is not known
// until it has gone, so each counts as wanting its own.
func (p *State) makeRoom(scan *queueScan) {
	scan.wanting++
	stopping := 0
	var victim *Slot
	for _, s := range p.slots {
		if s.stopping {
			stopping++
		} else if s.idle() && (victim == nil || s.lastUsed.Before(victim.lastUsed)) {
			victim = s
		}
	}
	switch {
	case stopping >= scan.wanting:
	case victim != nil:
		p.stop(victim)
	case stopping == 0:
		scan.starved = true
	}
}

func (p *State) assign(t *Ticket, slot *Slot) {
	conv := p.conversationNamed(t.Conversation)
	t.stayed = conv.slot == slot
	if !t.stayed {
		p.unassign(conv)
		conv.slot = slot
		slot.sessions++
		slot.served++
	}
	t.conv, t.slot, conv.running = conv, slot, t
	slot.tickets = append(slot.tickets, t)
	if slot.Process != nil {
		p.answer(t, true)
	}
}

func (p *State) conversationNamed(name string) *Conversation {
	if conv := p.named[name]; conv != nil {
		p.recent.MoveToBack(conv.place)
		return conv
	}
	conv := &Conversation{name: name, Scope: rand.Text()}
	if name == "" {
		return conv
	}
	for e := p.recent.Front(); e != nil && len(p.named) >= p.limits.MaxConversations; {
		oldest, _ := e.Value.(*Conversation)
		e = e.Next()
		if oldest.running == nil {
			p.unname(oldest)
			p.dismiss(oldest)
		}
	}
	p.named[name], conv.place = conv, p.recent.PushBack(conv)
	return conv
}
