package actors

import (
	"errors"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

func TestMachine(t *testing.T) {
	const (
		idle, starting, ready = messages.StateIdle, messages.StateStarting, messages.StateReady
		suspect, failed       = messages.StateSuspect, messages.StateFailed
	)
	type step struct {
		event event
		state messages.State
		fx    effects
	}
	at := func(second int64, kind eventKind) event { return event{kind: kind, now: time.Unix(second, 0)} }
	failure := func(kind eventKind, restart bool, delay time.Duration) event {
		return event{kind, time.Unix(1, 0), errors.New("cause"), supervisor.Decision{Restart: restart, Delay: delay}}
	}
	launch, none := effects{launch: true}, effects{}
	up := []step{{at(0, needed), starting, launch}, {at(0, becameReady), ready, effects{lend: true}}}
	for name, script := range map[string][]step{
		"a lost driver is reaped before the next starts": append(up[:2:2],
			step{failure(driverFailed, true, 0), suspect, none}, step{at(1, needed), suspect, none},
			step{at(1, retired), suspect, none}, step{at(1, reaped), starting, launch}),
		"giving up also waits for the reaping": append(up[:2:2],
			step{failure(driverFailed, false, time.Second), suspect, none}, step{at(1, reaped), failed, effects{refuse: true}}),
		"failed starts back off, give up and cool down": {
			{at(0, needed), starting, launch},
			{failure(driverFailed, true, 0), starting, launch},
			{failure(driverFailed, true, time.Second), starting, effects{launchAfter: time.Second}},
			{at(1, delayOver), starting, launch},
			{failure(driverFailed, false, 5*time.Second), failed, effects{refuse: true}},
			{at(5, needed), failed, effects{refuse: true}},
			{at(6, needed), starting, launch},
		},
		"a wedge is reported while the restart goes on": {
			{at(0, needed), starting, launch}, {failure(startWedged, true, 0), starting, effects{launch: true, refuse: true}},
		},
		"a retired driver is stopped, and late news is ignored": append(up[:2:2],
			step{at(1, retired), idle, effects{stop: true}}, step{at(1, reaped), idle, none}, step{at(1, delayOver), idle, none}),
	} {
		m := machine{state: idle}
		for i, s := range script {
			var fx effects
			m, fx = m.step(s.event)
			if m.state != s.state || fx != s.fx {
				t.Errorf("%s, step %d: %s with %+v, want %s with %+v", name, i, m.state, fx, s.state, s.fx)
				break
			}
		}
	}
}
