package computer_test

import (
	"slices"
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestInputGoesThroughTheDriverThatChoseItsWindow(t *testing.T) {
	for _, commandLine := range []bool{false, true} {
		r := newRig(t, sim.DriverOptions{})
		r.Inject(sim.Fault{Kind: sim.Crash, Tool: "get_window_state"})
		if commandLine { // The next driver's answer is empty, so the command line finishes the capture.
			r.Inject(sim.Fault{Kind: sim.EmptyCapture, Tool: "get_window_state"})
		}
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"click","element":0}`)
		clicker := r.Effects()[0].Process
		if !slices.ContainsFunc(r.Requests("list_windows"), func(e sim.Event) bool { return e.Process == clicker }) {
			t.Errorf("process %d clicked in a window that only an earlier driver had listed", clicker)
		}
	}
}

func TestCaptureAfterDoesNotCarryTheTargetToANewDriver(t *testing.T) {
	r := onForm(t)
	r.Inject(sim.Fault{Kind: sim.Crash, Tool: "get_window_state"})
	res := r.do(`{"action":"click","element":0,"capture_after":true}`)
	if len(res.Elements) > 0 || !strings.Contains(strings.Join(res.Notes, " "), "restarted") {
		t.Error(res.Text())
	}
	r.fails(r.try(`{"action":"click","element":0}`), m.NotSent, m.CodeNoTarget)
	r.landed(1)
}
