package work

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/bench/internal/canned"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// clicksOnly keeps the gate on: it grants one key, and bypasses nothing.
var clicksOnly = approval.Policy{Allow: []string{"cua:click:background"}}

// engine is Deskhand as an embedder has it.
type engine struct {
	*deskhand.Engine
	store *sqlitestore.Store
	fleet *smallFleet
}

func (j Job) newEngine(ctx context.Context) (e *engine, err error) {
	e = &engine{}
	config := deskhand.Config{Policy: clicksOnly, Driver: driverio.Config{Command: j.Driver}}
	if j.Kind == Idle {
		config.CaptureBudget = -1
	}
	if j.Kind == Hung { // so that hung drivers are replaced while the clock runs
		config.CallTimeout = 750 * time.Millisecond
	}
	if j.Client == SQLite || j.Client == FleetSQLite {
		if e.store, err = sqlitestore.Open(ctx, j.Scratch, sqlitestore.Options{}); err != nil {
			return nil, err
		}
		config.Store = e.store
	}
	if j.Client == InProcess {
		capture, err := canned.Capture()
		if err != nil {
			return nil, err
		}
		config.Driver = driverio.Config{InProcess: func(_ context.Context, args, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
			return canned.Run(args, capture, stdin, stdout)
		}}
	}
	if j.Client == Fleet || j.Client == FleetSQLite || j.Client == FleetSlowLink {
		if e.fleet, err = j.startFleet(ctx); err != nil {
			return nil, err
		}
		config.Fleet = e.fleet.gate
	}
	e.Engine, err = deskhand.New(config)
	if err == nil && e.fleet != nil {
		err = await(ctx, "the node to join", e.hasReadyNode)
	}
	return e, err
}

// openCaptured opens n sessions, each with a driver of its own and one capture.
func (e *engine) openCaptured(ctx context.Context, n int) ([]session, error) {
	sessions := make([]session, n)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range sessions {
		group.Go(func() (err error) {
			if sessions[i].Session, err = e.Session(strconv.Itoa(i)); err != nil {
				return err
			}
			return sessions[i].capture(ctx)
		})
	}
	return sessions, group.Wait()
}

func (e *engine) close() {
	_ = e.Close()
	if e.fleet != nil {
		e.fleet.close()
	}
	if e.store != nil {
		_ = e.store.Close()
	}
}

type session struct{ *deskhand.Session }

func (s session) click(ctx context.Context) error {
	_, err := s.Do(ctx, deskhand.Action{Kind: messages.Click, Element: new(canned.Clicked)})
	return err
}

func (s session) capture(ctx context.Context) error {
	res, err := s.Do(ctx, captureOf(canned.PID, canned.WindowID))
	if err == nil && (res.Image == nil || len(res.Elements) != canned.Elements) {
		return fmt.Errorf("the capture is not whole: %.200s", res.Text())
	}
	return err
}

// captureOf names the window, so that a capture is one round trip, and asks for the
// image although it has not changed.
func captureOf(pid int, window int64) deskhand.Action {
	return deskhand.Action{Kind: messages.Capture, PID: pid, WindowID: window, NoMarks: true, ForceImage: true}
}
