package actors_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// visitEveryActor runs calls that between them pass through each desktop actor.
func visitEveryActor(d *desk) {
	d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "list_windows"})
	d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "set_value"})
	clicks := 0
	for _, action := range []string{captureForm, foregroundClick, `{"action":"set_value","element":0,"value":"x"}`, captureForm} {
		res := d.do(action)
		if res.Outcome == "" {
			d.Errorf("%s got no outcome", action)
		}
		if res.Action == m.Click && (res.Outcome == m.Delivered || res.Outcome == m.Unknown) {
			clicks++
		}
	}
	if sent := len(d.driver.Requests("click")); sent > clicks {
		d.Errorf("the driver got %d clicks, and the caller was told of %d", sent, clicks)
	}
}

// Each step that the calls cause is made to panic in turn: before a handler, in
// the middle of one, and in a worker.
func TestPanicInAnyActorCostsNoCallerAnAnswer(t *testing.T) {
	var actors sync.Map
	for nth := int32(1); ; nth++ {
		var seen atomic.Int32
		var struck atomic.Value
		onDesk(t, func(s *deskSetup) {
			s.Approver = answering(m.Decision{Answer: m.AnswerOnce}, new(atomic.Int32))
			s.Trace = func(actor, message string) {
				if seen.Add(1) == nth {
					actors.Store(actor, true)
					struck.Store(actor + " " + message)
					panic("typed text")
				}
			}
		}, func(d *desk) {
			began := time.Now()
			visitEveryActor(d)
			synctest.Wait()
			seen.Add(1 << 20)
			d.driver.Heal()
			d.ok(d.do(captureForm))
			d.ok(d.do(foregroundClick))
			if took := time.Since(began); took > time.Second {
				d.Errorf("a panic in %v held callers up for %v", struck.Load(), took)
			}
			synctest.Wait()
			d.mu.Lock()
			defer d.mu.Unlock()
			if log := d.log.String(); strings.Contains(log, "typed text") || struck.Load() != nil && !strings.Contains(log, "panic") {
				d.Errorf("the log should tell of the panic, and not quote it: %s", log)
			}
		})
		if struck.Load() == nil || t.Failed() {
			break
		}
	}
	for _, actor := range []string{"root", "approval", "seat", "bridge", "session", "lifecycle", "backoff", "worker"} {
		if _, ok := actors.Load(actor); !ok {
			t.Errorf("%s never panicked", actor)
		}
	}
}

func TestPanicAfterARefusalStillSaysRefused(t *testing.T) {
	var armed atomic.Bool
	onDesk(t, func(s *deskSetup) {
		ungated(s)
		s.Trace = func(actor, step string) {
			if actor == "worker" && step == "finish" && armed.Swap(false) {
				panic("injected")
			}
		}
	}, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.EndedSession, Tool: "click"})
		armed.Store(true)
		d.fails(d.do(clickName), m.Refused, m.CodeInternalError)
		d.landed(0)
	})
}

func TestActorThatKeepsPanickingIsSlowedAndNotLost(t *testing.T) {
	const ms = time.Millisecond
	for _, victim := range []string{"bridge", "session", "approval", "root"} {
		var broken atomic.Bool
		var panics []time.Time
		onDesk(t, func(s *deskSetup) {
			ungated(s)
			s.Restart = supervisor.Policy{MaxRestarts: 4, InitialDelay: 100 * ms, MaxDelay: 300 * ms, CoolDown: time.Second}
			s.Trace = func(actor, message string) {
				if actor == victim && broken.Load() && !strings.HasPrefix(message, "*actor.") {
					panics = append(panics, time.Now())
					panic("again")
				}
			}
		}, func(d *desk) {
			broken.Store(true)
			for range 6 {
				d.Sessions(d.Context())
				d.Approvals(d.Context())
			}
			synctest.Wait()
			broken.Store(false)
			var waits []time.Duration
			for i := 1; i < min(len(panics), 6); i++ {
				waits = append(waits, panics[i].Sub(panics[i-1]))
			}
			if want := []time.Duration{0, 100 * ms, 200 * ms, 300 * ms, time.Second}; !slices.Equal(waits, want) {
				d.Errorf("%s waited %v between its panics, want %v", victim, waits, want)
			}
			d.ok(d.do(captureForm))
			d.ok(d.do(foregroundClick))
		})
	}
}

func TestCallersDeadlineHoldsWhileItsSessionIsSuspended(t *testing.T) {
	onDesk(t, func(s *deskSetup) {
		s.Restart.InitialDelay, s.Restart.MaxDelay = time.Minute, time.Minute
		s.Trace = func(actor, message string) {
			if actor == "session" && message == "actors.describeSession" {
				panic("again")
			}
		}
	}, func(d *desk) {
		d.ok(d.do(listWindows))
		for range 2 { // The first restart comes at once, and the second after a minute.
			d.session.Info(d.Context())
			synctest.Wait()
		}
		d.fails(d.doWithin(deadline, listWindows), m.NotSent, m.CodeCancelled)
		d.ok(d.do(listWindows))
	})
}
