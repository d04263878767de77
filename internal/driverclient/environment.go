package driverclient

import (
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const (
	envTelemetry = "CUA_DRIVER_RS_TELEMETRY_ENABLED"
	envUpdates   = "CUA_DRIVER_RS_UPDATE_CHECK"
	envWayland   = "CUA_DRIVER_RS_ENABLE_WAYLAND"
	envMode      = "CUA_DRIVER_PERMISSION_MODE"
	envBypass    = "CUA_DRIVER_DANGEROUSLY_BYPASS_APPROVALS"
)

// environment returns what the driver inherits, and the settings on top. Ours
// come last, so that no variable can turn on what only an option may.
func (l *Launcher) environment(options StartOptions) (inherited, settings []string) {
	inherited = child.DriverEnv(os.Environ())
	if len(l.config.Sandbox) > 0 {
		inherited = child.Merge(inherited, []string{
			"DISPLAY=", "WAYLAND_DISPLAY=", "XAUTHORITY=", "DBUS_SESSION_BUS_ADDRESS=", "AT_SPI_BUS_ADDRESS=",
		})
	}
	settings = slices.Concat(l.config.Env, options.Env)
	if len(l.config.Sandbox) == 0 {
		inherited = child.Merge(inherited, runtimeEnv(child.Merge(inherited, settings)))
	}
	telemetry, wayland := "0", ""
	if l.config.Telemetry {
		telemetry = "1"
	}
	// A sandbox has a display of its own, which cannot be seen from here.
	if l.config.Wayland && (len(l.config.Sandbox) > 0 || child.Getenv(child.Merge(inherited, settings), "WAYLAND_DISPLAY") != "") {
		wayland = "1"
	}
	return inherited, append(settings, envTelemetry+"="+telemetry, envUpdates+"=false", envWayland+"="+wayland, envMode+"=", envBypass+"=")
}

// runtimeEnv tells cuahost which library to load, unless env already says where
// to look. cuahost cannot search as this process does, because no child inherits
// a DESKHAND_* variable. If we find nothing, its own search reports the failure.
func runtimeEnv(env []string) []string {
	if child.Getenv(env, cuaruntime.EnvLibrary) != "" || child.Getenv(env, cuaruntime.EnvTools) != "" {
		return nil
	}
	library, err := cuaruntime.Find(cuaruntime.Version)
	if err != nil {
		return nil
	}
	return []string{cuaruntime.EnvLibrary + "=" + library}
}

// envCommand applies settings inside a sandbox, as few pass variables in.
func envCommand(settings []string) []string {
	argv := []string{"env"}
	for _, entry := range settings {
		if name, value, _ := strings.Cut(entry, "="); value == "" && name != "" {
			argv = append(argv, "-u", name)
		}
	}
	return append(argv, child.Merge(nil, settings)...)
}

// wantsOverlay resolves OverlayAuto for the display that c will use.
func (l *Launcher) wantsOverlay(c command) bool {
	if l.config.Overlay != driverio.OverlayAuto {
		return l.config.Overlay == driverio.OverlayOn
	}
	if c.sandboxed() {
		return false
	}
	env := c.environ()
	return l.goos == "windows" || l.goos == "linux" && !onWSL(env) && child.Getenv(env, "WAYLAND_DISPLAY") != ""
}

func onWSL(env []string) bool {
	return child.Getenv(env, "WSL_DISTRO_NAME") != "" || child.Getenv(env, "WSL_INTEROP") != ""
}

// wslPath turns C:\dir\file into /mnt/c/dir/file.
func wslPath(path string) string {
	if len(path) < 3 || path[1] != ':' || path[2] != '\\' && path[2] != '/' {
		return path
	}
	return "/mnt/" + strings.ToLower(path[:1]) + strings.ReplaceAll(path[2:], `\`, "/")
}
