package actors

import (
	"runtime"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
)

// desk is what the desktop sessions of one System share.
type desk struct {
	launcher    *driverio.Launcher
	tool        computer.Settings
	screenshots screenshots
}

func newDesk(opts Options) *desk {
	d := &desk{
		launcher: driverio.NewLauncher(opts.Driver, opts.Logger),
		tool: computer.Settings{
			Store: opts.Store, Log: opts.Logger, OS: runtime.GOOS, MaxElements: *opts.MaxElements,
			Patience: 2 * opts.CallTimeout, PageIsLive: opts.Policy.Queue,
		},
		screenshots: screenshots{budget: opts.CaptureBudget},
	}
	if len(opts.Driver.Sandbox) > 0 || opts.Driver.InProcess != nil { // Containers and the simulator are Linux on any host.
		d.tool.OS = "linux"
	}
	return d
}

func (d *desk) close() { d.launcher.Close() }
