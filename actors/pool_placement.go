package actors

import (
	"crypto/rand"
	"slices"
	"time"
)

// advance follows every event: it stops the processes that are finished with,
// and places the requests that can now run, oldest first.
func (p *poolState) advance(now time.Time) {
	for _, slot := range p.slots {
		if p.finished(now, slot) {
			p.stop(slot)
		}
	}
	scan := queueScan{now: now}
	p.queue = slices.DeleteFunc(p.queue, func(t *poolTicket) bool { return p.place(&scan, t) })
}

// wake returns when advance next has something to do unprompted, or zero.
func (p *poolState) wake(now time.Time) (at time.Time) {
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

func (s *poolSlot) idle() bool { return len(s.tickets) == 0 && !s.stopping }

func (s *poolSlot) usable() bool { return !s.stopping && !s.suspect && !s.outdated }

func (p *poolState) finished(now time.Time, s *poolSlot) bool {
	spent := s.owner != nil || s.served >= p.limits.MaxSessions
	return s.idle() && (s.process == nil || !s.usable() || p.limits.PerRequest ||
		spent && s.sessions == 0 || now.Sub(s.lastUsed) >= p.limits.KeepIdle)
}

func (p *poolState) stop(slot *poolSlot) {
	slot.stopping = true
	if slot.suspect || slot.process == nil {
		p.do(poolEffect{kind: poolKill, slot: slot})
	} else {
		p.do(poolEffect{kind: poolStop, slot: slot})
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
func (p *poolState) place(scan *queueScan, t *poolTicket) bool {
	if !scan.blocked[t.conversation] && p.tryPlace(scan, t) {
		return true
	}
	if t.conversation != "" {
		if scan.blocked == nil {
			scan.blocked = map[string]bool{}
		}
		scan.blocked[t.conversation] = true
	}
	return false
}

func (p *poolState) tryPlace(scan *queueScan, t *poolTicket) bool {
	if conv := p.named[t.conversation]; conv != nil {
		switch home := conv.slot; {
		case conv.running != nil:
			return false
		case home == nil:
		case home.stopping:
			return false // its session can be restored once the process is gone
		case home.needs == t.needs && home.usable() && home.served <= p.limits.MaxSessions:
			if scan.starved || len(home.tickets) >= p.limits.MaxTurns {
				return false
			}
			p.seat(t, home)
			return true
		case home.owner == conv:
			p.stop(home)
			return false
		}
	}
	// While an older request is starved, busy processes drain so that one can go.
	if shared := p.share(t); shared != nil && !scan.starved {
		p.seat(t, shared)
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
	slot := &poolSlot{needs: t.needs}
	p.slots = append(p.slots, slot)
	p.do(poolEffect{kind: poolStart, slot: slot})
	p.seat(t, slot)
	if t.needs.servers != "" || p.limits.PerRequest {
		slot.owner = t.conv
	}
	return true
}

// share picks the fullest process with room, so that the others can fall idle.
func (p *poolState) share(t *poolTicket) (best *poolSlot) {
	for _, s := range p.slots {
		open := s.owner == nil && s.usable() && s.needs == t.needs &&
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
func (p *poolState) makeRoom(scan *queueScan) {
	scan.wanting++
	stopping := 0
	var victim *poolSlot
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

func (p *poolState) seat(t *poolTicket, slot *poolSlot) {
	conv := p.conversationNamed(t.conversation)
	if t.stayed = conv.slot == slot; !t.stayed {
		p.unseat(conv)
		conv.slot = slot
		slot.sessions++
		slot.served++
	}
	t.conv, t.slot, conv.running = conv, slot, t
	slot.tickets = append(slot.tickets, t)
	if slot.process != nil {
		p.grant(t, true)
	}
}

func (p *poolState) conversationNamed(name string) *poolConversation {
	if conv := p.named[name]; conv != nil {
		p.recent.MoveToBack(conv.place)
		return conv
	}
	conv := &poolConversation{name: name, scope: rand.Text()}
	if name == "" {
		return conv
	}
	for e := p.recent.Front(); e != nil && len(p.named) >= p.limits.MaxConversations; {
		oldest, _ := e.Value.(*poolConversation)
		if e = e.Next(); oldest.running == nil {
			p.unname(oldest)
			p.dismiss(oldest)
		}
	}
	p.named[name], conv.place = conv, p.recent.PushBack(conv)
	return conv
}
