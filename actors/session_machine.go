package actors

import (
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// machine is a session's state machine. It is pure: step maps a state and an
// event to the next state and its effects, which the Session actor performs.
type machine struct {
	state      messages.State
	generation uint64 // drivers that have become ready
	budget     supervisor.Budget
	reason     error               // why the last driver was lost
	next       supervisor.Decision // while suspect: what follows the reaping
	coolUntil  time.Time           // while failed
}

type eventKind int

const (
	needed      eventKind = iota // a call wants a driver
	becameReady                  // the driver finished its start
	startFailed                  // it did not, and is gone
	startWedged                  // the same, after using up the whole start timeout
	lost                         // the ready driver died, timed out or broke a frame
	reaped                       // nothing of the lost driver still runs
	delayOver
	served  // the driver answered a call
	retired // the driver is no longer wanted: the session idled, or was reconfigured
)

type event struct {
	kind  eventKind
	now   time.Time
	cause error
}

// effects are performed in the order of their fields.
type effects struct {
	kill, stop    bool // end the driver at once, or politely
	launch        bool
	launchAfter   time.Duration
	grant, refuse bool // answer the call that waits for a driver
}

func (m machine) step(e event) (machine, effects) {
	is := func(state messages.State, kind eventKind) bool { return m.state == state && e.kind == kind }
	switch {
	case is(messages.StateIdle, needed), is(messages.StateFailed, needed) && !e.now.Before(m.coolUntil):
		m.state = messages.StateStarting
		return m, effects{launch: true}
	case is(messages.StateFailed, needed):
		return m, effects{refuse: true}
	case is(messages.StateReady, needed):
		return m, effects{grant: true}

	case is(messages.StateStarting, delayOver):
		return m, effects{launch: true}
	case is(messages.StateStarting, becameReady):
		m.state = messages.StateReady
		m.generation++
		return m, effects{grant: true}
	case is(messages.StateStarting, startFailed), is(messages.StateStarting, startWedged):
		m, fx := m.count(e).follow(e.now)
		// The restarts go on, but the caller has waited long enough to be told.
		fx.kill, fx.refuse = true, fx.refuse || e.kind == startWedged
		return m, fx

	case is(messages.StateReady, served):
		m.budget = m.budget.Succeed()
	case is(messages.StateReady, lost):
		m = m.count(e)
		m.state = messages.StateSuspect
		return m, effects{kill: true}
	case is(messages.StateSuspect, reaped):
		return m.follow(e.now)

	case is(messages.StateReady, retired), is(messages.StateStarting, retired), is(messages.StateFailed, retired):
		m.state, m.reason, m.budget = messages.StateIdle, e.cause, m.budget.Succeed()
		return m, effects{stop: true}
	}
	return m, effects{}
}

func (m machine) count(failure event) machine {
	m.reason = failure.cause
	m.budget, m.next = m.budget.Fail(failure.now, failure.cause)
	return m
}

// follow acts on the supervisor's decision.
func (m machine) follow(now time.Time) (machine, effects) {
	if !m.next.Restart {
		m.state, m.coolUntil = messages.StateFailed, now.Add(m.next.Delay)
		return m, effects{refuse: true}
	}
	m.state = messages.StateStarting
	return m, effects{launch: m.next.Delay == 0, launchAfter: m.next.Delay}
}
