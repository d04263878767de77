package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// takeStreams moves the standard streams to descriptors that no child inherits
// and puts /dev/null in their place. An app that the driver launches could
// otherwise eat requests, print into replies, hold the pipes open after this
// process has gone, or die of SIGPIPE on its next warning.
func takeStreams() (streams, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return streams{}, err
	}
	defer null.Close()
	var moved [3]*os.File
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		private, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, len(moved))
		if err == nil {
			err = unix.Dup2(int(null.Fd()), fd)
		}
		if err != nil {
			return streams{}, fmt.Errorf("move %s: %w", name, err)
		}
		moved[fd] = os.NewFile(uintptr(private), name)
	}
	return streams{moved[0], moved[1], moved[2]}, debug.SetCrashOutput(moved[2], debug.CrashOptions{})
}
