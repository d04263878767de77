package desktop

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file decides what a confined desktop sees of this machine's files.

// systemPaths are what a confined desktop may read of this machine, where they exist.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/etc", "/sys/devices/system/cpu",
	"/var/cache/fontconfig", "/var/lib/dbus", "/var/lib/libreoffice", "/var/spool/libreoffice",
}

// resolverConfig names the machine's name servers. It is often a link out of systemPaths.
var resolverConfig = "/etc/resolv.conf"

// A mount is one of bubblewrap's options.
type mount struct{ option, source, at string }

// mounts lists a folder before what is within it, so that the narrower rule wins.
func (d *Desktop) mounts() []mount {
	mounts := []mount{
		{"--bind", filepath.Join(d.volatile, "tmp"), "/tmp"},
		{"--bind", filepath.Join(d.volatile, "tmp"), "/var/tmp"},
		{"--bind", filepath.Join(d.volatile, "shm"), "/dev/shm"},
		{"--bind", d.path("x11"), socketDir},
		{"--ro-bind", d.path("group"), "/etc/group"},
	}
	for _, path := range slices.Concat(systemPaths, linkTarget(resolverConfig), d.readable, []string{d.path("Xauthority"), d.path("bus.conf"), d.path("proxy")}) {
		mounts = append(mounts, mount{"--ro-bind-try", path, path})
	}
	given := append(slices.Clone(d.readable), d.home)
	for _, path := range usersFiles() {
		if !isWithin(path, given) {
			mounts = append(mounts, covers(path, systemPaths)...)
		}
	}
	shown := slices.Concat(systemPaths, given)
	for _, path := range append(slices.Clone(d.hidden), filepath.Dir(d.dir)) {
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

func isWithin(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}

// linkTarget returns the path, if any, that must be shown for a link among systemPaths to lead to its file.
func linkTarget(link string) []string {
	target, err := os.Readlink(link)
	if err == nil && !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	if err == nil && isWithin(target, systemPaths) { // Another link leads on from there.
		target, err = filepath.EvalSymlinks(target)
	}
	if err != nil {
		return nil
	}
	return []string{target}
}

// hideAgain covers what has been replaced since the sandbox hid it, as an editor
// replaces the file that it saves. The kernel drops the cover with the old file.
func (d *Desktop) hideAgain(ctx context.Context) {
	d.mu.Lock()
	root, mounts := fmt.Sprintf("/proc/%d/root", d.sandboxPID), d.mounted
	d.mu.Unlock()
	for i, m := range mounts {
		isCover := m.option == "--tmpfs" || m.source == os.DevNull
		if !isCover || slices.ContainsFunc(mounts[i+1:], func(later mount) bool { return later.at == m.at }) {
			continue
		}
		ours, ourErr := os.Lstat(m.at)
		theirs, theirErr := os.Lstat(root + m.at)
		if ourErr != nil || theirErr != nil || !os.SameFile(ours, theirs) {
			continue
		}
		cover := []string{"--bind", os.DevNull}
		if ours.IsDir() {
			cover = []string{"--read-only", "--types", "tmpfs", "tmpfs"}
		}
		// It runs with every privilege over the sandbox, so it may find nothing in the home.
		argv := slices.Concat(d.enter(), []string{"/bin/mount", "--no-mtab", "--internal-only"}, cover, []string{m.at})
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = []string{}
		_ = cmd.Run() // The next probe tries again.
	}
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
		within, isBelow := strings.CutPrefix(hidden, source+"/")
		switch {
		case err != nil || !isBelow:
		case info.IsDir():
			mounts = append(mounts, mount{option: "--tmpfs", at: filepath.Join(folder, within)})
		default:
			mounts = append(mounts, mount{"--ro-bind", os.DevNull, filepath.Join(folder, within)})
		}
	}
	return mounts
}

// secretDepths says how deep each folder is searched for secrets. /opt can hold a million files.
var secretDepths = map[string]int{"/etc": math.MaxInt, "/usr/local/etc": math.MaxInt, "/opt": 3}

// systemsOwn matches the folders among systemPaths that hold no project of a user's.
var systemsOwn = regexp.MustCompile(`^/usr/local$|^/etc|^/usr(/local)?/(s?bin|lib|share|games)`)

// usersFiles returns what lies among systemPaths and yet is not for every desktop to read.
// Containers often keep a service, with its keys, in /usr/src/app or /opt/app.
func usersFiles() []string {
	paths := []string{"/usr/src"}
	for dir, depth := range secretDepths {
		paths = append(paths, secretsIn(dir, depth)...)
	}
	working, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	for _, dir := range []string{working, home} {
		if dir, err := filepath.EvalSymlinks(dir); err == nil && !systemsOwn.MatchString(dir) {
			paths = append(paths, dir)
		}
	}
	return paths
}

// secretsIn returns what not every user may read, down to a depth below dir. Those
// are passwords, keys and the settings of services, perhaps the engine's own.
func secretsIn(dir string, depth int) (secrets []string) {
	entries, _ := os.ReadDir(dir) // What we cannot read, the desktop cannot either.
	for _, entry := range entries {
		const othersMayRead = 0o004
		path := filepath.Join(dir, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil || !entry.IsDir() && !entry.Type().IsRegular():
		case info.Mode()&othersMayRead == 0 || entry.Name() == ".env":
			secrets = append(secrets, path)
		case entry.IsDir() && depth > 1:
			secrets = append(secrets, secretsIn(path, depth-1)...)
		}
	}
	return secrets
}
