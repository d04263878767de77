// Package driverio says which cua-driver the engine runs, and how. A [Config]
// goes in deskhand.Config.Driver.
package driverio

import (
	"context"
	"io"
	"time"
)

// Mode is the permission mode that the driver itself enforces. The third mode,
// unrestricted, is no setting: a session asks for it.
type Mode string

// The permission modes. Letter case does not matter.
const (
	// ModeStandard is the driver's own default policy.
	ModeStandard Mode = "standard"
	// ModeBounded allows only what Config.CapabilityManifest lists.
	ModeBounded Mode = "bounded"
)

// Overlay says whether the driver draws its own cursor over the screen.
type Overlay string

// The overlay settings. Letter case does not matter.
const (
	// OverlayAuto is on for Windows and Wayland, and off elsewhere.
	OverlayAuto Overlay = "auto"
	OverlayOn   Overlay = "on"
	OverlayOff  Overlay = "off"
)

// Config says which driver to run, and how. The zero value is ready to use.
type Config struct {
	// Command is the driver's program and leading arguments. "--socket PATH"
	// among them selects a daemon that is already running, and what follows
	// the word "mcp" is passed to that verb alone. Default: cua-driver,
	// beside the running program, on PATH, where its makers' installers put it
	// or where `engine install` does; then cuahost, beside the program or on PATH.
	Command []string
	// Sandbox is a prefix, such as "docker exec -i box", that runs every driver
	// command somewhere else. It must pass its arguments on unchanged, and env(1)
	// must exist there. The host's display is then never used. Default: none.
	Sandbox []string
	// InProcess runs in place of a driver process, as a simulator does. It gets
	// the driver's arguments, and cancelling ctx kills it. Default: none.
	InProcess func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int
	// Env holds NAME=value entries for the driver; an empty value removes the
	// variable. Default: this process's environment without its secrets.
	Env []string

	// OS is the system that the driver works on, as GOOS names it. It decides
	// how keys are spelt, among other things. Default: "linux" for a Sandbox
	// or InProcess, "windows" for a Windows program run from WSL, else this machine's.
	OS string

	// Mode defaults to ModeStandard, as does an unknown value.
	Mode Mode
	// CapabilityManifest is the path of the YAML file that ModeBounded needs.
	// From version 3 on it limits an unrestricted driver too. Default: none.
	CapabilityManifest string

	// Overlay defaults to OverlayAuto, as does an unknown value.
	Overlay Overlay
	// Wayland enables the driver's native Wayland support. Default: off.
	Wayland bool
	// Telemetry lets the driver report usage to its makers. A shared daemon that
	// is already running keeps its own setting. Default: off.
	Telemetry bool
	// AllowUnsignedApp accepts a macOS driver app that has no signing team, as
	// a local build has none. Default: off.
	AllowUnsignedApp bool

	// StartTimeout bounds a whole start. Default: 30 s.
	StartTimeout time.Duration
	// StopTimeout is how long a driver may take to exit by itself before it is
	// terminated, and at most 2 s later killed. Default: 5 s.
	StopTimeout time.Duration
}
