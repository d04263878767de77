package child

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	hasParentDeathSignal = true
	fionread             = unix.TIOCINQ
)

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// exitWatch sees a child's exit without reaping it.
type exitWatch struct {
	pid   int
	pidfd *os.File // nil where the kernel has none
}

func watchExit(pid int) exitWatch {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return exitWatch{pid: pid}
	}
	_ = unix.SetNonblock(fd, true) // so that the runtime's poller takes it
	return exitWatch{pid: pid, pidfd: os.NewFile(uintptr(fd), "pidfd")}
}

// wait reports whether it could wait. It parks on the pidfd, since a blocked
// wait call would hold a thread for each child.
func (w exitWatch) wait() bool {
	if raw, err := w.pidfd.SyscallConn(); err == nil {
		if raw.Read(func(uintptr) bool { return w.exited() }) == nil {
			return true
		}
	}
	return w.waitid(0)
}

func (w exitWatch) exited() bool { return w.waitid(unix.WNOHANG) }

func (w exitWatch) waitid(flags int) bool {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, w.pid, &info, unix.WEXITED|unix.WNOWAIT|flags, nil)
		if !errors.Is(err, unix.EINTR) {
			return info.Signo != 0 || errors.Is(err, unix.ECHILD)
		}
	}
}

func (w exitWatch) close() { _ = w.pidfd.Close() }

func procPath(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// statFields returns the fields of a process's stat file that follow its name.
func statFields(pid int) []string {
	stat, _ := os.ReadFile(procPath(pid) + "/stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

const statState, statParent, statThreads, statStarted = 0, 1, 17, 19

func inspect(pid int) (s status, alive bool) {
	fields := statFields(pid)
	if len(fields) <= statStarted {
		return status{}, false
	}
	state := fields[statState]
	s.started, _ = strconv.ParseUint(fields[statStarted], 10, 64)
	s.frozen = state == "T"
	// The first thread shows as a zombie while the others may still run.
	threads, _ := strconv.Atoi(fields[statThreads])
	return s, state != "Z" && state != "X" || threads > 1
}

func children(pid int) (pids []int) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return childrenByScan(pid)
	}
	tasks, _ := os.ReadDir(procPath(pid) + "/task")
	for _, task := range tasks {
		list, _ := os.ReadFile(procPath(pid) + "/task/" + task.Name() + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			if id, err := strconv.Atoi(field); err == nil {
				pids = append(pids, id)
			}
		}
	}
	return pids
}

// childrenByScan serves kernels built without the children files.
func childrenByScan(pid int) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	parent := strconv.Itoa(pid)
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			if fields := statFields(id); len(fields) > statParent && fields[statParent] == parent {
				pids = append(pids, id)
			}
		}
	}
	return pids
}
