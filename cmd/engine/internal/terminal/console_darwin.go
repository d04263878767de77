package terminal

import "golang.org/x/sys/unix"

func (t *tty) discardInput() error {
	return unix.IoctlSetPointerInt(t.input, unix.TIOCFLUSH, unix.TCIFLUSH)
}
