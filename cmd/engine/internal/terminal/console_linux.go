package terminal

import "golang.org/x/sys/unix"

func (t *tty) discardInput() error { return unix.IoctlSetInt(t.input, unix.TCFLSH, unix.TCIFLUSH) }
