package realtest

import (
	"os"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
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
