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
		second int
		event  eventKind
		state  messages.State
		fx     effects
	}
	launch, grant, kill := effects{launch: true}, effects{grant: true}, effects{kill: true}
	up := []step{{0, needed, starting, launch}, {0, becameReady, ready, grant}}
	for name, script := range map[string][]step{
		"a lost driver is reaped before the next starts": append(up[:2:2],
			step{1, lost, suspect, kill}, step{1, needed, suspect, effects{}}, step{1, lost, suspect, effects{}},
			step{1, retired, suspect, effects{}}, step{1, reaped, starting, launch}),
		"a success makes the next restart immediate": append(up[:2:2],
			step{1, lost, suspect, kill}, step{1, reaped, starting, launch}, step{1, becameReady, ready, grant}, step{1, served, ready, effects{}},
			step{2, lost, suspect, kill}, step{2, reaped, starting, launch}),
		"failed starts back off, give up and cool down": {
			{0, needed, starting, launch},
			{0, startFailed, starting, effects{kill: true, launch: true}},
			{0, startFailed, starting, effects{kill: true, launchAfter: time.Second}},
			{1, delayOver, starting, launch},
			{1, startFailed, failed, effects{kill: true, refuse: true}},
			{5, needed, failed, effects{refuse: true}},
			{6, needed, starting, launch},
		},
		"a wedge is reported while the restart goes on": {
			{0, needed, starting, launch}, {30, startWedged, starting, effects{kill: true, launch: true, refuse: true}},
		},
		"a retired driver is stopped politely, and late news is ignored": append(up[:2:2],
			step{1, retired, idle, effects{stop: true}}, step{1, reaped, idle, effects{}}, step{1, delayOver, idle, effects{}}),
	} {
		m := machine{state: idle, budget: supervisor.NewBudget(supervisor.Policy{MaxRestarts: 2, InitialDelay: time.Second})}
		for i, s := range script {
			var fx effects
			m, fx = m.step(event{kind: s.event, now: time.Unix(int64(s.second), 0), cause: errors.New("cause")})
			if m.state != s.state || fx != s.fx {
				t.Errorf("%s, step %d: %s with %+v, want %s with %+v", name, i, m.state, fx, s.state, s.fx)
				break
			}
		}
	}
}

func TestReplayPolicy(t *testing.T) {
	for f, want := range map[fate]struct{ read, input move }{
		fateAnswered:  {moveReport, moveReport},
		fateUnwritten: {moveResend, moveResend},
		fateDeaf:      {moveReport, moveReport},
		fateUnfit:     {moveReport, moveReport},
		fateDropped:   {moveResend, moveReport},
		fateTimedOut:  {moveReport, moveReport},
		fateAbandoned: {moveReport, moveReport},
		fateCongested: {moveCLI, moveReport},
		fateEnded:     {moveRevive, moveRevive},
		fateOutdated:  {moveResend, moveReport},
	} {
		if read, input := nextMove(f, true, false, history{}), nextMove(f, false, false, history{}); read != want.read || input != want.input {
			t.Errorf("fate %d: a read gets %d and an input %d, want %+v", f, read, input, want)
		}
		if again := nextMove(f, false, false, history{resent: true, revived: true}); again != moveReport {
			t.Errorf("fate %d: an input gets a third try", f)
		}
	}
	if nextMove(fateEnded, false, true, history{}) != moveReport {
		t.Error("a lifecycle call was revived")
	}
}
