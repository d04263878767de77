// Package process starts apps that outlive the engine, and tells from Linux's
// /proc what they are doing. Elsewhere it finds no process.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// Find returns the path of a program on the PATH of env, or "".
func Find(name string, env []string) string {
	folders := filepath.SplitList(child.Getenv(env, "PATH"))
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		if candidate := filepath.Join(folder, name); filepath.IsAbs(candidate) {
			if path, err := exec.LookPath(candidate); err == nil {
				return path
			}
		}
	}
	return ""
}

// CanStart reports whether this machine has what Start needs.
func CanStart(env []string) bool { return Find("setsid", env) != "" }

// Start runs a program in a session of its own, whose id is its pid. It is no child
// of this process, which therefore has nothing to wait for and no zombie to keep.
func Start(ctx context.Context, argv, env []string) (pid int, err error) {
	const script = `echo $$; exec "$@" >/dev/null 2>&1`
	cmd := exec.CommandContext(ctx, Find("setsid", env), append([]string{"--fork", "/bin/sh", "-c", script, "sh"}, argv...)...)
	cmd.Env = env
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("start the program: %w", err)
	}
	pid, err = strconv.Atoi(string(bytes.TrimSpace(out)))
	if err != nil {
		return 0, errors.New("start the program: it did not tell its pid")
	}
	return pid, nil
}

// status is what the kernel says of a process. It is zero for one that has ended.
type status struct {
	busy            bool // its main thread is running, or waits for a processor or a disk
	stopped         bool
	parent, session int
}

func statusOf(pid int) status {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // The name before it can hold anything.
	if len(fields) < 4 || fields[0] == "Z" {
		return status{}
	}
	parent, _ := strconv.Atoi(fields[1])
	session, _ := strconv.Atoi(fields[3])
	return status{busy: fields[0] == "R" || fields[0] == "D", stopped: fields[0] == "T", parent: parent, session: session}
}

// IsBusy reports whether a process is working at this instant.
func IsBusy(pid int) bool { return statusOf(pid).busy }

// IsIdle reports whether a process is waiting for work at this instant, or has ended.
func IsIdle(pid int) bool {
	s := statusOf(pid)
	return !s.busy && !s.stopped
}

// InSession returns the live processes of a session.
func InSession(session int) (pids []int) {
	for pid, s := range all {
		if s.session == session {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Family returns a process and its descendants.
func Family(pid int) []int {
	if pid <= 0 {
		return nil
	}
	children := map[int][]int{}
	for child, s := range all {
		children[s.parent] = append(children[s.parent], child)
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
		delete(children, family[i]) // A pid that was reused during the reading could make a cycle.
	}
	return family
}

func all(yield func(int, status) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && !yield(pid, statusOf(pid)) {
			return
		}
	}
}
