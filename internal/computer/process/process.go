// Package process starts apps that outlive the driver, and tells from Linux's
// /proc what they are doing.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Machine is where a desktop's apps run. A nil Machine is one that the engine may
// not use itself, and has no process.
type Machine struct {
	// Env is the driver's environment.
	Env []string
	// Desktop is the private desktop, or nil for a shared one.
	Desktop *desktop.Desktop
	// DesktopEnv is what the settings add to the environment of a private desktop's programs.
	DesktopEnv []string
}

// ErrNotStarted reports a program that is known not to have run.
var ErrNotStarted = errors.New("the program was not started")

// Find returns the path of a program that Start can run, or "".
func (mc *Machine) Find(name string) string {
	if mc == nil || mc.find("setsid") == "" {
		return ""
	}
	return mc.find(name)
}

func (mc *Machine) find(name string) string {
	folders := filepath.SplitList(child.Getenv(mc.Env, "PATH"))
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		if candidate := filepath.Join(folder, name); filepath.IsAbs(candidate) {
			if found, err := exec.LookPath(candidate); err == nil {
				return found
			}
		}
	}
	return ""
}

// Start runs a program in a session of its own, whose id is its pid. It gets files from
// descriptor 3 on. On a private desktop it ends with the desktop. On a shared
// one it is no child of this process, which therefore has no zombie to keep.
func (mc *Machine) Start(ctx context.Context, argv []string, files []*os.File) (pid int, err error) {
	if mc.Desktop != nil {
		started, err := mc.Desktop.Run(ctx, desktop.Program{Argv: argv, Env: slices.Concat(mc.DesktopEnv, apps.AccessibleEnv()), Files: files})
		if err != nil {
			return 0, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrNotStarted, err))
		}
		return started.PID, nil
	}
	const script = `echo $$; exec "$@" >/dev/null 2>&1`
	cmd := exec.CommandContext(ctx, mc.find("setsid"), append([]string{"--fork", "/bin/sh", "-c", script, "sh"}, argv...)...)
	cmd.Env, cmd.ExtraFiles = child.Merge(mc.Env, apps.AccessibleEnv()), files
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

// proc lists the processes by the ids that their windows give.
func (mc *Machine) proc() fs.FS {
	if mc.Desktop != nil {
		return mc.Desktop.Proc()
	}
	return os.DirFS("/proc")
}

// read returns nothing for a process that has ended, or that hides its files.
func (mc *Machine) read(pid int, name string) []byte {
	if mc == nil {
		return nil
	}
	content, _ := fs.ReadFile(mc.proc(), strconv.Itoa(pid)+"/"+name)
	return content
}

// Traits returns those of a window's app, with the ones that go by its toolkit.
func (mc *Machine) Traits(w m.Window) apps.Traits { return apps.Of(w, mc.read(w.PID, "maps")) }

// status is what the kernel says of a process. It is zero for one that has ended.
type status struct {
	busy            bool // its main thread is running, or waits for a processor or a disk
	stopped         bool
	parent, session int
}

func (mc *Machine) status(pid int) status {
	stat := mc.read(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // The name before it can hold anything.
	if len(fields) < 4 || fields[0] == "Z" {
		return status{}
	}
	parent, _ := strconv.Atoi(fields[1])
	session, _ := strconv.Atoi(fields[3])
	return status{busy: fields[0] == "R" || fields[0] == "D", stopped: fields[0] == "T", parent: parent, session: session}
}

// IsBusy reports whether a process is working at this instant.
func (mc *Machine) IsBusy(pid int) bool { return mc.status(pid).busy }

// IsStopped reports whether a signal has frozen a process.
func (mc *Machine) IsStopped(pid int) bool { return mc.status(pid).stopped }

// AwaitRest reports whether a process and its descendants were each seen idle within limit.
func (mc *Machine) AwaitRest(ctx context.Context, pid int, limit time.Duration) bool {
	working := mc.Family(pid)
	return settle.Every(ctx, 5*time.Millisecond, limit, func() bool {
		working = slices.DeleteFunc(working, func(pid int) bool {
			s := mc.status(pid)
			return !s.busy && !s.stopped
		})
		return len(working) == 0
	})
}

// IsAtWork watches a process and its descendants for a moment.
func (mc *Machine) IsAtWork(ctx context.Context, pid int) bool {
	family := mc.Family(pid)
	return settle.Until(ctx, settle.Glimpse, func() bool { return slices.ContainsFunc(family, mc.IsBusy) })
}

// Family returns a process and its descendants.
func (mc *Machine) Family(pid int) []int {
	if pid <= 0 {
		return nil
	}
	children := map[int][]int{}
	for id, s := range mc.all {
		children[s.parent] = append(children[s.parent], id)
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
		delete(children, family[i]) // A pid that was reused during the reading could make a cycle.
	}
	return family
}

func (mc *Machine) all(yield func(int, status) bool) {
	if mc == nil {
		return
	}
	entries, _ := fs.ReadDir(mc.proc(), ".")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && !yield(pid, mc.status(pid)) {
			return
		}
	}
}
