//go:build unix

package child

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// maxAdopted bounds the descendants recorded for one child.
const maxAdopted = 1024

// status is what the system says of a live process.
type status struct {
	started uint64 // tells it from a later process with the same id
	frozen  bool
}

// relative is an adopted descendant.
type relative struct {
	pid     int
	started uint64
}

func (r relative) status() (status, bool) {
	s, alive := inspect(r.pid)
	return s, alive && s.started == r.started
}

// family is a child and the processes that end with it.
type family struct {
	head     *os.Process
	tree     bool
	adopted  []relative
	watchdog *watchdog
	watched  []int // in kill(2)'s notation
}

func newFamily(head *os.Process, tree bool, w *watchdog) (*family, error) {
	f := &family{head: head, tree: tree, watchdog: w}
	if tree {
		f.watch(-head.Pid)
	} else if !hasParentDeathSignal {
		f.watch(head.Pid)
	}
	return f, nil
}

func (f *family) watch(target int) {
	f.watched = append(f.watched, target)
	f.watchdog.add(target)
}

func (f *family) adopt() {
	for queue := children(f.head.Pid); len(queue) > 0 && len(f.adopted) < maxAdopted; queue = queue[1:] {
		s, alive := inspect(queue[0])
		if !alive {
			continue
		}
		if r := (relative{queue[0], s.started}); !slices.Contains(f.adopted, r) {
			f.adopted = append(f.adopted, r)
			f.watch(r.pid)
		}
		queue = append(queue, children(queue[0])...)
	}
}

func (f *family) frozen() bool {
	s, _ := inspect(f.head.Pid)
	return s.frozen || slices.ContainsFunc(f.adopted, func(r relative) bool {
		s, alive := r.status()
		return alive && s.frozen
	})
}

func (f *family) terminate() { f.signal(syscall.SIGTERM) }
func (f *family) kill()      { f.signal(syscall.SIGKILL) }

func (f *family) signal(sig syscall.Signal) {
	if f.tree {
		f.adopt() // agents run their tools in groups of their own
		_ = syscall.Kill(-f.head.Pid, sig)
	}
	for _, r := range f.adopted {
		if _, alive := r.status(); alive {
			_ = syscall.Kill(r.pid, sig)
		}
	}
	if !f.tree || sig == syscall.SIGKILL {
		_ = f.head.Signal(sig)
	}
}

// end kills what remains after the head's exit. It polls for the adopted,
// because only a parent can wait.
func (f *family) end(deadline time.Time) {
	f.kill()
	for _, r := range f.adopted {
		for _, alive := r.status(); alive && time.Now().Before(deadline); _, alive = r.status() {
			time.Sleep(time.Millisecond)
		}
	}
	for _, target := range f.watched {
		f.watchdog.remove(target)
	}
}
