package driverclient

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const boundedManifest = `version: 3
expires_after: 1h
idle_timeout: 30m
allow: {tools: [start_session, end_session, list_windows, get_window_state]}
resources:
  apps: [{executable: %s, windows: all}]
  desktop: {display: false}
`

func TestRealDriverInEveryMode(t *testing.T) {
	desk := realtest.Desktop(t)
	zenity := realtest.Program(t, "zenity")
	form := realtest.StartApp(t, desk, zenity, "--forms", "--add-entry", "Name")
	target := fmt.Sprintf(`{"session":"s","pid":%d,"window_id":%d}`, form.PID(), form.WaitWindow(t))
	manifest := writeFile(t, "manifest.yaml", fmt.Sprintf(boundedManifest, zenity))

	for _, driver := range realtest.AllDrivers {
		for _, mode := range []driverio.Mode{driverio.ModeStandard, driverio.ModeBounded, modeUnrestricted} {
			t.Run(driver.String()+"/"+string(mode), func(t *testing.T) {
				config := driverio.Config{Command: driver.Command(t), Env: driver.Env(t, desk)}
				if mode == driverio.ModeBounded {
					config.Mode, config.CapabilityManifest = mode, manifest
				}
				temp := privateTemp(t)
				d := mustStart(t, newLauncher(t, config), StartOptions{Unrestricted: mode == modeUnrestricted})
				if c := d.Catalog(); d.Version() != driver.Version || c.Accepts("click", "element_index") != (driver.Version == "0.21.0") ||
					!c.Capable("list_windows", "window.list") || c.CapabilityVersion() == "" {
					t.Errorf("version %s with tools %q", d.Version(), c.Tools())
				}
				target := target
				if d.Catalog().Accepts("get_window_state", "full_output") {
					target = `{"full_output":true,` + target[1:]
				}
				reply, err := d.Call(t.Context(), "get_window_state", []byte(target))
				checkCapture(t, reply, err)
				if reply, err = d.Call(t.Context(), "list_apps", nil); err != nil || reply.IsError != (mode == driverio.ModeBounded) {
					t.Errorf("a tool that the manifest omits: %.200s, %v", reply.Text(), err)
				}

				reply, err = d.CallCLI(t.Context(), "get_window_state", []byte(target))
				if mode != driverio.ModeStandard {
					checkCapture(t, reply, err)
					for tool, args := range map[string]string{"absent_tool": "{}", "get_window_state": `{"pid":1,"window_id":1}`} {
						if reply, err = d.CallCLI(t.Context(), tool, []byte(args)); err != nil || !reply.IsError || reply.Text() == "" {
							t.Errorf("%s did not fail on the command line: %s, %v", tool, reply.Text(), err)
						}
					}
				} else if !errors.Is(err, ErrNoDaemon) {
					t.Errorf("the command line with no daemon: %v", err)
				}

				d.Stop()
				if left, _ := os.ReadDir(temp); len(left) > 0 || !d.process.Exit().Success() || d.Noise() > 0 ||
					d.daemon != nil && !d.daemon.process.Exit().Success() {
					t.Errorf("left %v; %v; noise %d; stderr %s", left, d.process.Exit(), d.Noise(), d.Stderr())
				}
			})
		}
	}
}

// awaitWindow polls until the driver lists a window of an app, which must stay alive.
func awaitWindow(t *testing.T, d *Driver, app int64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		windows := mustCall(t, d, "list_windows", fmt.Sprintf(`{"pid":%d}`, app))
		if alive := running(int(app)); !alive || time.Now().After(deadline) {
			t.Fatalf("the app is alive: %t, and has the windows %s", alive, windows)
		}
		if strings.Contains(string(windows), "window_id") {
			return
		}
	}
}

func TestRealDriverFrozenOrDeadSparesItsApps(t *testing.T) {
	desk := realtest.Desktop(t)
	for _, driver := range realtest.Drivers() {
		for _, private := range []bool{false, true} {
			t.Run(fmt.Sprint(driver, "/daemon=", private), func(t *testing.T) {
				l := newLauncher(t, driverio.Config{Command: driver.Command(t), Env: driver.Env(t, desk)})
				exit := make(chan error, 2)
				options := StartOptions{Unrestricted: private, OnExit: func(err error) { exit <- err }}
				executor := func(d *Driver) int {
					if private {
						return d.daemon.process.PID()
					}
					return d.PID()
				}
				d := mustStart(t, l, options)
				app, ok := mustCall(t, d, "launch_app", `{"name":"zenity","additional_arguments":["--info"]}`).Get("pid").Int()
				if !ok || app <= 1 {
					t.Fatal("the app has no pid")
				}
				defer syscall.Kill(int(app), syscall.SIGKILL)
				awaitWindow(t, d, app)

				realtest.Signal(t, executor(d), syscall.SIGSTOP)
				d.Kill()
				if <-exit; running(executor(d)) || running(d.PID()) {
					t.Error("the frozen driver lives on")
				}

				d = mustStart(t, l, options)
				awaitWindow(t, d, app)
				realtest.Signal(t, executor(d), syscall.SIGKILL)
				if err := <-exit; !errors.Is(err, ErrClosed) || !strings.Contains(err.Error(), "killed") {
					t.Errorf("OnExit got %v", err)
				}
				if _, err := d.Send(context.Background(), "list_windows", nil); !errors.Is(err, ErrNotSent) {
					t.Errorf("a call after the death: %v", err)
				}
				d.Stop()
				awaitWindow(t, mustStart(t, l, options), app)
			})
		}
	}
}

func TestRealDriverDiagnosis(t *testing.T) {
	desk := realtest.Desktop(t)
	version := realtest.Versions[len(realtest.Versions)-1]
	env := realtest.DriverEnv(t, desk, version)
	for want, config := range map[string]driverio.Config{
		"start:pass daemon:no health_report:pass": {Env: env},
		"health_report:fail health_report.":       {Env: realtest.DriverEnv(t, nil, version)},
		"binary:pass contract:fail":               {Env: append(env, "CUAHOST_LIBRARY=/absent.so")},
		"permissions:pass start:fail":             {Env: env, Mode: driverio.ModeBounded, CapabilityManifest: writeFile(t, "m.yaml", "nonsense")},
	} {
		config.Command = realtest.Hosted.Command(t)
		checks := newLauncher(t, config).Diagnose(t.Context(), StartOptions{})
		if got := summary(checks); !strings.Contains(got, want) || strings.Contains(got, "NO REMEDY") {
			t.Errorf("want %s, got %+v", want, checks)
		}
	}
}

func TestRealDriverWithTheHistoryPreviewIsAProxy(t *testing.T) {
	desk, driver := realtest.Desktop(t), realtest.Executable
	env := driver.Env(t, desk)
	realtest.Serve(t, driver, env)
	admission := filepath.Join(child.Getenv(env, "XDG_STATE_HOME"), "cua-driver", "computer-history", "admission.json")
	os.MkdirAll(filepath.Dir(admission), 0o700)
	os.WriteFile(admission, []byte(`{"history_preview_admitted":true}`), 0o600)

	// The daemon works the user's display, so a session on another must not reach it.
	for usersDisplay, isProxy := range map[string]bool{child.Getenv(env, "DISPLAY"): true, "": false} {
		t.Setenv("DISPLAY", usersDisplay)
		d := mustStart(t, newLauncher(t, driverio.Config{Command: driver.Command(t), Env: env}), StartOptions{})
		mustCall(t, d, "start_session", `{"session":"s"}`) // A second connection to one daemon would be refused this.
		_, err := d.CallCLI(t.Context(), "list_windows", nil)
		if d.OwnsInput() == isProxy || (err == nil) != isProxy {
			t.Errorf("as a proxy (%t): OwnsInput is %t, and the command line gives %v", isProxy, d.OwnsInput(), err)
		}
	}
}
