package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// eachExecutable runs a test on both releases of the executable, whose daemon
// cuahost only imitates. It gets a folder with a path short enough for sockets.
func eachExecutable(t *testing.T, test func(t *testing.T, driver realtest.Driver, dir string)) {
	t.Parallel()
	for _, driver := range []realtest.Driver{realtest.OldExecutable, realtest.Executable} {
		t.Run(driver.String(), func(t *testing.T) {
			t.Parallel()
			dir, err := os.MkdirTemp("", "s")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { os.RemoveAll(dir) })
			test(t, driver, dir)
		})
	}
}

func onSocket(socket string) func(*deskhand.Config) {
	return func(c *deskhand.Config) { c.Driver.Command = append(c.Driver.Command, "--socket", socket) }
}

// within is try with a deadline.
func (r *rig) within(limit time.Duration, action string, args ...any) m.Result {
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	res, _ := r.session.DoJSON(ctx, fmt.Appendf(nil, action, args...))
	return res
}

func TestASharedDaemonIsOutlivedFrozenOrKilled(t *testing.T) {
	eachExecutable(t, func(t *testing.T, driver realtest.Driver, dir string) {
		desk, socket := realtest.Desktop(t), filepath.Join(dir, "daemon")
		daemon := realtest.Serve(t, driver, driver.Env(t, desk), "--socket", socket)
		r := newRig(t, desk, driver, onSocket(socket))
		app, _ := r.form("--add-entry=Name")

		// The daemon keeps the first connection's label, and a cursor needs one.
		before := r.info().DriverPID
		realtest.Signal(t, before, syscall.SIGKILL)
		r.until("the death to be noticed", func() bool { return r.info().DriverPID != before })
		seen := r.do(`{"action":"capture","app":"zenity"}`)
		if res := r.raw("get_agent_cursor_state", `{}`); !res.OK {
			r.Errorf("the second connection has no label: %s", res.Text())
		}

		realtest.Signal(t, daemon.PID(), syscall.SIGSTOP)
		res := r.within(2*time.Second, `{"action":"type","element":%d,"text":"frozen"}`, named(seen, "text")[0].Index)
		if res.Outcome != m.NotSent && (res.Outcome != m.Unknown || !res.MayStillLand) { // The first, if it was a check that met the freeze.
			r.Errorf("an input to a frozen daemon: %s", res.Text())
		}
		daemon.Kill()
		if res := r.within(5*time.Second, `{"action":"list_windows"}`); res.OK {
			r.Errorf("without a daemon: %s", res.Text())
		}

		realtest.Serve(t, driver, driver.Env(t, desk), "--socket", socket)
		seen = r.capture(m.Window{PID: seen.PID, WindowID: seen.WindowID}, "OK")
		r.do(`{"action":"type","element":%d,"text":"Ada"}`, named(seen, "text")[0].Index)
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.submitted(app, "Ada")
	})
}

func TestAReadThatTheProxyLosesGoesByTheCommandLine(t *testing.T) {
	eachExecutable(t, func(t *testing.T, driver realtest.Driver, dir string) {
		desk, socket := realtest.Desktop(t), filepath.Join(dir, "daemon")
		realtest.Serve(t, driver, driver.Env(t, desk), "--socket", socket)
		lossy := startRelay(t, socket)
		r := newRig(t, desk, driver, onSocket(lossy.socket))
		_, seen := r.form("--add-entry=Name")

		lossy.losing.Store(true)
		again := r.do(`{"action":"capture","pid":%d,"window_id":%d,"force_image":true}`, seen.PID, seen.WindowID)
		if lossy.lost.Load() == 0 || again.Image == nil || len(again.Elements) != len(seen.Elements) {
			r.Errorf("after %d lost requests: %s", lossy.lost.Load(), again.Text())
		}
		r.fails(r.try(`{"action":"capture","pid":1,"window_id":1}`), m.Refused, m.CodeWindowNotFound)
	})
}

// A relay stands before a daemon's socket, and can lose the captures of a proxy.
type relay struct {
	socket string
	losing atomic.Bool
	lost   atomic.Int32
}

func startRelay(t *testing.T, daemon string) *relay {
	r := &relay{socket: daemon + ".relay"}
	listener, err := net.Listen("unix", r.socket)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			running.Go(func() { r.serve(client, daemon, &running) })
		}
	})
	return r
}

func (r *relay) serve(client net.Conn, daemon string, running *sync.WaitGroup) {
	defer client.Close()
	server, err := net.Dial("unix", daemon)
	if err != nil {
		return
	}
	defer server.Close()
	running.Go(func() { io.Copy(client, server) })
	for lines := bufio.NewScanner(client); lines.Scan(); {
		if line := lines.Text(); r.losing.Load() && strings.Contains(line, `"get_window_state"`) && strings.Contains(line, `"mcp-`) {
			r.lost.Add(1)
			return
		}
		server.Write(append(lines.Bytes(), '\n'))
	}
}

// The driver looks for idle sessions every 30 s, which nothing shortens.
func TestACaptureWorksAfterTheDriversSessionsHaveIdledOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, realtest.Desktop(t), realtest.OldExecutable, func(c *deskhand.Config) {
		c.Driver.Env = append(c.Driver.Env, "CUA_DRIVER_RS_SESSION_IDLE_TTL_SECS=5")
	})
	app, _ := r.form("--add-entry=Name")
	time.Sleep(36 * time.Second)

	seen := r.do(`{"action":"capture","app":"zenity"}`)
	r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
	r.submitted(app, "")
	if info := r.info(); info.Generation != 1 {
		r.Errorf("the driver was replaced, where reviving would do: %+v", info)
	}
}
