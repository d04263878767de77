package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// fleetWorld is each desktop that a caller has had, the present one last. One
// that it has left may live on, on a node that is frozen or cut off, so that one's
// log is still read. The caller's lock guards the list.
type fleetWorld struct{ desktops []world }

func (w *fleetWorld) present() world { return w.desktops[len(w.desktops)-1] }

func (w *fleetWorld) drain(add func(history.Entry)) {
	for _, desktop := range w.desktops {
		desktop.drain(func(e history.Entry) {
			if desktop != w.present() {
				e.Kind = history.FormerDesktop
			}
			add(e)
		})
	}
}

func (w *fleetWorld) prepare(plan *nemesis.Plan) { w.present().prepare(plan) }
func (w *fleetWorld) apply(act nemesis.Act) bool { return w.present().apply(act) }

func (w *fleetWorld) heal() {
	for _, desktop := range w.desktops {
		desktop.heal()
	}
}

func (w *fleetWorld) running() (count int) {
	for _, desktop := range w.desktops {
		count += desktop.running()
	}
	return count
}

func (w *fleetWorld) close() (err error) {
	for _, desktop := range w.desktops {
		err = errors.Join(err, desktop.close())
	}
	return err
}

func (c *fleetClient) moveTo(desktop world) {
	c.caller.mu.Lock()
	defer c.caller.mu.Unlock()
	c.world.heal()
	c.world.desktops = append(c.world.desktops, desktop)
}

func (c *fleetClient) appOf(window int) string {
	if c.fleet.Mode == FleetRuntime {
		return counterTitle
	}
	return []string{"Left ", "Right "}[window] + c.caller.session
}

// fleetDesktop is a simulated desktop, which belongs to the first node that starts a driver on it.
type fleetDesktop struct {
	simDesktop
	node atomic.Int64
}

// node returns the process that has the caller's simulated desktop, or 0.
func (c *fleetClient) node() int64 {
	c.caller.mu.Lock()
	defer c.caller.mu.Unlock()
	if desktop, ok := c.world.present().(*fleetDesktop); ok {
		return desktop.node.Load()
	}
	return 0
}

func (c *fleetClient) openSimulated() error {
	options := sim.DriverOptions{PageSize: c.number % 3 * 20}
	if c.number%4 == 3 {
		options.Version = "0.21.0"
	}
	for window := range 2 {
		app := c.appOf(window)
		options.Windows = append(options.Windows, sim.Window{App: app, Title: app, KeepOpen: true, Fields: slices.Repeat([]sim.Field{{Label: "Name"}}, workload.Fields)})
	}
	desktop, name := &fleetDesktop{simDesktop: simDesktop{driver: sim.NewDriver(options)}}, fmt.Sprint(c.caller.session, "/", c.openings)
	if c.openings == 1 { // Later desktops number their windows alike.
		for _, window := range desktop.driver.Windows() {
			c.rules.Apps[window.ID] = window.App
		}
	}
	c.fleet.desktops.Store(name, desktop)
	c.moveTo(desktop)
	env := []string{envWorld + "=" + name, "DISPLAY=", fmt.Sprint("WAYLAND_DISPLAY=soak-", c.number/4)}
	return c.fleet.gate.call("Open", gateRequest{Session: c.id, Bypass: c.rules.Bypass, Env: env}, nil)
}

func (f *fleetRun) serveDriver(conn *net.UnixConn) {
	cluster.ServeDriver(conn, func(ctx context.Context, launch cluster.Launch, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
		name := child.Getenv(launch.Env, envWorld)
		found, ok := f.desktops.Load(name)
		if !ok {
			f.violate(check.ResultsAreTrue, "a node started a driver without its session's options")
			return 1
		}
		desktop := found.(*fleetDesktop)
		if node := int64(launch.Node); !desktop.node.CompareAndSwap(0, node) && desktop.node.Load() != node {
			f.violate(check.ResultsAreTrue, "desktop %s was replaced in silence, by one on another node", name)
		}
		return desktop.driver.Run(ctx, launch.Args, launch.Env, stdin, stdout, stderr)
	})
}

// nodeDesktop is xev on a private desktop that a node has started, and that may end at any time.
type nodeDesktop struct{ *realDesktop }

func (c *fleetClient) openReal() error {
	err := c.fleet.gate.call("Open", gateRequest{Session: c.id, Bypass: c.rules.Bypass, PrivateDesktop: true}, nil)
	var info m.SessionInfo
	if err == nil {
		err = c.ask("StartDesktop", &info)
	}
	if err == nil && info.Desktop.Authority == "" {
		err = fmt.Errorf("the session is %s: %s", info.State, info.Reason)
	}
	if err != nil {
		return err
	}
	env := child.Merge(child.DriverEnv(os.Environ()), []string{"DISPLAY=" + info.Display, "XAUTHORITY=" + info.Desktop.Authority})
	counter, err := startCounter(env, func() error { return nil })
	if err != nil {
		return err
	}
	c.placed.Store(true)
	c.moveTo(nodeDesktop{counter})
	return nil
}

// drain takes a failure for the desktop's end, if xev ends too.
func (w nodeDesktop) drain(add func(history.Entry)) {
	if w.running() > 0 {
		w.realDesktop.drain(add)
	}
	if w.err != nil {
		select {
		case <-w.read:
			w.err = nil
		case <-time.After(counterWait):
		}
	}
	if w.running() == 0 {
		w.closed = true
		w.realDesktop.drain(add)
	}
}

// running counts the desktop itself, which xev does not outlive.
func (w nodeDesktop) running() int {
	select {
	case <-w.read:
		return 0
	default:
		return 1
	}
}
