package actors_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

const (
	deadline = 100 * time.Millisecond
	grace    = 50 * time.Millisecond // for a worker that is stuck
)

// within runs call under a deadline, and checks how long it took in virtual time.
func (d *desk) within(want time.Duration, call func(context.Context)) {
	d.Helper()
	ctx, cancel := context.WithTimeout(d.Context(), deadline)
	defer cancel()
	began := time.Now()
	call(ctx)
	if took := time.Since(began); took != want {
		d.Errorf("the call took %v, want %v", took, want)
	}
}

func (d *desk) doWithin(want time.Duration, action string) (res m.Result) {
	d.Helper()
	d.within(want, func(ctx context.Context) { res, _ = d.session.DoJSON(ctx, []byte(action)) })
	return res
}

func TestEveryCallEndsByItsDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		fault   sim.Fault
		action  string
		outcome m.Outcome
		code    m.Code
	}{
		"an input hangs": {sim.Fault{Kind: sim.Hang, Tool: "click"}, clickName, m.Unknown, m.CodeTimeoutOutcomeUnknown},
		"a read hangs":   {sim.Fault{Kind: sim.Hang, Tool: "list_windows"}, listWindows, m.Unknown, m.CodeTimeoutOutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			onDesk(t, ungated, func(d *desk) {
				d.ok(d.do(captureForm))
				d.driver.Inject(c.fault)
				d.fails(d.doWithin(deadline, c.action), c.outcome, c.code)
			})
		})
	}
	t.Run("the queue, a start and an approval", func(t *testing.T) {
		onDesk(t, func(s *deskSetup) { s.Policy.Queue = true }, func(d *desk) {
			held := d.driver.Inject(sim.Fault{Kind: sim.Hang, Step: sim.Initialize})
			d.fails(d.doWithin(deadline, captureForm), m.NotSent, m.CodeCancelled)
			held.Release()
			d.ok(d.do(captureForm))
			d.fails(d.doWithin(deadline, clickName), m.NotSent, m.CodeCancelled)
			d.start(d.Context(), d.session, clickName)
			d.fails(d.doWithin(deadline, listWindows), m.NotSent, m.CodeCancelled)
		})
	})
}

func TestDeadlineHoldsWhileSQLiteIsLocked(t *testing.T) {
	dir := t.TempDir()
	var durable *sqlitestore.Store
	onDesk(t, func(s *deskSetup) {
		ungated(s)
		var err error
		if durable, err = sqlitestore.Open(context.Background(), dir, sqlitestore.Options{}); err != nil {
			panic(err)
		}
		s.Store = durable
	}, func(d *desk) {
		d.Cleanup(func() { durable.Close() })
		d.ok(d.do(captureForm))
		other, err := sql.Open("sqlite", filepath.Join(dir, "state.db"))
		d.must(err)
		defer other.Close()
		conn, err := other.Conn(d.Context())
		d.must(err)
		defer conn.Close()
		exec := func(statement string) {
			_, err := conn.ExecContext(d.Context(), statement)
			d.must(err)
		}

		exec("BEGIN IMMEDIATE")
		d.fails(d.doWithin(deadline, keyedClick), m.NotSent, m.CodeCancelled)
		d.within(deadline, func(ctx context.Context) {
			if _, err := d.chat(ctx); !errors.Is(err, m.NotSent) || !errors.Is(err, m.ChatTimeout) {
				d.Errorf("the turn gave %v", err)
			}
		})
		d.ok(d.doWithin(0, captureForm))
		exec("ROLLBACK")
		d.ok(d.do(keyedClick))
		d.landed(1)
	})
}

// stuckStore heeds no context in one of its methods, like a disk that has stalled.
type stuckStore struct {
	store.Store
	method string
}

func (s stuckStore) stall(method string) {
	if s.method == method {
		time.Sleep(10 * time.Second)
	}
}

func (s stuckStore) Begin(ctx context.Context, intent store.Intent) (int64, *m.JournalEntry, error) {
	s.stall("Begin")
	return s.Store.Begin(ctx, intent)
}

func (s stuckStore) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	s.stall("Finish")
	return s.Store.Finish(ctx, id, outcome)
}

func TestStuckStoreCostsNeitherADeadlineNorTheTruth(t *testing.T) {
	for method, want := range map[string]m.Outcome{"Begin": m.NotSent, "Finish": m.Delivered} {
		onDesk(t, func(s *deskSetup) { ungated(s); s.Store = stuckStore{store.NewMemory(), method} }, func(d *desk) {
			d.ok(d.do(captureForm))
			if res := d.doWithin(deadline, keyedClick); res.Outcome != want {
				d.Errorf("stuck in %s: %s", method, res.Text())
			}
			time.Sleep(time.Minute)
			if entries, err := d.Journal(d.Context(), m.JournalFilter{}); err != nil || len(entries) != 1 || entries[0].Outcome != want {
				d.Errorf("stuck in %s, the journal has %+v, %v", method, entries, err)
			}
			d.ok(d.do(keyedClick))
			d.landed(1)
		})
	}
}

func TestStoreThatPanicsFailsTheCall(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.Store = (*sqlitestore.Store)(nil) }, func(d *desk) {
		d.ok(d.do(captureForm))
		d.fails(d.do(clickName), m.NotSent, m.CodeStoreError)
		if _, err := d.chat(d.Context()); !errors.Is(err, m.NotSent) {
			d.Errorf("the turn gave %v", err)
		}
	})
}

// hostileHandler runs misbehave in each of a log handler's methods.
type hostileHandler struct{ misbehave func() }

func (h hostileHandler) Enabled(context.Context, slog.Level) bool  { h.misbehave(); return true }
func (h hostileHandler) Handle(context.Context, slog.Record) error { h.misbehave(); return nil }
func (h hostileHandler) WithAttrs([]slog.Attr) slog.Handler        { h.misbehave(); return h }
func (h hostileHandler) WithGroup(string) slog.Handler             { h.misbehave(); return h }

func TestLogHandlerCannotTouchACall(t *testing.T) {
	for _, blocks := range []bool{true, false} {
		var release chan struct{}
		onDesk(t, func(s *deskSetup) {
			ungated(s)
			release = make(chan struct{})
			s.Logger = slog.New(hostileHandler{func() {
				if !blocks {
					panic("in the handler")
				}
				<-release
			}})
		}, func(d *desk) {
			defer close(release)
			d.ok(d.doWithin(0, captureForm))
			d.ok(d.doWithin(0, clickName))
			d.within(0, func(ctx context.Context) {
				d.must(d.session.Configure(ctx, deskhand.SessionOptions{Env: []string{"A=b"}}))
			})
			_, err := d.chat(d.Context())
			d.must(err)
		})
	}
}

func TestCallerLeavesAStuckWorkerAndIsToldTheTruth(t *testing.T) {
	for step, c := range map[string]struct {
		outcome m.Outcome
		landed  int
	}{"approve": {m.NotSent, 0}, "finish": {m.Unknown, 1}} {
		var armed atomic.Bool
		onDesk(t, func(s *deskSetup) {
			ungated(s)
			s.Trace = func(actor, message string) {
				if actor == "worker" && message == step && armed.Swap(false) {
					time.Sleep(time.Second)
				}
			}
		}, func(d *desk) {
			d.ok(d.do(captureForm))
			armed.Store(true)
			if res := d.doWithin(deadline+grace, clickName); res.Outcome != c.outcome || res.CallID == "" {
				d.Errorf("stuck at %s: %+v", step, res)
			}
			d.fails(d.do(clickName), m.NotSent, m.CodeFreshStateRequired)
			d.landed(c.landed)
		})
	}
}

// The worker is stuck just before a write that then does not happen.
func TestRepeatHearsWhatTheCallerWhoLeftHeard(t *testing.T) {
	var armed atomic.Bool
	onDesk(t, func(s *deskSetup) {
		ungated(s)
		s.Trace = func(actor, message string) {
			if actor == "worker" && message == "write" && armed.Swap(false) {
				time.Sleep(time.Second)
			}
		}
	}, func(d *desk) {
		d.ok(d.do(captureForm))
		armed.Store(true)
		d.fails(d.doWithin(deadline+grace, keyedClick), m.Unknown, m.CodeTimeoutOutcomeUnknown)
		d.ok(d.do(captureForm))
		if res := d.do(keyedClick); !res.Replayed || res.Outcome != m.Unknown {
			d.Errorf("the repeat gave %s", res.Text())
		}
		d.landed(0)
	})
}

func TestPauseTellsOfAnInputThatCannotBeStopped(t *testing.T) {
	for _, answers := range []bool{true, false} {
		onDesk(t, func(s *deskSetup) { ungated(s); s.Driver.Command = []string{"sim", "--socket", sharedSocket} }, func(d *desk) {
			defer d.serveShared()()
			d.ok(d.do(captureForm))
			held := d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
			click, paused := d.start(d.Context(), d.session, clickName), make(chan error, 1)
			go func() { paused <- d.session.Pause(d.Context()) }()
			d.fails(<-click, m.Unknown, m.CodeHumanHasControl)
			synctest.Wait()
			if answers {
				held.Release()
			}
			if err := <-paused; errors.Is(err, deskhand.ErrMayStillLand) == answers || answers && err != nil || !d.info().Paused {
				d.Errorf("the daemon answers: %t, and Pause gave %v", answers, err)
			}
			d.must(d.session.Resume(d.Context()))
			if err := d.session.Pause(d.Context()); errors.Is(err, deskhand.ErrMayStillLand) == answers || answers && err != nil {
				d.Errorf("the daemon answers: %t, and a second Pause gave %v", answers, err)
			}
		})
	}
}
