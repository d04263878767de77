package desktop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const accessibilityService = "org.a11y.Bus.service"

var programs = []struct{ name, debianPackage string }{
	{"Xvfb", "xvfb"},
	{"openbox", "openbox"},
	{"dbus-daemon", "dbus"},
	{"dbus-send", "dbus"},
	{"prlimit", "util-linux"},
	{"setsid", "util-linux"},
}

// Check reports what this machine lacks for Start, and how to install it.
func Check() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: it needs Linux, and this is %s; use the machine's own desktop", ErrUnavailable, runtime.GOOS)
	}
	var missing, packages []string
	for _, program := range programs {
		if _, err := exec.LookPath(program.name); err != nil {
			missing = append(missing, program.name)
			packages = append(packages, program.debianPackage)
		}
	}
	if accessibilityLauncher() == "" {
		missing = append(missing, "the accessibility bus")
		packages = append(packages, "at-spi2-core")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%w: missing %s; on Debian or Ubuntu, run: sudo apt-get install %s",
		ErrUnavailable, strings.Join(missing, ", "), strings.Join(slices.Compact(packages), " "))
}

// accessibilityLauncher returns the program that runs the accessibility bus. It
// is in a different place on each distribution, which its service file names.
func accessibilityLauncher() string {
	for _, dir := range append(filepath.SplitList(os.Getenv("XDG_DATA_DIRS")), "/usr/local/share", "/usr/share") {
		service, _ := os.ReadFile(filepath.Join(dir, "dbus-1", "services", accessibilityService))
		_, command, _ := strings.Cut(string(service), "\nExec=")
		if words := strings.Fields(command); len(words) > 0 && filepath.IsAbs(dir) {
			return words[0]
		}
	}
	return ""
}
