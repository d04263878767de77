package desktop

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A mark tells a desktop's processes from all others. It is a huge random value
// of the limit on file locks, which Linux hands down to every descendant, shows
// in /proc, and has not enforced since 2.4. A process group or a variable would
// not do: a daemon leaves the one, and a browser overwrites the other.
type mark int64

// A role is the last digit of a process's mark.
type role int

const (
	app  role = iota // the driver, and whatever is launched
	part             // the desktop's own servers
)

const (
	markPoll = 10 * time.Millisecond
	// killLimit can be used up only by a process that is stuck in the kernel.
	killLimit = 5 * time.Second
)

func newMark() mark { return mark(1e16 + rand.Int64N(9e16)) }

// prefix returns the words that run a command with the mark, and with more of prlimit's options.
func (m mark) prefix(r role, limits ...string) []string {
	return slices.Concat([]string{"prlimit", fmt.Sprintf("--locks=%d%d:", m, r)}, limits, []string{"--"})
}

// pattern matches the limits file of a marked process in either role, for grep.
func (m mark) pattern() string { return fmt.Sprintf("^Max file locks  *%d[01] ", m) }

func (m mark) isOn(pid int, roles ...role) bool {
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
	for _, r := range roles {
		if bytes.Contains(limits, fmt.Appendf(nil, " %d%d ", m, r)) {
			return true
		}
	}
	return false
}

// find returns the live processes in these roles, each with its parent.
func (m mark) find(roles ...role) (parents map[int]int) {
	parents = map[int]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !m.isOn(pid, roles...) {
			continue
		}
		if fields := statFields(pid); len(fields) > statParent && fields[statState] != "Z" {
			parents[pid], _ = strconv.Atoi(fields[statParent])
		}
	}
	return parents
}

const statState, statParent, statCaughtSignals = 0, 1, 31

// statFields returns the fields of a process's stat file that follow its name.
func statFields(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// namespaceIDs returns a process's id in each pid namespace that it is in, from the outermost.
func namespaceIDs(pid int) (ids []int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	for word := range strings.FieldsSeq(line) {
		id, _ := strconv.Atoi(word)
		ids = append(ids, id)
	}
	return ids
}

// exitSignal is a hangup, as at a logout, for a process that handles one.
// Chromium saves its cookies then, whereas on SIGTERM it exits without them.
func exitSignal(pid int) os.Signal {
	if fields := statFields(pid); len(fields) > statCaughtSignals {
		caught, _ := strconv.ParseUint(fields[statCaughtSignals], 10, 64)
		if caught&(1<<(syscall.SIGHUP-1)) != 0 {
			return syscall.SIGHUP
		}
	}
	return syscall.SIGTERM
}

// signal holds the process before it checks the mark, so that it cannot hit a
// stranger who has been given the same id.
func (m mark) signal(pid int, signal os.Signal) {
	if pid <= 0 {
		return
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return
	}
	defer func() { _ = process.Release() }()
	if m.isOn(pid, app, part) {
		_ = process.Signal(signal)
	}
}

// askAppsToExit signals only the topmost process of each app, which ends its
// own helpers once they have saved their work.
func (m mark) askAppsToExit(grace time.Duration) {
	asked := map[int]bool{}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(5 * markPoll) {
		apps := m.find(app)
		if len(apps) == 0 {
			return
		}
		for pid, parent := range apps {
			if _, isHelper := apps[parent]; !isHelper && !asked[pid] {
				asked[pid] = true
				m.signal(pid, exitSignal(pid))
			}
		}
	}
}

// killAll looks again after each round, since a process may have forked.
func (m mark) killAll() {
	for deadline := time.Now().Add(killLimit); time.Now().Before(deadline); time.Sleep(markPoll) {
		left := m.find(app, part)
		if len(left) == 0 {
			return
		}
		for pid := range left {
			m.signal(pid, os.Kill)
		}
	}
}
