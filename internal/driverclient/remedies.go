package driverclient

import (
	"fmt"
	"strings"
)

// macPermissions maps the driver's checks to the panes of System Settings that mend them.
var macPermissions = map[string]string{
	"tcc_accessibility":         "Accessibility",
	"ax_capability":             "Accessibility",
	"tcc_screen_recording":      "Screen & System Audio Recording",
	"screen_capture_capability": "Screen & System Audio Recording",
}

var remedies = map[[2]string]string{
	{"linux", "ax_capability"}:               "install at-spi2-core, and pass DISPLAY and DBUS_SESSION_BUS_ADDRESS to the engine",
	{"linux", "screen_capture_capability"}:   "pass DISPLAY to the engine, or use --desktop private; on Wayland, set wayland to true",
	{"windows", "ax_capability"}:             interactiveSession,
	{"windows", "screen_capture_capability"}: interactiveSession,
}

const interactiveSession = "run the engine in your signed-in, unlocked desktop session, and not as a service or over SSH"

// remedy says how to mend one of the driver's own checks on its system, or is
// empty where the driver's hint is all that is known.
func (d *Driver) remedy(check string) string {
	system := d.launcher.OS()
	pane, isPermission := macPermissions[check]
	switch {
	case system != "darwin" || !isPermission:
		return remedies[[2]string{system, check}]
	case d.ownsInput: // macOS holds the app that started us responsible for our children.
		return fmt.Sprintf("in System Settings > Privacy & Security > %s, allow the app that runs the engine, such as your terminal, and restart that app", pane)
	}
	return fmt.Sprintf("run `cua-driver permissions grant`, or allow CuaDriver in System Settings > Privacy & Security > %s", pane)
}

// startRemedy is for a driver that could not so much as print its manifest.
func startRemedy(stderr string) string {
	if strings.Contains(stderr, "error while loading shared libraries") {
		return "install the libraries that it needs (on Debian: libx11-6 libxi6 libxkbcommon0)"
	}
	return upgradeRemedy
}
