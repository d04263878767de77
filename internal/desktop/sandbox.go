package desktop

import (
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
)

// sandboxGroups is a confined desktop's /etc/group, with the only two ids that exist there.
// If it named a group "tty", xterm would fail to give that its terminal, and exit.
const sandboxGroups = "root:x:0:\nnogroup:x:65534:\n"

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
	mounts := d.mounts()
	p, _, err := d.launch(ctx, command{
		name:  "bubblewrap",
		argv:  slices.Concat(d.limits.join(), d.mark.prefix(part), d.bubblewrap(mounts), []string{"--info-fd", "3", "/bin/sh", "-c", "echo ready; exec sleep infinity"}),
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
	d.sandboxPID, d.mounted = sandbox.PID, mounts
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
func (d *Desktop) bubblewrap(mounts []mount) []string {
	argv := []string{
		"bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc", "--unshare-net", "--new-session",
		"--proc", "/proc", "--dev", "/dev",
		"--die-with-parent", // A service manager may kill the keeper with us, and miss the desktop's control group.
	}
	readOnly := []string{"--remount-ro", "/dev", "--remount-ro", "/"}
	for _, m := range mounts {
		if m.option == "--tmpfs" {
			argv, readOnly = append(argv, m.option, m.at), append(readOnly, "--remount-ro", m.at)
		} else {
			argv = append(argv, m.option, m.source, m.at)
		}
	}
	return slices.Concat(argv, readOnly, []string{"--chdir", d.home})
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
