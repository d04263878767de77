package realtest

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// A Driver is one real driver. Its Command and Env fill in a driverio.Config.
type Driver struct {
	Version string
	// Hosted means cuahost around the runtime's library, and not the makers' executable.
	Hosted bool
}

// The drivers that `make tools` installs. A test that needs only one takes
// Executable, which is what users have.
var (
	Executable    = Driver{Version: cuaruntime.ExecutableVersion}
	OldExecutable = Driver{Version: "0.21.0"}
	Hosted        = Driver{Version: cuaruntime.Version, Hosted: true}
	OldHosted     = Driver{Version: "0.21.0", Hosted: true}
)

// AllDrivers is for the tests of what differs between the executable and cuahost.
var AllDrivers = []Driver{OldHosted, Hosted, OldExecutable, Executable}

var wantsAllDrivers = os.Getenv("DESKHAND_TEST_DRIVERS") == "all"

// Drivers returns what most tests run on: the oldest dialect in cuahost and the
// newest in the executable, or AllDrivers under `make drivers`.
func Drivers() []Driver {
	if wantsAllDrivers {
		return AllDrivers
	}
	return []Driver{OldHosted, Executable}
}

// String names the driver, for a subtest.
func (d Driver) String() string {
	if d.Hosted {
		return "cuahost-" + d.Version
	}
	return "cua-driver-" + d.Version
}

// Command returns the driver's program.
func (d Driver) Command(t testing.TB) []string {
	t.Helper()
	if d.Hosted {
		return []string{Cuahost(t)}
	}
	path := cuaruntime.ExecutablePath(Tools(t), d.Version)
	_, err := os.Stat(path)
	need(t, err)
	return []string{path}
}

// Env returns the overrides that run the driver on desk, with a fresh home and
// without telemetry or a check for updates. An empty value removes its
// variable. A nil desk means no display.
func (d Driver) Env(t testing.TB, desk *desktop.Desktop) []string {
	t.Helper()
	env := append(desktopEnv(t, desk), "CUA_DRIVER_RS_TELEMETRY_ENABLED=0", "CUA_DRIVER_RS_UPDATE_CHECK=false")
	if d.Hosted {
		env = append(env, cuaruntime.EnvLibrary+"="+Library(t, d.Version))
	}
	return env
}

// A Daemon is a driver's daemon that the engine did not start.
type Daemon struct{ cmd *exec.Cmd }

// Serve runs a daemon with the overrides env until the test ends, and returns
// once it answers. Without "--socket" in args it is the default one of env's home.
func Serve(t testing.TB, driver Driver, env []string, args ...string) *Daemon {
	t.Helper()
	command := func(verb ...string) *exec.Cmd {
		cmd := exec.Command(driver.Command(t)[0], append(verb, args...)...)
		cmd.Env = child.Merge(startEnv, env)
		return cmd
	}
	d := &Daemon{command("serve", "--no-overlay")}
	if err := d.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Kill)
	for deadline := time.Now().Add(patience); command("status").Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the daemon of %s did not answer within %v", driver, patience)
		}
	}
	return d
}

// PID returns the daemon's process id.
func (d *Daemon) PID() int { return d.cmd.Process.Pid }

// Kill ends the daemon and waits for it. It is repeatable.
func (d *Daemon) Kill() {
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait()
}
