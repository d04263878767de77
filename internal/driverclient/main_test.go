package driverclient

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	"github.com/deskhand-engine/deskhand/sim"
)

// TestMain also plays drivers that are real processes.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == "simulate":
		os.Exit(sim.DriverMain(os.Args[2], os.Args[3:]))
	case len(os.Args) > 1 && os.Args[1] == "canned":
		os.Exit(cannedDriver(os.Args[2:], os.Stdin, os.Stdout))
	}
	goleak.VerifyTestMain(m)
}

// quickExit spares a child built with -race its pause at exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

// rig is a Launcher and the simulated desktop behind it.
type rig struct {
	*sim.Driver
	t        *testing.T
	launcher *Launcher
}

// simulated runs a test on a fake clock, and checks that it leaves nothing.
func simulated(t *testing.T, config driverio.Config, test func(*testing.T, rig)) {
	temp := privateTemp(t)
	synctest.Test(t, func(t *testing.T) {
		desktop := sim.NewDriver(sim.DriverOptions{PageSize: 7})
		config.InProcess = desktop.Run
		r := rig{desktop, t, NewLauncher(config, nil)}
		defer func() {
			r.launcher.Close()
			if left, _ := os.ReadDir(temp); len(left) > 0 || r.Live() > 0 {
				t.Errorf("left behind: %v and %d processes", left, r.Live())
			}
		}()
		test(t, r)
	})
}

// privateTemp points temporary files at an empty folder with a short path.
func privateTemp(t *testing.T) string {
	dir, err := os.MkdirTemp("", "t")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir) // Windows' name for it.
	return dir
}

func (r rig) start(options StartOptions) *Driver {
	r.t.Helper()
	return mustStart(r.t, r.launcher, options)
}

// launches returns each start of a verb.
func (r rig) launches(verb string) []sim.Event {
	return slices.DeleteFunc(r.Log(), func(e sim.Event) bool { return e.Kind != sim.Started || !slices.Contains(e.Argv, verb) })
}

func newLauncher(t testing.TB, config driverio.Config) *Launcher {
	l := NewLauncher(config, nil)
	t.Cleanup(l.Close)
	return l
}

func mustStart(t testing.TB, l *Launcher, options StartOptions) *Driver {
	t.Helper()
	d, err := l.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func mustCall(t testing.TB, d *Driver, tool, args string) jsonscan.Value {
	t.Helper()
	reply, err := d.Call(t.Context(), tool, []byte(args))
	if err != nil || reply.IsError {
		t.Fatalf("%s: %v %s", tool, err, reply.Text())
	}
	return reply.Structured
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
