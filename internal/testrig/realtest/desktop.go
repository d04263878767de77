package realtest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
)

// patience bounds each wait. It is long because it only ever ends a failing test.
const patience = time.Minute

var windowID = regexp.MustCompile(`0x[0-9a-f]+`)

// Desktop starts a private desktop that ends with the test.
func Desktop(t testing.TB) *desktop.Desktop {
	t.Helper()
	skipIfShort(t)
	need(t, desktop.Check())
	desk, err := desktop.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := desk.Close(); err != nil {
			t.Errorf("close the desktop: %v", err)
		}
	})
	return desk
}

// DriverEnv returns the overrides that run cuahost on desk with one runtime
// version and a fresh home. An empty value removes its variable. A nil desk
// means no display.
func DriverEnv(t testing.TB, desk *desktop.Desktop, version string) []string {
	t.Helper()
	return Driver{Version: version, Hosted: true}.Env(t, desk)
}

// desktopEnv returns the overrides that put a program on desk, with a fresh home.
func desktopEnv(t testing.TB, desk *desktop.Desktop) []string {
	t.Helper()
	env := freshHome(t)
	if desk == nil {
		return append(env, "DISPLAY=", "WAYLAND_DISPLAY=", "DBUS_SESSION_BUS_ADDRESS=", "XDG_RUNTIME_DIR=")
	}
	return append(env, desk.Env()...)
}

// freshHome keeps the driver and apps away from the developer's settings, which both would write to.
func freshHome(t testing.TB) []string {
	t.Helper()
	home := t.TempDir()
	return []string{
		"HOME=" + home, "XDG_CONFIG_HOME=" + home, "XDG_DATA_HOME=" + home, "XDG_CACHE_HOME=" + home,
		"XDG_STATE_HOME=" + home, "LC_ALL=C.UTF-8",
	}
}

// An App is a program on a private desktop.
type App struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	done           chan struct{}
}

// StartApp runs a program on desk, with a fresh home, until it exits or the test ends.
func StartApp(t testing.TB, desk *desktop.Desktop, argv ...string) *App {
	t.Helper()
	app := &App{cmd: exec.Command(Program(t, argv[0]), argv[1:]...), done: make(chan struct{})}
	app.cmd.Env = append(desk.Environ(startEnv), freshHome(t)...)
	app.cmd.Stdout, app.cmd.Stderr = &app.stdout, &app.stderr
	app.cmd.WaitDelay = time.Second
	if err := app.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(app.done)
		_ = app.cmd.Wait() // App.Wait reports the exit code
	}()
	t.Cleanup(func() {
		_ = app.cmd.Process.Kill()
		<-app.done
	})
	return app
}

// PID returns the app's process id.
func (a *App) PID() int { return a.cmd.Process.Pid }

// Done is closed when the app has exited.
func (a *App) Done() <-chan struct{} { return a.done }

// Wait waits for the app to exit, and returns what it printed and its exit code.
func (a *App) Wait(t testing.TB) (stdout string, exitCode int) {
	t.Helper()
	select {
	case <-a.done:
	case <-time.After(patience):
		t.Fatalf("%s is still running after %v", a.cmd.Path, patience)
	}
	return a.stdout.String(), a.cmd.ProcessState.ExitCode()
}

// WaitWindow waits until the window manager shows a window of the app, and returns its id.
func (a *App) WaitWindow(t testing.TB) int {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	go func() {
		select {
		case <-a.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	id, err := waitWindow(ctx, Program(t, "xprop"), a.cmd.Env, a.PID())
	if err != nil {
		select {
		case <-a.done:
			t.Fatalf("%s showed no window: %v\n%s", a.cmd.Path, a.cmd.ProcessState, &a.stderr)
		default:
			t.Fatalf("%s showed no window: %v", a.cmd.Path, err)
		}
	}
	return id
}

// waitWindow follows the window manager's list of windows until one belongs to pid.
func waitWindow(ctx context.Context, xprop string, env []string, pid int) (int, error) {
	spy := exec.CommandContext(ctx, xprop, "-root", "-spy", "_NET_CLIENT_LIST")
	spy.Env = env
	changes, err := spy.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := spy.Start(); err != nil {
		return 0, err
	}
	defer func() {
		_ = spy.Process.Kill()
		_ = spy.Wait()
	}()
	for lines := bufio.NewScanner(changes); lines.Scan(); {
		for _, id := range windowID.FindAllString(lines.Text(), -1) {
			owner := exec.CommandContext(ctx, xprop, "-id", id, "_NET_WM_PID")
			owner.Env = env
			if answer, _ := owner.Output(); bytes.HasSuffix(answer, fmt.Appendf(nil, "= %d\n", pid)) {
				number, err := strconv.ParseInt(id, 0, 0)
				return int(number), err
			}
		}
	}
	return 0, fmt.Errorf("xprop ended: %w", context.Cause(ctx))
}
