package netshare

import (
	"errors"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file speaks the kernel's side: seccomp_unotify(2). The Go libraries for it need cgo.

// A call is a system call that waits for our answer: the kernel's seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// A condition is a value of one 32-bit word of the kernel's seccomp_data.
type condition struct{ offset, value uint32 }

func argument(index, value uint32) condition { return condition{16 + 8*index, value} }

// stopAt returns the instructions that stop a system call if all the conditions hold.
func stopAt(number uint32, conditions ...condition) (code []unix.SockFilter) {
	const numberAt, archAt = 0, 4
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	conditions = append([]condition{{archAt, arch}, {numberAt, number}}, conditions...)
	for i, c := range conditions {
		toTheEnd := uint8(2*(len(conditions)-i) - 1)
		code = append(code,
			unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: c.offset},
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: c.value, Jf: toTheEnd})
	}
	return append(code, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
}

// A filter is our end of the stopped calls.
type filter struct{ *os.File }

// install filters the calling thread for good, and all that it starts.
func install(code []unix.SockFilter) (filter, error) {
	code = append(code, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return filter{}, os.NewSyscallError("prctl", err)
	}
	load := func(flags uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flags, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	// A program takes a connect that a signal interrupted to be under way. This keeps signals from a call that we have received.
	fd, errno := load(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL { // Before Linux 5.19
		fd, errno = load(0)
	}
	if errno != 0 {
		return filter{}, os.NewSyscallError("seccomp", errno)
	}
	_ = unix.SetNonblock(int(fd), true) // So that Go's poller waits for it, and no thread. It fails only for a closed one.
	return filter{os.NewFile(fd, "seccomp")}, nil
}

// next waits for a call. It fails only when the filter is closed.
func (f filter) next() (c call, err error) {
	raw, err := f.SyscallConn()
	if err != nil {
		return c, err
	}
	err = raw.Read(func(fd uintptr) bool {
		// Receiving would block despite the descriptor's flag. It fails if the caller was interrupted meanwhile.
		for isReadable(fd) {
			c = call{}
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&c))); errno == 0 {
				return true
			}
		}
		return false
	})
	return c, err
}

func isReadable(fd uintptr) bool {
	for {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(polled, 0); !errors.Is(err, unix.EINTR) {
			return polled[0].Revents&unix.POLLIN != 0
		}
	}
}

// anyDescriptor has give choose a free number.
const anyDescriptor = -1

// give makes our descriptor fd the caller's descriptor as, and returns its number there.
func (f filter) give(c call, fd, as int, closeOnExec bool) (int, error) {
	request := struct {
		id                             uint64
		flags, ours, theirs, openFlags uint32
	}{id: c.id, ours: uint32(fd)}
	if as != anyDescriptor {
		request.flags, request.theirs = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(as)
	}
	if closeOnExec {
		request.openFlags = unix.O_CLOEXEC
	}
	return f.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// A reply ends a call with a result or a failure, or has it go on: the kernel's seccomp_notif_resp.
type reply struct {
	id      uint64
	result  int64
	failure int32
	flags   uint32
}

func (f filter) send(r reply) {
	_, _ = f.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // It fails only if the caller no longer waits.
}

func (f filter) ioctl(request uintptr, argument unsafe.Pointer) (int, error) {
	raw, err := f.SyscallConn()
	if err != nil {
		return 0, err
	}
	var result uintptr
	errno := unix.EINTR
	for errno == unix.EINTR && err == nil {
		err = raw.Control(func(fd uintptr) { result, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument)) })
	}
	if err == nil && errno != 0 {
		err = errno
	}
	return int(result), err
}
