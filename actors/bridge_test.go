package actors_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const foregroundClick = `{"action":"click","element":0,"delivery_mode":"foreground"}`

func TestQueueIsOrderedAndBounded(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.MaxQueue = 3 }, func(d *desk) {
		typing := func(text string) string { return `{"action":"type","text":"` + text + `"}` }
		d.ok(d.do(captureForm))
		held := d.driver.Inject(sim.Fault{Kind: sim.LateReply, Tool: "type_text"})
		ctx, cancel := context.WithCancel(d.Context())
		a, b := d.start(d.Context(), d.session, typing("a")), d.start(d.Context(), d.session, typing("b"))
		withdrawn, c := d.start(ctx, d.session, typing("never")), d.start(d.Context(), d.session, typing("c"))
		d.fails(d.do(typing("never")), m.NotSent, m.CodeOverloaded)
		cancel()
		d.fails(<-withdrawn, m.NotSent, m.CodeCancelled)
		last := d.start(d.Context(), d.session, typing("d"))
		if queued := d.info().Queued; queued != 3 {
			d.Errorf("%d calls are queued, want 3", queued)
		}

		held.Release()
		for _, done := range []<-chan m.Result{a, b, c, last} {
			d.ok(<-done)
		}
		if got := d.driver.Windows()[0].Fields[0].Value; got != "abcd" {
			d.Errorf("the field holds %q", got)
		}
	})
}

func TestQueuedCallGivesUpAfterTheQueueTimeout(t *testing.T) {
	onDesk(t, func(s *deskSetup) { s.QueueTimeout = time.Second }, func(d *desk) {
		slow := d.start(d.Context(), d.session, `{"action":"wait","seconds":5}`)
		d.fails(d.do(listWindows), m.NotSent, m.CodeOverloaded)
		d.ok(<-slow)
		d.asked("list_windows", 0)
	})
}

func TestNothingIsLeftBehindByACloseInMidCall(t *testing.T) {
	for _, closeIt := range []func(*desk) error{func(d *desk) error { return d.session.Close() }, func(d *desk) error { return d.Close() }} {
		onDesk(t, func(s *deskSetup) { s.Policy.Bypass, s.WarmStandby = true, true }, func(d *desk) {
			d.ok(d.do(captureForm))
			time.Sleep(time.Second)
			d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
			d.driver.Inject(sim.Fault{Kind: sim.IgnoreShutdown, Times: sim.Forever})
			written, queued := d.start(d.Context(), d.session, foregroundClick), d.start(d.Context(), d.session, clickName)

			d.must(closeIt(d))
			if live := d.driver.Live(); live != 0 {
				d.Errorf("Close returned with %d processes running", live)
			}
			d.fails(<-written, m.Unknown, m.CodeClosed)
			d.fails(<-queued, m.NotSent, m.CodeClosed)
			d.fails(d.do(listWindows), m.NotSent, m.CodeClosed)
			d.must(closeIt(d))
			d.driver.Heal()
			d.landed(0)
			if !slices.ContainsFunc(d.seen(m.EventAction), func(e m.Event) bool { return e.Outcome == m.Unknown }) {
				d.Error("subscribers were not told of the unknown outcome")
			}
			if states := d.states(); states[len(states)-1] != m.StateClosed || d.info().State != m.StateClosed {
				d.Errorf("states: %v", states)
			}
		})
	}
}

func TestSessionsAreFoundByID(t *testing.T) {
	onDesk(t, func(s *deskSetup) { s.MaxSessions = 2 }, func(d *desk) {
		d.ok(d.do(captureForm))
		if _, err := d.Session("a\x1b[2J"); !errors.Is(err, m.CodeInvalidAction) {
			d.Errorf("an id with an escape sequence: %v", err)
		}
		other := d.open("another")
		if _, err := d.Session("third"); !errors.Is(err, m.CodeOverloaded) {
			d.Errorf("beyond MaxSessions: %v", err)
		}
		if infos, _ := d.Sessions(d.Context()); len(infos) != 2 || infos[0].ID != "another" || infos[1].App != "Zenity" {
			d.Errorf("sessions: %+v", infos)
		}
		d.must(other.Close())
		if _, err := d.FindSession("another"); !errors.Is(err, deskhand.ErrNotFound) {
			d.Errorf("a closed session was found: %v", err)
		}
		d.open("third")
		d.must(d.Close())
		if _, err := d.Session("late"); !errors.Is(err, m.CodeClosed) {
			d.Errorf("after Close: %v", err)
		}
	})
}

func TestSeatKeepsForegroundInputApart(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		var sessions []*deskhand.Session
		for i, display := range []string{":1", ":1.0", ":1", ":2"} {
			d.session = d.open(fmt.Sprint(i))
			d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{Env: []string{"DISPLAY=" + display}}))
			d.ok(d.do(captureForm))
			sessions = append(sessions, d.session)
		}
		held := d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
		ctx, cancel := context.WithCancel(d.Context())
		holder, neighbour := d.start(ctx, sessions[0], foregroundClick), d.start(d.Context(), sessions[1], foregroundClick)
		d.ok(<-d.start(d.Context(), sessions[2], clickName))
		d.ok(<-d.start(d.Context(), sessions[3], foregroundClick))

		cancel() // Its input may still land, so it keeps the seat.
		d.fails(<-holder, m.Unknown, m.CodeCancelled)
		d.waiting(neighbour)
		held.Release()
		d.ok(<-neighbour)
		d.landed(4)
	})
}

func TestPauseHandsTheScreenToAPerson(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		held := d.driver.Inject(sim.Fault{Kind: sim.LateReply, Tool: "get_window_state"})
		spanning, queued := d.start(d.Context(), d.session, captureForm), d.start(d.Context(), d.session, clickName)
		paused := make(chan error, 1)
		go func() { paused <- d.session.Pause(d.Context()) }()

		if res := d.fails(<-spanning, m.NotSent, m.CodeHumanHasControl); res.Image != nil || res.Elements != nil {
			d.Error("a capture that spanned the takeover was returned")
		}
		d.fails(<-queued, m.NotSent, m.CodeHumanHasControl)
		if synctest.Wait(); len(paused) > 0 {
			d.Fatal("Pause returned while the driver was still at work")
		}
		held.Release()
		d.must(<-paused)
		d.fails(d.do(captureForm), m.NotSent, m.CodeHumanHasControl)
		d.fails(d.raw("list_windows", ""), m.NotSent, m.CodeHumanHasControl)

		d.must(d.session.Resume(d.Context()))
		d.fails(d.do(`{"action":"type","text":"x"}`), m.NotSent, m.CodeFreshStateRequired)
		d.ok(d.do(captureForm))
		d.ok(d.do(clickName))
	})
}

func TestScreenshotsShareOneBudget(t *testing.T) {
	var size int
	onDesk(t, ungated, func(d *desk) { size = cap(d.ok(d.do(captureForm)).Image.Base64) })
	onDesk(t, func(s *deskSetup) { s.CaptureBudget = size * 5 / 2 }, func(d *desk) {
		var sessions []*deskhand.Session
		for i := range 4 {
			d.session = d.open(fmt.Sprint(i))
			d.ok(d.do(captureForm))
			sessions = append(sessions, d.session)
		}
		var kept []bool
		for _, s := range sessions {
			kept = append(kept, s.LastScreenshot() != nil)
		}
		if want := []bool{false, false, true, true}; !slices.Equal(kept, want) {
			d.Errorf("kept %v, want %v", kept, want)
		}
	})
}
