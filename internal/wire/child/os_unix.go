//go:build unix

package child

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func command(argv []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	// A group of its own keeps a terminal's Ctrl-C away from the child.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	return cmd, cmd.Err
}

func newPipe(toChild bool) (ours, theirs *os.File, err error) {
	r, w, err := os.Pipe()
	if toChild {
		return w, r, err
	}
	return r, w, err
}

// unread returns the number of bytes waiting in a pipe.
func unread(f *os.File) (n int) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), fionread) })
	}
	return n
}

// nonBlockingWriter returns a function that writes what fits in the pipe now.
// Nearly every write fits, and so never pays for watching its context. Errors
// are left for the blocking write that follows to report.
func nonBlockingWriter(f *os.File) func([]byte) int {
	raw, err := f.SyscallConn()
	if err != nil {
		return nil
	}
	var pending []byte
	var written int
	attempt := func(fd uintptr) bool {
		written, _ = unix.Write(int(fd), pending)
		return true
	}
	return func(data []byte) int {
		pending, written = data, 0
		_ = raw.Write(attempt)
		pending = nil
		return max(written, 0)
	}
}
