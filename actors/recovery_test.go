package actors_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestInputIsWrittenAtMostOnce(t *testing.T) {
	for name, c := range map[string]struct {
		fault      sim.Fault
		code       m.Code
		landed     int
		generation uint64
	}{
		"crash before the effect": {sim.Fault{Kind: sim.Crash, Step: sim.BeforeEffect}, m.CodeTransportOutcomeUnknown, 0, 2},
		"crash after the effect":  {sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect}, m.CodeTransportOutcomeUnknown, 1, 2},
		"half a frame":            {sim.Fault{Kind: sim.HalfFrame}, m.CodeTransportOutcomeUnknown, 1, 2},
		"stdout closed":           {sim.Fault{Kind: sim.CloseStdout, Step: sim.AfterEffect}, m.CodeTransportOutcomeUnknown, 1, 2},
		"hang before the effect":  {sim.Fault{Kind: sim.Hang, Step: sim.BeforeEffect}, m.CodeTimeoutOutcomeUnknown, 0, 2},
		"hang in mid-reply":       {sim.Fault{Kind: sim.Hang, Step: sim.MidReply}, m.CodeTimeoutOutcomeUnknown, 1, 2},
		"wrong id":                {sim.Fault{Kind: sim.WrongID, Step: sim.AfterEffect}, m.CodeTimeoutOutcomeUnknown, 1, 2},
		"congestion":              {sim.Fault{Kind: sim.Congestion, Step: sim.AfterEffect}, m.CodeTransportOutcomeUnknown, 1, 1},
		"unexplained error":       {sim.Fault{Kind: sim.UnexplainedError, Step: sim.AfterEffect}, m.CodeDriverError, 1, 1},
		"asked to send again":     {sim.Fault{Kind: sim.InputRequired, Step: sim.AfterEffect}, m.CodeDriverError, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			onDesk(t, ungated, func(d *desk) {
				d.ok(d.do(captureForm))
				c.fault.Tool = "click"
				d.driver.Inject(c.fault)

				res := d.fails(d.do(clickName), m.Unknown, c.code)
				if res.NextStep != m.NextFreshState || res.Verdict.Decision != m.VerdictVerify {
					d.Errorf("an unknown outcome should ask for a look: %s", res.Text())
				}
				d.fails(d.do(clickName), m.NotSent, m.CodeFreshStateRequired)
				d.ok(d.do(captureForm))
				d.asked("click", 1)
				d.landed(c.landed)
				d.is(m.StateReady, c.generation)
				d.ok(d.do(clickName))
			})
		})
	}
}

func TestDriverThatDoesNotAnswerIsReplaced(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.Hang, Tool: "click"})
		began := time.Now()
		d.fails(d.do(clickName), m.Unknown, m.CodeTimeoutOutcomeUnknown)
		if took := time.Since(began); took != 30*time.Second {
			d.Errorf("the call took %v of virtual time, want the call timeout", took)
		}
		// No further call is needed for the recreation.
		want := []m.State{m.StateStarting, m.StateReady, m.StateSuspect, m.StateStarting, m.StateReady}
		if got := d.states(); !slices.Equal(got, want) {
			d.Errorf("states %v, want %v", got, want)
		}
	})
}

func TestInputGoesOnlyToWhatThisGenerationObserved(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.kill()
		for _, action := range []string{clickName, `{"action":"click","coordinate":[90,40]}`, `{"action":"type","text":"x"}`} {
			d.fails(d.do(action), m.NotSent, m.CodeNoTarget)
		}
		d.fails(d.raw("click", `{"element_token":"s00000001:0"}`), m.NotSent, m.CodeNoTarget)
		d.asked("click", 0)
		d.is(m.StateReady, 2)
		if events := d.seen(m.EventGeneration); len(events) != 2 || events[1].Generation != 2 {
			d.Errorf("generation events: %+v", events)
		}
	})
}

func TestCaptureWaitsForTheInputThatMayStillLand(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		held := d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
		ctx, cancel := context.WithCancel(d.Context())
		click := d.start(ctx, d.session, clickName)
		cancel()
		if res := d.fails(<-click, m.Unknown, m.CodeCancelled); !errors.Is(res.Err(), context.Canceled) {
			d.Errorf("the error should match the context's: %v", res.Err())
		}

		capture := d.start(d.Context(), d.session, captureForm)
		d.waiting(capture)
		held.Release()
		if res := d.ok(<-capture); len(res.Elements) != 5 {
			d.Errorf("the capture got another call's reply: %s", res.Text())
		}
		d.landed(1)
		d.is(m.StateReady, 1)
	})
}

func TestAbandonedCallThatNeverAnswersCostsItsDriver(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
		ctx, cancel := context.WithTimeout(d.Context(), time.Second)
		defer cancel()
		d.fails(<-d.start(ctx, d.session, clickName), m.Unknown, m.CodeTimeoutOutcomeUnknown)
		d.ok(d.do(captureForm))
		d.driver.Heal()
		d.landed(0)
		d.is(m.StateReady, 2)
	})
}

func TestPrivateDaemonDiesBeforeTheNextCapture(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.LateEffect}, {Kind: sim.Congestion, Step: sim.BeforeEffect}} {
		onDesk(t, func(s *deskSetup) { s.Policy.Bypass = true }, func(d *desk) {
			d.ok(d.do(captureForm))
			fault.Tool = "click"
			d.driver.Inject(fault)
			if res := d.do(clickName); res.Outcome != m.Unknown || res.MayStillLand {
				d.Fatalf("%s: %+v", fault.Kind, res)
			}
			d.ok(d.do(captureForm))
			d.driver.Heal()
			d.landed(0)
			d.is(m.StateReady, 2)
		})
	}
}

func TestInputThatCannotBeStoppedSaysSo(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "click"})
		if res := d.do(clickName); !res.MayStillLand || !strings.Contains(res.Message, "may still land") {
			d.Errorf("a daemon that is not ours had the input: %+v", res)
		}
	})
}

func TestDeadPrivateDaemonIsReplaced(t *testing.T) {
	onDesk(t, func(s *deskSetup) { s.Policy.Bypass = true }, func(d *desk) {
		d.ok(d.do(listWindows))
		d.driver.KillDaemons()
		synctest.Wait()
		d.ok(d.do(listWindows))
		d.is(m.StateReady, 2)
	})
}

func TestDeafDriverMeansNotSent(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.must(d.driver.Inject(sim.Fault{Kind: sim.DeafStdin}).Wait(d.Context()))
		d.fails(d.do(clickName), m.NotSent, m.CodeDriverUnavailable)
		d.is(m.StateReady, 2)
		d.landed(0)
	})
}

func TestReadIsReplayedOnce(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.BeforeEffect, Tool: "list_windows"})
		d.ok(d.do(listWindows))
		d.asked("list_windows", 2)

		d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.BeforeEffect, Tool: "list_windows", Times: 2})
		d.fails(d.do(listWindows), m.Unknown, m.CodeTransportOutcomeUnknown)
		d.asked("list_windows", 4)
	})
}

func TestOnlyTheFixedListIsReplayed(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{AgentCursor: new(false)}))
		d.ok(d.do(listWindows))
		d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.BeforeEffect, Tool: "set_config"})
		d.fails(d.raw("set_config", `{"max_image_dimension":800}`), m.Unknown, m.CodeTransportOutcomeUnknown)
		d.asked("set_config", 1)
		d.asked("set_agent_cursor_enabled", 2) // The new generation was set up afresh.
	})
}

func TestHealthyDriverIsNeverRestarted(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.is(m.StateIdle, 0)
		d.ok(d.do(`{"action":"wait"}`))
		d.is(m.StateIdle, 0)
		d.ok(d.do(captureForm))
		for _, kind := range []sim.FaultKind{sim.Noise, sim.RepeatedID} {
			d.driver.Inject(sim.Fault{Kind: kind, Tool: "click"})
			d.ok(d.do(clickName))
		}
		d.fails(d.raw("get_window_state", `{"bogus":1}`), m.Refused, "invalid_arguments")
		d.is(m.StateReady, 1)
		if d.info().NoiseLines == 0 {
			d.Error("the noise was not counted")
		}
	})
}

func TestOversizedFrameFailsClearly(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.Oversized, Tool: "click"})
		res := d.fails(d.do(clickName), m.Unknown, m.CodeTransportOutcomeUnknown)
		if !errors.Is(res.Err(), driverclient.ErrBroken) || !strings.Contains(res.Message, "limit of") {
			d.Errorf("the limit is not named: %s", res.Message)
		}
		d.ok(d.do(captureForm))
	})
}

func TestIdleDriverStopsAndReturnsOnDemand(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		for range 3 {
			d.ok(d.do(captureForm))
			time.Sleep(9 * time.Minute)
		}
		d.is(m.StateReady, 1)
		time.Sleep(time.Minute)
		d.is(m.StateIdle, 1)
		d.asked("end_session", 1)
		if d.driver.Live() != 0 {
			d.Error("the idle driver still runs")
		}
		d.ok(d.do(captureForm))
		d.is(m.StateReady, 2)
	})
}

func TestDriverIsRebuiltWhenDisplayOrModeChanges(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		generation := uint64(1)
		for _, c := range []struct {
			options deskhand.SessionOptions
			rebuilt bool
		}{
			{deskhand.SessionOptions{Run: "cron"}, false},
			{deskhand.SessionOptions{Env: []string{"DISPLAY=:7"}}, true},
			{deskhand.SessionOptions{Env: []string{"DISPLAY=:7"}}, false},
			{deskhand.SessionOptions{Env: []string{"DISPLAY=:7"}, Bypass: true}, true},
			{deskhand.SessionOptions{AgentCursor: new(true), DriverSettings: map[string]string{"capture_mode": "ax"}}, true},
		} {
			d.ok(d.do(captureForm))
			d.must(d.session.Configure(d.Context(), c.options))
			if res := d.do(clickName); res.OK == c.rebuilt {
				d.Fatalf("after %+v: %s", c.options, res.Text())
			}
			if c.rebuilt {
				generation++
			}
			d.ok(d.do(listWindows))
			d.is(m.StateReady, generation)
		}
		log := d.driver.Log()
		for _, want := range []string{"DISPLAY=:7", "--dangerously-bypass-approvals", `"enabled":true`, `"key":"capture_mode"`, `"value":"ax"`} {
			if !slices.ContainsFunc(log, func(e sim.Event) bool {
				return slices.Contains(e.Env, want) || slices.Contains(e.Argv, want) || strings.Contains(string(e.Args), want)
			}) {
				d.Errorf("no driver was given %s", want)
			}
		}
	})
}

func TestWarmStandbyTakesOverWithoutAStart(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.WarmStandby = true }, func(d *desk) {
		d.ok(d.do(captureForm))
		time.Sleep(time.Second)
		d.driver.Inject(sim.Fault{Kind: sim.Hang, Step: sim.Initialize, Times: sim.Forever})
		d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
		d.fails(d.do(clickName), m.Unknown, m.CodeTransportOutcomeUnknown)
		began := time.Now()
		d.ok(d.do(captureForm))
		if took := time.Since(began); took != 0 {
			d.Errorf("the takeover took %v", took)
		}
		d.is(m.StateReady, 2)

		d.driver.Heal()
		time.Sleep(time.Second)
		synctest.Wait()
		if live := d.driver.Live(); live != 2 {
			d.Errorf("%d drivers run, want one and its standby", live)
		}
		d.kill()
		d.ok(d.do(captureForm))
	})
}

func TestRequestThatCannotBeFramedCostsNoDriver(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(listWindows))
		const depth = 9999 // Valid by itself, and too deep once it is inside a frame.
		d.fails(d.raw("list_windows", `{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`), m.NotSent, m.CodeInvalidAction)
		d.is(m.StateReady, 1)
	})
}
