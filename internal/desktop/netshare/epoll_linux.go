package netshare

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file is for programs that give a socket to epoll before they use it, as
// nginx and Boost.Asio do. They would wait for ever on the one that we took away.

// A watch is a socket's entry in one of a program's epoll sets.
type watch struct {
	epoll, socket int // the program's descriptors
	event         unix.EpollEvent
}

// watches returns the entries for one of the thread's sockets.
func (t thread) watches(number int, sock socket) (found []watch) {
	inode := fmt.Sprintf(" ino:%x ", sock.inode())
	for _, epoll := range t.descriptorsOf("anon_inode:[eventpoll]") {
		entries, _ := os.ReadFile(t.path(fmt.Sprint("fdinfo/", epoll)))
		for entry := range strings.Lines(string(entries)) {
			if !strings.Contains(entry, inode) {
				continue
			}
			w, data := watch{epoll: epoll}, uint64(0)
			if _, err := fmt.Sscanf(entry, "tfd: %d events: %x data: %x", &w.socket, &w.event.Events, &data); err == nil && w.socket == number {
				w.event.Fd, w.event.Pad = int32(data), int32(data>>32)
				found = append(found, w)
			}
		}
	}
	return found
}

// move has the entry watch another socket. The kernel files an entry under the number
// that its socket had for whoever added it, and the program will ask for it by its own.
// So we work in a copy of our descriptor table, where that number can be borrowed.
func (w watch) move(owner thread, from, to socket) {
	epoll, err := owner.descriptor(w.epoll)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(epoll) }()
	onThreadThatEnds(func() {
		if unix.Unshare(unix.CLONE_FILES) != nil {
			return
		}
		var aside [4]uintptr
		for i, fd := range []int{epoll, int(from), int(to), w.socket} {
			copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD, w.socket+1)
			if err != nil && !errors.Is(err, unix.EBADF) { // The number may have no holder.
				return
			}
			aside[i] = uintptr(copied)
		}
		swapEntry(aside[0], aside[1], aside[2], aside[3], uintptr(w.socket), &w.event)
	})
}

// swapEntry borrows a number, and gives it back to its holder. That may be Go's own
// poller, so the scheduler must not run on this thread meanwhile: nosplit keeps it out.
//
//go:nosplit
//go:norace
func swapEntry(epoll, from, to, holder, number uintptr, event *unix.EpollEvent) {
	_, _, _ = unix.RawSyscall(unix.SYS_DUP3, from, number, 0)
	_, _, _ = unix.RawSyscall6(unix.SYS_EPOLL_CTL, epoll, unix.EPOLL_CTL_DEL, number, 0, 0, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_DUP3, to, number, 0)
	_, _, _ = unix.RawSyscall6(unix.SYS_EPOLL_CTL, epoll, unix.EPOLL_CTL_ADD, number, uintptr(unsafe.Pointer(event)), 0, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, number, 0, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_DUP3, holder, number, 0)
}

// onThreadThatEnds calls f on a thread that runs nothing afterwards, so f may change it for good.
func onThreadThatEnds(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		defer runtime.UnlockOSThread()
		onThreadThatEnds(f) // Go never ends the first thread. While we hold it, f gets another.
	}()
	<-done
}
