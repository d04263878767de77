package driverclient

import (
	"runtime"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// simulatorTitle is how the simulator, which has no real display, introduces itself.
const simulatorTitle = "simulator"

// policyFiles are the variables through which an administrator confines a driver.
var policyFiles = []string{
	"CUA_DRIVER_POLICY_FILE", "CUA_DRIVER_MANAGED_POLICY_FILE", "CUA_DRIVER_SESSION_POLICY_FILE", "CUA_DRIVER_CAPABILITY_MANIFEST_FILE",
}

// LocalEnv returns the environment of a driver on Linux whose display this
// process may use as well. It returns nil if the driver is simulated, is
// confined by a sandbox, a manifest or a policy, or passes its calls to a daemon
// that someone else started.
func (d *Driver) LocalEnv() []string {
	if d.launcher.goos != "linux" || !d.ownsInput {
		return nil
	}
	return d.LaunchEnv()
}

// LaunchEnv returns the environment in which this process may start a browser beside
// the driver's apps, on any system. It returns nil if the driver is simulated, or is
// confined by a sandbox, a manifest or a policy. On Linux it does so for someone
// else's daemon too, which may be on another display.
func (d *Driver) LaunchEnv() []string {
	if d.launcher.goos != runtime.GOOS || runtime.GOOS == "linux" && !d.ownsInput || d.limited || d.simulated {
		return nil
	}
	c, err := d.commandLine()
	if err != nil || !c.native() {
		return nil
	}
	env := c.environ()
	if slices.ContainsFunc(policyFiles, func(name string) bool { return child.Getenv(env, name) != "" }) {
		return nil
	}
	return env
}
