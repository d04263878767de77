package desktop

import (
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const nonBlocking, pathOnly = syscall.O_NONBLOCK, unix.O_PATH

const limitFileSize, limitData, limitProcesses = unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_NPROC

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

// diskSpace is what a file takes, shared among its hard links.
func diskSpace(info os.FileInfo) int64 {
	const blockSize = 512
	return info.Sys().(*syscall.Stat_t).Blocks * blockSize / int64(max(hardLinks(info), 1))
}

func idOf(info os.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{stat.Dev, stat.Ino}
}

// changeTime is when a file last changed. Unlike ModTime, no app can set it.
func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// withinOwnLimit lowers value to this process's own limit, which a child may not exceed.
func withinOwnLimit(resource int, value int64) uint64 {
	own := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(resource, &own) // It fails only for an unknown resource.
	return min(own.Cur, uint64(value))
}

// ignoreSetgroups has setgroups do nothing and succeed, on the calling thread and in its
// children. In a sandbox every program takes itself for root and yet may not call that, and
// xterm then starts no shell. It takes no privilege away, so a failure here costs only xterm.
func ignoreSetgroups() {
	const numberAt, archAt = 0, 4
	const load, ifEqual, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	filter := []unix.SockFilter{
		{Code: load, K: archAt},
		{Code: ifEqual, K: arch, Jf: 3},
		{Code: load, K: numberAt},
		{Code: ifEqual, K: unix.SYS_SETGROUPS, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO}, // With the error number 0
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
}
