package desktop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/deskhand-engine/deskhand/messages"
)

// systemPaths are what a confined desktop may read of this machine, where they exist.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/etc", "/sys/devices/system/cpu",
	"/var/cache/fontconfig", "/var/lib/dbus", "/var/lib/libreoffice", "/var/spool/libreoffice",
	"/run/systemd/resolve/stub-resolv.conf", "/run/systemd/resolve/resolv.conf", "/run/NetworkManager/resolv.conf",
}

// secretPaths are covered, because an engine that runs as root could read them.
var secretPaths = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"}

func checkConfinement(level messages.Confinement) error {
	if level == messages.ConfineNone {
		return nil
	}
	for _, program := range []string{"bwrap", "nsenter", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: confinement needs %s; on Debian or Ubuntu, run: sudo apt-get install bubblewrap util-linux", ErrUnavailable, program)
		}
	}
	return nil
}

// startSandbox has bubblewrap make the desktop's namespaces, and hold them. The
// other parts, each driver and each program enter them later, so that they see
// each other and an app outlives the driver that launched it.
func (d *Desktop) startSandbox(ctx context.Context) (*Process, error) {
	if err := d.linkDisplay(); err != nil {
		return nil, err
	}
	info, err := d.Scratch()
	if err != nil {
		return nil, err
	}
	defer info.Close()
	p, _, err := d.launch(ctx, command{
		name:  "bubblewrap",
		argv:  slices.Concat(d.mark.prefix(part), d.bubblewrap(), []string{"--info-fd", "3", "/bin/sh", "-c", "echo ready; exec sleep infinity"}),
		env:   d.partEnv(),
		files: []*os.File{info},
		ready: "ready",
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: confinement needs user namespaces, which this machine may forbid: %w", ErrUnavailable, err)
	}
	if err != nil {
		return nil, err
	}
	var sandbox struct {
		PID int `json:"child-pid"`
	}
	if err := json.NewDecoder(io.NewSectionReader(info, 0, 1<<16)).Decode(&sandbox); err != nil {
		_ = p.started.Kill()
		return nil, fmt.Errorf("read bubblewrap's report: %w", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.enter, d.sandboxPID = d.entrance(sandbox.PID), sandbox.PID
	return p, nil
}

// bubblewrap maps this user to root, because for any other id it would nest a
// second user namespace, from which nsenter cannot join the rest.
func (d *Desktop) bubblewrap() []string {
	argv := []string{
		"bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc", "--new-session",
		"--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/tmp", "--bind", d.path("x11"), socketDir,
	}
	if d.options.Confine == messages.ConfineNetwork {
		argv = append(argv, "--unshare-net")
	}
	for _, path := range slices.Concat(systemPaths, d.readable, []string{d.path("Xauthority"), d.path("bus.conf")}) {
		argv = append(argv, "--ro-bind-try", path, path)
	}
	for _, path := range secretPaths {
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			argv = append(argv, "--tmpfs", path)
		default:
			argv = append(argv, "--ro-bind", os.DevNull, path)
		}
	}
	for _, path := range []string{d.path("run"), d.TempDir(), d.home} {
		argv = append(argv, "--bind", path, path)
	}
	return append(argv, "--remount-ro", "/", "--chdir", d.home)
}

// entrance returns the words that run a command in the sandbox whose first
// process is pid. Whoever enters has every privilege over its mounts, so
// unshare gives those up and restores the user's own id. setsid puts the
// engine's terminal out of reach.
func (d *Desktop) entrance(pid int) []string {
	argv := []string{"nsenter", "--target", strconv.Itoa(pid), "--user", "--preserve-credentials", "--mount", "--pid", "--ipc", "--root", "--wd"}
	if d.options.Confine == messages.ConfineNetwork {
		argv = append(argv, "--net")
	}
	return append(argv, "--", "unshare", "--map-user", strconv.Itoa(os.Getuid()), "--map-group", strconv.Itoa(os.Getgid()), "--", "setsid")
}

// linkDisplay lets this process reach the confined X server by its display's name.
func (d *Desktop) linkDisplay() error {
	for _, dir := range []string{d.path("x11"), socketDir} {
		if err := os.Mkdir(dir, 0o700); err == nil {
			_ = os.Chmod(dir, os.ModeSticky|0o777) // X servers insist on this mode.
		}
	}
	err := os.Symlink(d.path("x11", "X"+d.number), displaySocket(d.number))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
