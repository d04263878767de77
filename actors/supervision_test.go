package actors_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/supervisor"
)

var strictPolicy = supervisor.Policy{MaxRestarts: 2, Window: time.Hour, InitialDelay: time.Second, CoolDown: time.Minute}

// countDecisions counts what a strategy tells the actor of this name.
func countDecisions(parent string, decisions *atomic.Int32) func(actor, message string) {
	return func(actor, message string) {
		if actor == parent && message == "supervisor.Failure" {
			decisions.Add(1)
		}
	}
}

// A death, a timeout and a panic take one path, and draw on one budget.
func TestStrategyDecidesRestartDelayAndGiveUpForADriver(t *testing.T) {
	var decisions atomic.Int32
	var armed atomic.Bool
	onDesk(t, func(s *deskSetup) {
		ungated(s)
		s.Restart = strictPolicy
		count := countDecisions("session", &decisions)
		s.Trace = func(actor, message string) {
			count(actor, message)
			if actor == "lifecycle" && message == "actors.driverLost" && armed.Swap(false) {
				panic("injected")
			}
		}
	}, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.Hang, Tool: "click"})
		d.fails(d.do(clickName), m.Unknown, m.CodeTimeoutOutcomeUnknown)
		d.is(m.StateReady, 2)

		armed.Store(true)
		d.kill()
		d.is(m.StateStarting, 2)
		time.Sleep(strictPolicy.InitialDelay)
		d.is(m.StateReady, 3)

		d.kill()
		d.is(m.StateFailed, 3)
		d.fails(d.do(listWindows), m.NotSent, m.CodeDriverUnavailable)
		time.Sleep(strictPolicy.CoolDown)
		d.ok(d.do(listWindows))

		suspect := slices.DeleteFunc(d.states(), func(s m.State) bool { return s != m.StateSuspect })
		if decisions.Load() != 3 || len(suspect) != 3 {
			d.Errorf("%d decisions and %d suspect states, want 3 of each", decisions.Load(), len(suspect))
		}
	})
}

func TestStrategyDecidesRestartDelayAndGiveUpForAnAgent(t *testing.T) {
	var decisions atomic.Int32
	onDesk(t, func(s *deskSetup) {
		s.Restart, s.Trace = strictPolicy, countDecisions("pool", &decisions)
		s.agent.Fault = func(e sim.AgentEvent) sim.AgentFault {
			if e.Method == "session/prompt" {
				return sim.AgentCrash
			}
			return ""
		}
	}, func(d *desk) {
		for i, want := range []struct {
			code m.ChatCode
			wait time.Duration
		}{{m.ChatAgentExited, 0}, {m.ChatAgentExited, 0}, {m.ChatAgentExited, strictPolicy.InitialDelay}, {m.ChatUnavailable, 0}} {
			began := time.Now()
			_, err := d.chat(d.Context())
			if took := time.Since(began); !errors.Is(err, want.code) || took != want.wait {
				d.Errorf("turn %d took %v and gave %v, want %+v", i, took, err, want)
			}
			synctest.Wait()
		}
		if decisions.Load() != 3 {
			d.Errorf("%d decisions, want 3", decisions.Load())
		}
	})
}

func TestStandbyThatFailsIsReplaced(t *testing.T) {
	for _, failures := range []int{1, 20} {
		onDesk(t, func(s *deskSetup) { s.WarmStandby = true }, func(d *desk) {
			d.ok(d.do(listWindows))
			d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.Initialize, Times: failures})
			time.Sleep(time.Minute)
			d.is(m.StateReady, 1)
			if live := d.driver.Live(); live != 2 {
				d.Errorf("after %d failures %d drivers run, want one and its standby", failures, live)
			}
		})
	}
}

func TestRestartForgetsTheScreenAndKeepsOptionsAndPause(t *testing.T) {
	for _, victim := range []string{"bridge", "session"} {
		var armed atomic.Bool
		onDesk(t, func(s *deskSetup) {
			s.Trace = func(actor, _ string) {
				if actor == victim && armed.Swap(false) {
					panic("injected")
				}
			}
		}, func(d *desk) {
			restart := func() {
				synctest.Wait()
				armed.Store(true)
				if _, err := d.session.Info(d.Context()); !errors.Is(err, m.CodeInternalError) {
					d.Errorf("the message that made %s panic gave %v", victim, err)
				}
			}
			d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{Bypass: true}))
			d.ok(d.do(captureForm))
			restart()
			d.is(m.StateIdle, 1)
			if res := d.do(clickName); res.Outcome != m.NotSent {
				d.Errorf("after %s restarted, a click gave %s", victim, res.Text())
			}
			d.ok(d.do(captureForm))
			d.ok(d.do(clickName))
			d.is(m.StateReady, 2)

			d.must(d.session.Pause(d.Context()))
			restart()
			d.fails(d.do(captureForm), m.NotSent, m.CodeHumanHasControl)
		})
	}
}
