package child

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// outPipe reads a real child's output. After the child's exit it yields what
// the pipe held at that moment and then ends, whoever else holds the pipe.
type outPipe struct {
	host   *Host
	file   *os.File
	closed atomic.Bool

	mu   sync.Mutex // held by Read
	left int        // bytes still to yield after the exit; -1 before it
}

// childExited wakes the reader. Deadlines on the file have no other use.
func (o *outPipe) childExited() { _ = o.file.SetReadDeadline(longAgo) }

func (o *outPipe) Read(buf []byte) (int, error) {
	n, err := o.read(buf)
	if err != nil {
		_ = o.Close()
	}
	return n, err
}

func (o *outPipe) read(buf []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.left != 0 && !o.closed.Load() {
		if o.left > 0 {
			buf = buf[:min(len(buf), o.left)]
		}
		n, err := o.file.Read(buf)
		if o.left > 0 {
			o.left -= n
		}
		if n > 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		_ = o.file.SetReadDeadline(time.Time{})
		if o.left < 0 {
			o.left = unread(o.file)
		}
	}
	return 0, io.EOF
}

// Close interrupts Read and leaves the pipe to the Host.
func (o *outPipe) Close() error {
	wasClosed := o.closed.Swap(true)
	if wasClosed {
		return nil
	}
	_ = o.file.SetReadDeadline(longAgo)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.host.drain(o.file)
	return nil
}

// discard reads f to its end, ignoring wake-ups meant for an earlier reader.
func discard(f *os.File) {
	for {
		_ = f.SetReadDeadline(time.Time{})
		if _, err := io.Copy(io.Discard, f); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}
