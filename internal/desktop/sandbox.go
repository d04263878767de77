package desktop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// systemPaths are what a confined desktop may read of this machine, where they exist.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/etc", "/sys/devices/system/cpu",
	"/var/cache/fontconfig", "/var/lib/dbus", "/var/lib/libreoffice", "/var/spool/libreoffice",
	"/run/systemd/resolve/stub-resolv.conf", "/run/systemd/resolve/resolv.conf", "/run/NetworkManager/resolv.conf",
}

// sandboxGroups is a confined desktop's /etc/group, with the only two ids that exist there.
// If it named a group "tty", xterm would fail to give that its terminal, and exit.
const sandboxGroups = "root:x:0:\nnogroup:x:65534:\n"

// secretsIn returns what is in dir that not every user may read. In /etc
// those are passwords, keys and the settings of services, perhaps the engine's own.
func secretsIn(dir string) (secrets []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return nil //nolint:nilerr // What we cannot read, the desktop cannot either.
		}
		const othersMayRead = 0o004
		if info, err := entry.Info(); err != nil || info.Mode()&othersMayRead != 0 {
			return nil //nolint:nilerr // It has gone.
		}
		secrets = append(secrets, path)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return secrets
}

// cannotConfine is the error of a sandbox that could not be made or entered.
func cannotConfine(cause error) error {
	return fmt.Errorf("%w: confinement needs user namespaces, which this machine seems to forbid (%w). "+
		"On Ubuntu 24.04 and later, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. In a container, allow them in its seccomp and AppArmor profiles. %s",
		ErrUnavailable, cause, withoutConfinement)
}

// startSandbox has bubblewrap make the desktop's namespaces, and hold them. The
// other parts, each driver and each program enter them later, so that they see
// each other and an app outlives the driver that launched it.
func (d *Desktop) startSandbox(ctx context.Context) (*Process, error) {
	if err := errors.Join(d.linkDisplay(), d.renewVolatile()); err != nil {
		return nil, err
	}
	info, err := d.Scratch()
	if err != nil {
		return nil, err
	}
	defer info.Close()
	p, _, err := d.launch(ctx, command{
		name:  "bubblewrap",
		argv:  slices.Concat(d.limits.join(), d.mark.prefix(part), d.bubblewrap(), []string{"--info-fd", "3", "/bin/sh", "-c", "echo ready; exec sleep infinity"}),
		env:   d.partEnv(),
		files: []*os.File{info},
		ready: "ready",
	})
	if err != nil && ctx.Err() == nil {
		return nil, cannotConfine(err)
	}
	if err != nil {
		return nil, err
	}
	var sandbox struct {
		PID int `json:"child-pid"`
	}
	err = json.NewDecoder(io.NewSectionReader(info, 0, 1<<16)).Decode(&sandbox)
	if err == nil && d.share != nil {
		err = d.share.SetSandbox(sandbox.PID)
	}
	if err != nil {
		_ = p.started.Kill()
		return nil, fmt.Errorf("find bubblewrap's sandbox: %w", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sandboxPID = sandbox.PID
	return p, nil
}

// renewVolatile makes the folder that holds the sandbox's /tmp and /dev/shm. On
// disk they count against its limit, whereas a tmpfs could take half the memory.
// Each sandbox gets a new one, since bubblewrap would follow links left in the old.
func (d *Desktop) renewVolatile() (err error) {
	if d.volatile != "" {
		_ = os.RemoveAll(d.volatile) // At worst it goes with the desktop.
	}
	if d.volatile, err = os.MkdirTemp(d.dir, "volatile-"); err != nil {
		return err
	}
	return errors.Join(mkdirShared(filepath.Join(d.volatile, "tmp")), mkdirShared(filepath.Join(d.volatile, "shm")))
}

// mkdirShared makes a folder with the mode of /tmp, on which X servers insist.
func mkdirShared(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, os.ModeSticky|0o777)
}

// bubblewrap maps this user to root, because for any other id it would nest a
// second user namespace, from which nsenter cannot join the rest.
func (d *Desktop) bubblewrap() []string {
	argv := []string{
		"bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc", "--unshare-net", "--new-session",
		"--proc", "/proc", "--dev", "/dev",
	}
	readOnly := []string{"--remount-ro", "/dev", "--remount-ro", "/"}
	for _, m := range d.mounts() {
		if m.option == "--tmpfs" {
			argv, readOnly = append(argv, m.option, m.at), append(readOnly, "--remount-ro", m.at)
		} else {
			argv = append(argv, m.option, m.source, m.at)
		}
	}
	return slices.Concat(argv, readOnly, []string{"--chdir", d.home})
}

// A mount is one of bubblewrap's options.
type mount struct{ option, source, at string }

// mounts lists a folder before what is within it, so that the narrower rule wins.
func (d *Desktop) mounts() []mount {
	mounts := []mount{
		{"--bind", filepath.Join(d.volatile, "tmp"), "/tmp"},
		{"--bind", filepath.Join(d.volatile, "shm"), "/dev/shm"},
		{"--bind", d.path("x11"), socketDir},
		{"--ro-bind", d.path("group"), "/etc/group"},
	}
	for _, path := range slices.Concat(systemPaths, d.readable, []string{d.path("Xauthority"), d.path("bus.conf"), d.path("proxy")}) {
		mounts = append(mounts, mount{"--ro-bind-try", path, path})
	}
	shown := slices.Concat(systemPaths, d.readable, []string{d.home})
	for _, path := range slices.Concat(secretsIn("/etc"), d.hidden, []string{filepath.Dir(d.dir)}) {
		if !slices.Contains(d.readable, path) {
			mounts = append(mounts, covers(path, shown)...)
		}
	}
	for _, path := range []string{d.path("run"), d.TempDir(), d.home} {
		mounts = append(mounts, mount{"--bind", path, path})
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.at), len(b.at)) })
	return mounts
}

// covers returns the mounts that hide a path wherever the shown folders would reveal it.
func covers(hidden string, shown []string) (mounts []mount) {
	info, err := os.Stat(hidden)
	if err != nil {
		return nil
	}
	hidden, _ = filepath.Abs(hidden)
	hidden, _ = filepath.EvalSymlinks(hidden)
	for _, folder := range shown {
		source, err := filepath.EvalSymlinks(folder)
		within, isWithin := strings.CutPrefix(hidden, source+"/")
		switch {
		case err != nil || !isWithin:
		case info.IsDir():
			mounts = append(mounts, mount{option: "--tmpfs", at: filepath.Join(folder, within)})
		default:
			mounts = append(mounts, mount{"--ro-bind", os.DevNull, filepath.Join(folder, within)})
		}
	}
	return mounts
}

// enter returns the words that run a command in the sandbox. The command then
// has every privilege over the sandbox's mounts, so dropPrivileges must follow.
func (d *Desktop) enter() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return []string{"nsenter", "--target", strconv.Itoa(d.sandboxPID), "--user", "--preserve-credentials", "--mount", "--pid", "--ipc", "--net", "--root", "--wd", "--"}
}

// dropPrivileges also restores the user's own id, and puts the engine's terminal out of reach.
func dropPrivileges() []string {
	return []string{"unshare", "--map-user", strconv.Itoa(os.Getuid()), "--map-group", strconv.Itoa(os.Getgid()), "--", "setsid"}
}

// linkDisplay lets other programs reach the confined X server by its display's name.
func (d *Desktop) linkDisplay() error {
	for _, dir := range []string{d.path("x11"), socketDir} {
		_ = mkdirShared(dir) // It is usually there.
	}
	err := os.Symlink(d.path("x11", "X"+d.number), displaySocket(d.number))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
