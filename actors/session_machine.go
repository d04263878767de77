package actors

import (
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// machine is a session's state machine. It is pure: step maps a state and an
// event to the next state and its effects, which the Session actor performs.
// Whether and when a driver is replaced is the supervisor's decision, which
// arrives with the failure.
type machine struct {
	state     messages.State
	reason    error               // why the last driver was lost
	decision  supervisor.Decision // about that loss
	coolUntil time.Time           // while failed
}

type eventKind int

const (
	needed       eventKind = iota // a call wants a driver
	becameReady                   // the driver finished its start
	driverFailed                  // it did not start, died, or was distrusted
	startWedged                   // it failed by using up the whole start timeout
	reaped                        // nothing of the failed driver still runs
	delayOver
	retired // the driver is no longer wanted: the session idled, or was reconfigured
)

type event struct {
	kind     eventKind
	now      time.Time
	cause    error
	decision supervisor.Decision
}

// effects are performed in the order of their fields.
type effects struct {
	stop         bool
	launchAfter  time.Duration
	lend, refuse bool // answer the worker that waits for a driver
	launch       bool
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
		return m, effects{lend: true}

	case is(messages.StateStarting, delayOver):
		return m, effects{launch: true}
	case is(messages.StateStarting, becameReady):
		m.state = messages.StateReady
		return m, effects{lend: true}
	case is(messages.StateStarting, driverFailed), is(messages.StateStarting, startWedged):
		m.reason, m.decision = e.cause, e.decision
		m, fx := m.follow(e.now)
		// The restarts go on, but the caller has waited long enough to be told.
		fx.refuse = fx.refuse || e.kind == startWedged
		return m, fx

	case is(messages.StateReady, driverFailed):
		m.state, m.reason, m.decision = messages.StateSuspect, e.cause, e.decision
	case is(messages.StateSuspect, reaped):
		return m.follow(e.now)

	case is(messages.StateReady, retired), is(messages.StateStarting, retired), is(messages.StateFailed, retired):
		m.state, m.reason = messages.StateIdle, e.cause
		return m, effects{stop: true}
	}
	return m, effects{}
}

// follow acts on the supervisor's decision.
func (m machine) follow(now time.Time) (machine, effects) {
	if !m.decision.Restart {
		m.state, m.coolUntil = messages.StateFailed, now.Add(m.decision.Delay)
		return m, effects{refuse: true}
	}
	m.state = messages.StateStarting
	return m, effects{launch: m.decision.Delay == 0, launchAfter: m.decision.Delay}
}
