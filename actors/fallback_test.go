package actors_test

import (
	"context"
	"slices"
	"testing"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func (d *desk) cliCalls() int {
	return len(slices.DeleteFunc(d.driver.Log(), func(e sim.Event) bool { return e.Kind != sim.Started || !slices.Contains(e.Argv, "call") }))
}

func TestCongestedReadGoesByCLIAndInputNever(t *testing.T) {
	for _, text := range sim.CongestionTexts() {
		onDesk(t, ungated, func(d *desk) {
			d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "get_window_state", Text: text})
			if res := d.ok(d.do(captureForm)); res.Image == nil || len(res.Elements) != 5 {
				d.Errorf("%s: the capture by CLI is incomplete: %s", text, res.Text())
			}
			d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "click", Text: text})
			d.fails(d.do(clickName), m.Unknown, m.CodeTransportOutcomeUnknown)
			if calls := d.cliCalls(); calls != 1 {
				d.Errorf("%s: %d CLI calls, want the read alone", text, calls)
			}
			d.is(m.StateReady, 1)
		})
	}
}

func TestCLIAttempts(t *testing.T) {
	for name, c := range map[string]struct {
		fault sim.Fault
		code  m.Code
		calls int
		took  time.Duration
	}{
		"noise before the JSON": {sim.Fault{Kind: sim.Noise}, "", 1, 0},
		"third time lucky":      {sim.Fault{Kind: sim.Garbage, Times: 2}, "", 3, 1500 * time.Millisecond},
		"never":                 {sim.Fault{Kind: sim.Garbage, Times: sim.Forever}, m.CodeDriverUnavailable, 4, 3500 * time.Millisecond},
		"no daemon":             {sim.Fault{Kind: sim.NoDaemon, Times: sim.Forever}, m.CodeDriverUnavailable, 1, 0},
		"an error at exit 0":    {sim.Fault{Kind: sim.ErrorAtExitZero}, m.CodeDriverError, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onDesk(t, ungated, func(d *desk) {
				d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "list_windows"})
				c.fault.Step = sim.CLICall
				d.driver.Inject(c.fault)
				began := time.Now()
				res := d.do(listWindows)
				if took := time.Since(began); res.Code != c.code || d.cliCalls() != c.calls || took != c.took {
					d.Errorf("%d calls in %v: %s", d.cliCalls(), took, res.Text())
				}
				d.ok(d.do(listWindows))
			})
		})
	}
}

func TestCLIFallbackCanBeCancelled(t *testing.T) {
	for _, kind := range []sim.FaultKind{sim.Garbage, sim.Hang} {
		onDesk(t, ungated, func(d *desk) {
			d.driver.Inject(sim.Fault{Kind: sim.Congestion, Tool: "list_windows"})
			d.driver.Inject(sim.Fault{Kind: kind, Step: sim.CLICall, Times: sim.Forever})
			ctx, cancel := context.WithCancel(d.Context())
			done := d.start(ctx, d.session, listWindows)
			cancel()
			d.fails(<-done, m.NotSent, m.CodeCancelled)
			time.Sleep(10 * time.Second)
			if calls, live := d.cliCalls(), d.driver.Live(); calls != 1 || live != 1 {
				d.Errorf("after the cancel: %d CLI calls, %d processes", calls, live)
			}
		})
	}
}
