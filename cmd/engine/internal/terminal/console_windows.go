package terminal

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// A cancellation that comes just before the read begins is lost, so it is repeated.
const cancelInterval = 20 * time.Millisecond

type windowsConsole struct {
	*os.File
	input  *os.File
	handle windows.Handle
}

func openConsole() (console, error) {
	input, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	if err != nil {
		return nil, errNoTerminal
	}
	output, err := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	if err != nil {
		_ = input.Close()
		return nil, errNoTerminal
	}
	return &windowsConsole{output, input, windows.Handle(input.Fd())}, nil
}

func (c *windowsConsole) Close() error { return errors.Join(c.input.Close(), c.File.Close()) }

func (c *windowsConsole) discardInput() error { return windows.FlushConsoleInputBuffer(c.handle) }

func (c *windowsConsole) read(ctx context.Context, into []byte) (int, error) {
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(ctx, func() {
		for {
			_ = windows.CancelIoEx(c.handle, nil)
			select {
			case <-done:
				return
			case <-time.After(cancelInterval):
			}
		}
	})()
	return c.input.Read(into)
}
