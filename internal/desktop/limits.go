package desktop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// joinScript joins the control groups whose files come before "--", and becomes the command that follows.
const joinScript = `while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift; exec "$@"`

// limits holds a desktop's share of the machine.
type limits struct {
	// Each is nil where no control group can be had.
	memory, processes *cgroup
	ownKills          atomic.Int64 // for memory, where no control group does it
	// How often each limit had been met when that was last told.
	toldKills, toldForks atomic.Int64

	began time.Time // Files from before it do not count.
	// These are Watch's own.
	nextMeasure time.Time
	tolerated   int64 // the disk space for which the apps were last ended
}

func (d *Desktop) prepareLimits() {
	name := filepath.Base(d.dir)
	d.limits.memory = makeCgroup("memory", name, d.options.Memory)
	d.limits.processes = makeCgroup("pids", name, int64(d.options.Processes))
	if info, err := os.Stat(d.dir); err == nil {
		d.limits.began = changeTime(info) // The clock of files is coarser than ours.
	}
}

// eachGroup returns something of each of the desktop's control groups.
func (l *limits) eachGroup(of func(*cgroup) string) (all []string) {
	for _, group := range []*cgroup{l.memory, l.processes} {
		if group != nil {
			all = append(all, of(group))
		}
	}
	return slices.Compact(all)
}

func (l *limits) groupDirs() []string {
	return l.eachGroup(func(g *cgroup) string { return g.path("") })
}

// join returns the words that run a command in the desktop's control groups.
func (l *limits) join() []string {
	entries := l.eachGroup((*cgroup).entry)
	if len(entries) == 0 {
		return nil
	}
	return slices.Concat([]string{"/bin/sh", "-c", joinScript, "sh"}, entries, []string{"--"})
}

// resourceLimits returns prlimit's options for what no control group holds.
func (d *Desktop) resourceLimits() []string {
	options := []string{fmt.Sprint("--fsize=", withinOwnLimit(limitFileSize, d.options.Disk))}
	if d.limits.memory == nil {
		options = append(options, fmt.Sprint("--data=", withinOwnLimit(limitData, d.options.Memory)))
	}
	if d.limits.processes == nil && d.canCountProcesses() {
		options = append(options, fmt.Sprint("--nproc=", withinOwnLimit(limitProcesses, int64(d.options.Processes))))
	}
	return options
}

// canCountProcesses reports whether the resource limit would count the desktop's
// processes alone. Outside a sandbox it counts all of the user's, and it exempts root.
func (d *Desktop) canCountProcesses() bool { return d.confined() && os.Getuid() != 0 }

// describeLimits says, for a person, which limits hold and by what means.
func (d *Desktop) describeLimits() string {
	o := d.options
	memory, processes := "for each process, by a resource limit", "processes are not limited, which needs a control group or confinement"
	if d.confined() {
		memory, processes = memory+", and in all, by measuring", fmt.Sprintf("%d processes, by measuring", o.Processes)
	}
	if d.limits.memory != nil {
		memory = "in all, by a control group"
	}
	if d.limits.processes != nil {
		processes = fmt.Sprintf("%d processes, by a control group", o.Processes)
	} else if d.canCountProcesses() {
		processes = fmt.Sprintf("%d processes, by a resource limit", o.Processes)
	}
	return fmt.Sprintf("%s of memory %s; %s; %s of disk, by measuring", formatSize(o.Memory), memory, processes, formatSize(o.Disk))
}

// TakeLimitsMet says which limits the desktop has run into since it was last called.
func (d *Desktop) TakeLimitsMet() (notes []string) {
	l := &d.limits
	if kills := l.memory.count("memory.oom_control", "memory.events", "oom_kill ") + l.ownKills.Load(); kills > l.toldKills.Swap(kills) {
		notes = append(notes, fmt.Sprintf("the desktop ran out of its %s of memory, so an app or a page was ended", formatSize(d.options.Memory)))
	}
	if forks := l.processes.count("pids.events", "pids.events", "max "); forks > l.toldForks.Swap(forks) {
		notes = append(notes, fmt.Sprintf("the desktop reached its limit of %d processes, so something could not start", d.options.Processes))
	}
	return notes
}
