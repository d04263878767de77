package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/desktop/netshare"
	"github.com/deskhand-engine/deskhand/messages"
)

const accessibilityService = "org.a11y.Bus.service"

const withoutConfinement = "To let every desktop's apps do whatever you can, say --desktop-confine none"

// A requirement is a program, and the Debian package that has it.
type requirement struct{ program, debianPackage string }

var (
	forAny = []requirement{
		{"Xvfb", "xvfb"}, {"openbox", "openbox"}, {"dbus-daemon", "dbus"}, {"dbus-send", "dbus"}, {"prlimit", "util-linux"}, {"setsid", "util-linux"},
	}
	forSandbox = []requirement{{"nsenter", "util-linux"}, {"unshare", "util-linux"}, {"bwrap", "bubblewrap"}}
	forProxy   = requirement{"socat", "socat"}
)

// A MissingError names what must be installed. It matches ErrUnavailable.
type MissingError struct {
	Programs []string
	// Packages are Debian's and Ubuntu's.
	Packages []string
}

func (e *MissingError) Error() string {
	text := fmt.Sprintf("%v: missing %s; on Debian or Ubuntu, run: sudo apt-get install %s", ErrUnavailable, strings.Join(e.Programs, ", "), strings.Join(e.Packages, " "))
	if slices.Equal(e.Programs, []string{"bwrap"}) {
		text += ". " + withoutConfinement
	}
	return text
}

func (*MissingError) Unwrap() error { return ErrUnavailable }

// Check reports what this machine lacks for Start, and how to install it.
func Check() error { return checkPrograms(hostNetwork) }

// CheckFor is Check for a desktop with these options.
func CheckFor(options messages.DesktopOptions) error {
	return checkPrograms(chooseNetwork(WithDefaults(options), netshare.Possible()))
}

func checkPrograms(n network) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: it needs Linux, and this is %s; use the machine's own desktop", ErrUnavailable, runtime.GOOS)
	}
	needed := forAny
	if n != hostNetwork {
		needed = slices.Concat(needed, forSandbox)
	}
	if n == proxiedNetwork {
		needed = append(needed, forProxy)
	}
	missing := &MissingError{}
	for _, r := range needed {
		if _, err := exec.LookPath(r.program); err != nil {
			missing.Programs, missing.Packages = append(missing.Programs, r.program), append(missing.Packages, r.debianPackage)
		}
	}
	if accessibilityLauncher() == "" {
		missing.Programs, missing.Packages = append(missing.Programs, "the accessibility bus"), append(missing.Packages, "at-spi2-core")
	}
	if len(missing.Programs) == 0 {
		return nil
	}
	missing.Packages = slices.Compact(missing.Packages)
	return missing
}

// A Trial is what Try found out, in words for a person.
type Trial struct{ Confinement, Limits string }

// Try finds out whether this machine can give a desktop these options, by
// making its sandbox and running a program there.
func Try(ctx context.Context, options messages.DesktopOptions) (_ Trial, err error) {
	options.Home = messages.FreshHome // A kept one may be in use.
	d, err := New(options, nil)
	if err != nil {
		return Trial{}, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if d.confined() {
		if _, err := d.startSandbox(ctx); err != nil {
			return Trial{}, err
		}
	}
	if _, err = d.Run(ctx, Program{Argv: []string{"true"}}); err != nil && d.confined() && ctx.Err() == nil {
		err = cannotConfine(err)
	}
	return Trial{d.describeConfinement(), d.describeLimits()}, err
}

func (d *Desktop) describeConfinement() string {
	switch {
	case d.network == hostNetwork:
		return "none: apps can do whatever you can"
	case d.network == openNetwork:
		return "files: apps see only their own files and processes, and reach any host, but no other desktop"
	case d.network == closedNetwork:
		return "network: apps see only their own files and processes, and reach no host"
	case d.options.Hosts == nil:
		return "files: apps see only their own files and processes; they reach other hosts only through an HTTP proxy, since this machine lacks or forbids seccomp's notifications of Linux 5.9"
	}
	return "network: apps see only their own files and processes, and reach only " + strings.Join(d.options.Hosts, ", ")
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
