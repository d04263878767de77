package actors_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestWedgedStartNamesItsPhase(t *testing.T) {
	for step, phase := range map[sim.Step]string{
		sim.Manifest: driverclient.PhaseManifest, sim.Initialize: driverclient.PhaseInitialize, sim.ListTools: driverclient.PhaseDiscovery,
	} {
		t.Run(phase, func(t *testing.T) {
			onDesk(t, ungated, func(d *desk) {
				d.driver.Inject(sim.Fault{Kind: sim.Hang, Step: step, Times: sim.Forever})
				began := time.Now()
				res := d.fails(d.do(listWindows), m.NotSent, m.CodeDriverUnavailable)
				start, ok := errors.AsType[*driverclient.StartError](res.Err())
				if !ok || start.Phase != phase || !strings.Contains(res.Message, phase) || time.Since(began) > 31*time.Second {
					d.Errorf("after %v: %s", time.Since(began), res.Message)
				}
				d.driver.Heal()
				d.ok(d.do(listWindows))
			})
		})
	}
}

func TestDriverThatWedgesInSetupFailsTheStart(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.driver.Inject(sim.Fault{Kind: sim.Hang, Tool: "start_session"})
		d.fails(d.do(listWindows), m.NotSent, m.CodeDriverUnavailable)
		d.ok(d.do(listWindows))
	})
}

func TestCrashLoopEndsInFailedUntilTheCoolDown(t *testing.T) {
	for _, step := range []sim.Step{sim.Launch, sim.BeforeRead} {
		onDesk(t, ungated, func(d *desk) {
			fault := sim.Fault{Kind: sim.Crash, Step: step, Times: sim.Forever}
			if step == sim.BeforeRead { // It starts, is set up, and only then dies.
				fault.Tool = "set_agent_cursor_enabled"
				d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{AgentCursor: new(false)}))
			}
			d.driver.Inject(fault)
			d.do(listWindows)
			for d.info().State != m.StateFailed {
				time.Sleep(100 * time.Millisecond)
			}
			if reason := d.info().Reason; !strings.Contains(reason, "exit") {
				d.Errorf("the reason lacks the exit status: %s", reason)
			}
			crashes := slices.DeleteFunc(d.driver.Log(), func(e sim.Event) bool { return e.Kind != sim.Faulted })
			if len(crashes) != 11 {
				d.Errorf("%d crashes, want the first and 10 restarts", len(crashes))
			}

			d.driver.Heal()
			d.fails(d.do(listWindows), m.NotSent, m.CodeDriverUnavailable)
			time.Sleep(5 * time.Second)
			d.ok(d.do(listWindows))
		})
	}
}

func TestSpacedDeathsNeverSpendTheBudget(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		for range 40 {
			d.ok(d.do(listWindows))
			d.kill()
			time.Sleep(4 * time.Second)
		}
		d.is(m.StateReady, 41)
	})
}

func TestMissingDriverFailsAtOnceWithTheRemedy(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "cua-driver")
	onDesk(t, func(s *deskSetup) { s.Driver.Command = []string{missing} }, func(d *desk) {
		res := d.fails(d.do(listWindows), m.NotSent, m.CodeDriverUnavailable)
		if !errors.Is(res.Err(), driverclient.ErrPermanent) || !strings.Contains(res.Message, driverclient.PhaseBinary) {
			d.Error(res.Message)
		}
		if got, want := d.states(), []m.State{m.StateStarting, m.StateFailed}; !slices.Equal(got, want) {
			d.Errorf("states %v, want %v", got, want)
		}
	})
}

func TestCallerMayLeaveDuringAStart(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		held := d.driver.Inject(sim.Fault{Kind: sim.Hang, Step: sim.Initialize})
		ctx, cancel := context.WithCancel(d.Context())
		done := d.start(ctx, d.session, listWindows)
		cancel()
		d.fails(<-done, m.NotSent, m.CodeCancelled)
		held.Release()
		d.is(m.StateReady, 1)
		d.asked("list_windows", 0)
	})
}

func TestCapabilitiesAreReadAfreshInEachGeneration(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.sim.PageSize = 4 }, func(d *desk) {
		catalog := func() *driverclient.Catalog {
			c, err := d.session.Capabilities(d.Context())
			d.must(err)
			return c
		}
		if c := catalog(); !c.Has("zoom") || c.Accepts("click", "element_index") || c.CapabilityVersion() == "" || c.Schema("click") == nil {
			d.Errorf("the paged catalog is wrong: %v", c.Tools())
		}

		d.driver.Inject(sim.Fault{Kind: sim.SchemaChange})
		d.kill()
		if !catalog().Accepts("click", "element_index") {
			d.Error("the old schema outlived its driver")
		}
		d.ok(d.do(captureForm))
		d.ok(d.do(clickName))

		d.driver.Inject(sim.Fault{Kind: sim.FailedDiscovery})
		d.kill()
		if c := catalog(); c.Has("click") || c.Accepts("click", "pid") {
			d.Error("a failed discovery left a capability true")
		}
	})
}

func TestADriverThatListedNoToolsIsReplacedOnceThatMatters(t *testing.T) {
	const foreground = `{"action":"click","element":0,"delivery_mode":"foreground"}`
	onDesk(t, ungated, func(d *desk) {
		d.driver.Inject(sim.Fault{Kind: sim.FailedDiscovery})
		d.ok(d.do(captureForm))
		d.ok(d.do(clickName))
		d.is(m.StateReady, 1)

		if res := d.fails(d.do(foreground), m.NotSent, m.CodeForegroundUnsupported); !strings.Contains(res.Message, "did not list its tools") {
			d.Errorf("the cause is not named: %s", res.Message)
		}
		d.ok(d.do(captureForm))
		d.ok(d.do(foreground))
		d.is(m.StateReady, 2)
		d.landed(2)
	})
}
