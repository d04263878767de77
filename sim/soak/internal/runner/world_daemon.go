package runner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

// counterManifest lets a bounded driver work xev, and nothing else.
const counterManifest = `version: 3
expires_after: 24h
idle_timeout: 1h
allow: {tools: [start_session, end_session, list_windows, get_window_state, click, drag, type_text, press_key]}
resources:
  apps: [{executable: %q, windows: all}]
  desktop: {display: false}
`

// daemonDesktop is a realDesktop whose driver may be the proxy of a daemon, which
// can be killed and frozen too.
type daemonDesktop struct {
	*realDesktop
	thawAfter  time.Duration
	stopShared func() // nil if the daemon is the engine's own
}

func (w *daemonDesktop) apply(act nemesis.Act) bool {
	if act != nemesis.KillDaemon && act != nemesis.FreezeDaemon {
		return false
	}
	daemon := w.findDaemon()
	switch {
	case daemon == nil:
		return false
	case act == nemesis.FreezeDaemon:
		return freeze(daemon, w.thawAfter)
	}
	defer func() { _ = daemon.Release() }()
	return daemon.Kill() == nil
}

// findDaemon holds each child before it looks at it, so that the id cannot have
// passed to a stranger by the time of a signal.
func (w *daemonDesktop) findDaemon() *os.Process {
	for _, id := range children() {
		var pid int
		if _, err := fmt.Sscan(id, &pid); err != nil || pid <= 0 {
			continue
		}
		process, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		argv, _ := os.ReadFile("/proc/" + id + "/cmdline")
		env, _ := os.ReadFile("/proc/" + id + "/environ")
		if bytes.Contains(argv, []byte("\x00serve\x00")) && bytes.Contains(env, []byte("XAUTHORITY="+w.desktop.Info().Authority+"\x00")) {
			return process
		}
		_ = process.Release()
	}
	return nil
}

// share runs a daemon that is not the engine's, as a service manager would, and
// leads driver to it.
func (w *daemonDesktop) share(driver *driverio.Config, env []string, restartDelay time.Duration) {
	command, socket := driver.Command, filepath.Join(w.desktop.TempDir(), "daemon")
	if len(command) == 0 {
		executable, _ := cuaruntime.FindExecutable()
		host, _ := cuaruntime.FindNearby("cuahost")
		command = []string{cmp.Or(executable, host, "cua-driver")}
	}
	driver.Command = slices.Concat(command, []string{"--socket", socket})
	program := desktop.Program{
		Argv: slices.Concat(command, []string{"serve", "--no-overlay", "--socket", socket}),
		Env:  slices.Concat(driver.Env, env, []string{"CUA_DRIVER_RS_TELEMETRY_ENABLED=0", "CUA_DRIVER_RS_UPDATE_CHECK=false"}),
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	w.stopShared = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(restartDelay) {
			// One that cannot start shows as a session that never recovers.
			if daemon, err := w.desktop.Run(ctx, program); err == nil {
				select {
				case <-daemon.Done():
				case <-ctx.Done(): // It ends with the desktop.
				}
			}
		}
	}()
}

// bound gives driver a manifest that allows no more than the soak needs.
func (w *daemonDesktop) bound(driver *driverio.Config) error {
	xev, err := exec.LookPath("xev")
	if err == nil {
		xev, err = filepath.EvalSymlinks(xev)
	}
	if err != nil {
		return err
	}
	driver.Mode, driver.CapabilityManifest = driverio.ModeBounded, filepath.Join(w.desktop.TempDir(), "manifest.yaml")
	return os.WriteFile(driver.CapabilityManifest, fmt.Appendf(nil, counterManifest, xev), 0o600)
}

func (w *daemonDesktop) close() error {
	if w.stopShared != nil {
		w.stopShared()
	}
	return w.realDesktop.close()
}
