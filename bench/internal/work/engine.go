package work

import (
	"context"
	"io"
	"strconv"
	"sync/atomic"
	"time"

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
	store    *sqlitestore.Store
	fleet    *smallFleet
	sessions atomic.Int64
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

func (e *engine) open(context.Context) (session, error) {
	s, err := e.Session(strconv.FormatInt(e.sessions.Add(1), 10))
	return engineSession{s}, err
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

type engineSession struct{ *deskhand.Session }

func (s engineSession) click(ctx context.Context) error {
	_, err := s.Do(ctx, deskhand.Action{Kind: messages.Click, Element: new(clickedElement)})
	return err
}

func (s engineSession) capture(ctx context.Context, decode bool) error {
	res, err := s.Do(ctx, captureOf(canned.PID, canned.WindowID))
	if err != nil {
		return err
	}
	image := res.Image.Base64
	if decode {
		if image, err = res.Image.Bytes(); err != nil {
			return err
		}
	}
	return checkCapture(image, decode, len(res.Elements))
}

// captureOf names the window, so that a capture is one round trip as it is for
// the peers, and asks for the image although it has not changed.
func captureOf(pid int, window int64) deskhand.Action {
	return deskhand.Action{Kind: messages.Capture, PID: pid, WindowID: window, NoMarks: true, ForceImage: true}
}
