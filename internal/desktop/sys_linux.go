package desktop

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const nonBlocking, pathOnly = syscall.O_NONBLOCK, unix.O_PATH

var resumeSignal os.Signal = syscall.SIGCONT

// inGroup puts a child in a process group, or at the head of a new one for 0.
func inGroup(id int) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true, Pgid: id} }

func resumeGroup(id int) { _ = syscall.Kill(-id, syscall.SIGCONT) }

func hardLinks(info os.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func socketPair() (near, far *os.File, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far"), nil
}
