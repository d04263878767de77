package desktop

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

const cgroupMount = "sys/fs/cgroup"

// A cgroup is the control group of one controller. In version 2, controllers share theirs.
type cgroup struct {
	dir string // relative to the root of the file system
	v1  bool
}

// ownCgroup returns the group of this process under a controller, such as "memory".
func ownCgroup(root fs.FS, controller string) (own cgroup, found bool) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch controllers, group, _ := strings.Cut(rest, ":"); controllers {
		case controller:
			return cgroup{path.Join(cgroupMount, controller, group), true}, true
		case "":
			own, found = cgroup{dir: path.Join(cgroupMount, group)}, true
		}
	}
	return own, found
}

// parentForDesktops returns the group in which a desktop's can be made. In
// version 2 a group that holds processes can have no children with limits, so
// desktops go beside the engine's, unless they would escape its limit on memory.
func parentForDesktops(root fs.FS, controller string) (cgroup, bool) {
	own, found := ownCgroup(root, controller)
	delegates := func(dir string) bool {
		enabled, _ := fs.ReadFile(root, path.Join(dir, "cgroup.subtree_control"))
		return strings.HasPrefix(dir, cgroupMount) && slices.Contains(strings.Fields(string(enabled)), controller)
	}
	if !found || own.v1 || delegates(own.dir) {
		return own, found
	}
	_, limited := readNumber(root, path.Join(own.dir, "memory.max"), "")
	above := cgroup{dir: path.Dir(own.dir)}
	return above, !limited && delegates(above.dir)
}

// makeCgroup returns a new group with a limit, or nil where this process may make none.
func makeCgroup(controller, name string, limit int64) *cgroup {
	parent, found := parentForDesktops(os.DirFS("/"), controller)
	if !found {
		return nil
	}
	group := &cgroup{path.Join(parent.dir, name), parent.v1}
	made := os.Mkdir(group.path(""), 0o755)
	if made != nil && !errors.Is(made, fs.ErrExist) { // Another controller may have made it.
		return nil
	}
	file, swap, swapLimit := controller+".max", "memory.swap.max", int64(0)
	if group.v1 && controller == "memory" {
		file, swap, swapLimit = "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", limit
	}
	if err := group.set(file, limit); err != nil {
		if made == nil {
			_ = os.Remove(group.path("")) // It is empty.
		}
		return nil
	}
	if controller == "memory" {
		_ = group.set(swap, swapLimit) // Not every kernel accounts for swap.
	}
	return group
}

func (g *cgroup) path(file string) string { return path.Join("/", g.dir, file) }

func (g *cgroup) set(file string, value int64) error {
	f, err := os.OpenFile(g.path(file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strconv.FormatInt(value, 10))
	return errors.Join(err, f.Close())
}

// entry is the file to which a process with one thread writes 0 to join the
// group. Moving a thread, which only version 1 can, spares a machine-wide lock.
func (g *cgroup) entry() string {
	if g.v1 {
		return g.path("tasks")
	}
	return g.path("cgroup.procs")
}

// count returns one of the group's counters. A nil group has counted nothing.
func (g *cgroup) count(v1File, v2File, label string) int64 {
	if g == nil {
		return 0
	}
	file := v2File
	if g.v1 {
		file = v1File
	}
	n, _ := readNumber(os.DirFS("/"), path.Join(g.dir, file), label)
	return n
}
