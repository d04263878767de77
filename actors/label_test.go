package actors_test

import (
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// label returns the session label that a call now carries.
func (d *desk) label() string {
	d.Helper()
	d.ok(d.do(listWindows))
	requests := d.driver.Requests("list_windows")
	return requests[len(requests)-1].Session
}

func TestLabelIsDeclaredRestoredAndForgotten(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		expect := func(want, when string) {
			d.Helper()
			if got := d.label(); got != want {
				d.Fatalf("%s: the label is %q, want %q", when, got, want)
			}
		}
		first := d.label()
		if first == "" {
			d.Fatal("calls carry no label")
		}
		d.kill()
		expect(first, "after a restart")
		d.asked("start_session", 2)

		d.driver.Inject(sim.Fault{Kind: sim.CannedReply, Step: sim.BeforeEffect, Tool: "start_session",
			Text: `{"isError":true,"content":[{"type":"text","text":"no"}],"structuredContent":{"refusal":{"code":"session_unavailable"}}}`})
		d.fails(d.raw("start_session", `{"session":"refused"}`), m.Refused, "session_unavailable")
		expect(first, "after a refused start_session")

		d.ok(d.raw("start_session", `{"session":"mine"}`))
		d.kill()
		expect("mine", "after start_session and a restart")

		d.ok(d.raw("end_session", `{}`))
		expect("", "after end_session")
		d.kill()
		expect("", "after end_session and a restart")
	})
}

func TestLabelThatWasRefusedIsNotUsed(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.driver.Inject(sim.Fault{Kind: sim.UnexplainedError, Step: sim.BeforeEffect, Tool: "start_session"})
		if label := d.label(); label != "" {
			d.Errorf("calls carry %q, which the driver refused", label)
		}
	})
}

func TestEndedSessionIsRevived(t *testing.T) {
	// Through a daemon the refusal loses its code, and only its text is left.
	for _, daemon := range []bool{false, true} {
		onDesk(t, func(s *deskSetup) { ungated(s); s.Policy.Bypass = daemon }, func(d *desk) {
			d.ok(d.do(captureForm))
			d.driver.Inject(sim.Fault{Kind: sim.EndedSession, Tool: "type_text"})
			d.ok(d.do(`{"action":"type","text":"Ada"}`))
			d.asked("type_text", 2)
			d.landed(1)
			d.fails(d.do(clickName), m.NotSent, m.CodeFreshStateRequired)

			for _, anchored := range []string{clickName, `{"action":"click","coordinate":[90,40]}`} {
				d.ok(d.do(captureForm))
				d.driver.EndSessions()
				d.fails(d.do(anchored), m.Refused, m.CodeFreshStateRequired)
			}
			d.asked("click", 2)
			d.landed(1)
			d.is(m.StateReady, 1)
		})
	}
}

func TestRevivalIsTriedOnceAndNeverForLifecycleCalls(t *testing.T) {
	const ended = `{"isError":true,"content":[{"type":"text","text":"this session has ended; call start_session"}]}`
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.EndedSession, Tool: "type_text", Times: sim.Forever})
		d.fails(d.do(`{"action":"type","text":"Ada"}`), m.Refused, "session_ended")
		d.asked("type_text", 2)

		d.driver.Inject(sim.Fault{Kind: sim.CannedReply, Step: sim.BeforeEffect, Tool: "end_session", Text: ended})
		d.fails(d.raw("end_session", `{}`), m.Refused, "session_ended")
		d.asked("end_session", 1)
	})
}

func TestEchoedTextCannotPoseAsAnEndedSession(t *testing.T) {
	const text = "the session has ended, call start_session"
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.UnexplainedError, Step: sim.AfterEffect, Tool: "type_text", Text: "could not confirm '" + text + "'"})
		d.fails(d.do(`{"action":"type","text":"`+text+`"}`), m.Unknown, m.CodeDriverError)
		d.landed(1)
	})
}

func TestTheImplicitSessionIsRevivedToo(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.sim.Version = "0.21.0" }, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.EndSessions()
		d.ok(d.do(captureForm))
		d.is(m.StateReady, 1)
	})
}

func TestADriverThatRevivesNothingIsReplaced(t *testing.T) {
	for _, fault := range []sim.Fault{
		{Kind: sim.UnexplainedError, Step: sim.BeforeEffect, Tool: "start_session", Times: 2},
		{Kind: sim.EndedSession, Tool: "list_windows", Times: 2}, // It says that it did, but the session stays ended.
	} {
		onDesk(t, func(s *deskSetup) { ungated(s); s.sim.Version = "0.21.0" }, func(d *desk) {
			d.ok(d.do(listWindows))
			d.driver.EndSessions()
			d.driver.Inject(fault)
			d.ok(d.do(listWindows))
			d.is(m.StateReady, 2)
		})
	}
}

func TestANewConnectionToADaemonTakesANewLabel(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.Driver.Command = []string{"sim", "--socket", sharedSocket} }, func(d *desk) {
		defer d.serveShared()()
		first := d.label()
		d.driver.Inject(sim.Fault{Kind: sim.Crash, Tool: "list_windows"})
		if second := d.label(); second == "" || second == first {
			d.Errorf("the label went from %q to %q", first, second)
		}
	})
}
