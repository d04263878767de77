package desktop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const accessibilityService = "org.a11y.Bus.service"

var programs = []struct{ name, debianPackage string }{
	{"Xvfb", "xvfb"},
	{"openbox", "openbox"},
	{"dbus-daemon", "dbus"},
	{"dbus-send", "dbus"},
}

// Check reports what this machine lacks for Start, and how to install it.
func Check() error {
	var missing, packages []string
	for _, program := range programs {
		if _, err := exec.LookPath(program.name); err != nil {
			missing = append(missing, program.name)
			packages = append(packages, program.debianPackage)
		}
	}
	if findAccessibilityService() == "" {
		missing = append(missing, "the accessibility bus")
		packages = append(packages, "at-spi2-core")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%w: missing %s; on Debian or Ubuntu, run: sudo apt-get install %s",
		ErrUnavailable, strings.Join(missing, ", "), strings.Join(slices.Compact(packages), " "))
}

// findAccessibilityService returns the file that tells a session bus how to
// start at-spi, whose launcher is in a different place on each distribution.
func findAccessibilityService() string {
	for _, dir := range append(filepath.SplitList(os.Getenv("XDG_DATA_DIRS")), "/usr/local/share", "/usr/share") {
		path := filepath.Join(dir, "dbus-1", "services", accessibilityService)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}
