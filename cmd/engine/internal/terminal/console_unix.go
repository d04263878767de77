//go:build linux || darwin

package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Input is polled, since on macOS neither poll nor kqueue works on /dev/tty.
const pollInterval = 20 * time.Millisecond

// tty opens the device twice, so that reads never block and writes always do.
type tty struct {
	*os.File
	input int
}

func openConsole() (console, error) {
	t, err := openTTY("/dev/tty")
	if err != nil {
		return nil, errNoTerminal
	}
	// A background job that read the terminal would be stopped, sessions and all.
	if group, err := unix.IoctlGetInt(t.input, unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		_ = t.Close()
		return nil, errors.New("this is a background job")
	}
	return t, nil
}

func openTTY(device string) (*tty, error) {
	output, err := os.OpenFile(device, os.O_WRONLY|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	input, err := unix.Open(device, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	return &tty{output, input}, nil
}

func (t *tty) Close() error { return errors.Join(unix.Close(t.input), t.File.Close()) }

func (t *tty) read(ctx context.Context, into []byte) (int, error) {
	for {
		switch n, err := unix.Read(t.input, into); {
		case n > 0:
			return n, nil
		case err == nil:
			return 0, io.EOF
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return 0, err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}
