package runner

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

const (
	// A fault that has not struck within this many steps is withdrawn, and a
	// shared daemon that holds an input lets it go.
	faultLifetime = 12
	sharedSocket  = "soak-shared-daemon"
)

// simDesktop is a simulated desktop and its driver.
type simDesktop struct {
	driver  *sim.Driver
	planned [faultLifetime][]*sim.Injection
	steps   int

	stopDaemon   func() // nil without a shared daemon
	restartDelay time.Duration
}

func (w *simDesktop) drain(add func(history.Entry)) {
	events := w.driver.Drain()
	for i := range events {
		add(history.Entry{Kind: history.Desktop, Event: &events[i]})
	}
}

func (w *simDesktop) prepare(s *nemesis.Plan) {
	w.steps++
	slot := &w.planned[w.steps%faultLifetime]
	for _, old := range *slot {
		old.Release()
	}
	*slot = nil
	for _, fault := range s.Faults {
		*slot = append(*slot, w.driver.Inject(fault))
	}
}

func (w *simDesktop) apply(act nemesis.Act) bool {
	switch act {
	case nemesis.Kill:
		w.driver.Kill()
	case nemesis.KillDaemon:
		w.driver.KillDaemons()
	case nemesis.EndSessions:
		w.driver.EndSessions()
	default:
		return false
	}
	return true
}

func (w *simDesktop) heal() { w.driver.Heal() }

func (w *simDesktop) running() int {
	if w.stopDaemon != nil { // It is not the engine's, so it is kept out of the count.
		w.stopDaemon()
		defer w.shareDaemon(w.restartDelay)
	}
	return w.driver.Live()
}

func (w *simDesktop) close() error {
	if w.stopDaemon != nil {
		w.stopDaemon()
	}
	return w.driver.Err()
}

type nowhere struct{ io.Writer }

func (nowhere) Close() error { return nil }

// shareDaemon runs a daemon that is not the engine's, as a service manager would.
func (w *simDesktop) shareDaemon(restartDelay time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	w.stopDaemon, w.restartDelay = func() { cancel(); <-done }, restartDelay
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			w.driver.Run(ctx, []string{"serve", "--socket", sharedSocket}, nil, io.NopCloser(strings.NewReader("")), nowhere{io.Discard}, nowhere{io.Discard})
			select {
			case <-time.After(restartDelay):
			case <-ctx.Done():
			}
		}
	}()
}
