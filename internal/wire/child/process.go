package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"
)

// ErrBrokenPipe means that the child no longer reads its input.
var ErrBrokenPipe = errors.New("the child's input is closed")

const (
	// termWait bounds the wait between a request to terminate and the kill.
	termWait = 2 * time.Second
	// killWait bounds the wait for a killed child, which only a process stuck
	// in the kernel can use up.
	killWait = 5 * time.Second
)

// longAgo is a deadline that interrupts blocked I/O at once.
var longAgo = time.Unix(1, 0)

// Exit says how a child ended.
type Exit struct {
	// Code is the exit status, or -1 if a signal ended the child.
	Code int
	// Signal names that signal.
	Signal string
}

// Success reports whether the child exited with status 0.
func (e Exit) Success() bool { return e.Code == 0 }

func (e Exit) String() string {
	if e.Signal != "" {
		return "signal: " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// runner is what differs between a real child and a Program.
type runner interface {
	// wait returns once the child, and all that ends with it, has gone.
	wait() Exit
	exited() bool
	frozen() bool
	adopt()
	terminate()
	kill()
}

type inPipe interface {
	io.WriteCloser
	SetWriteDeadline(time.Time) error
}

// Process is a started child. Its methods are safe for concurrent use, except
// that writes must take turns.
type Process struct {
	// Stdout ends once the child has exited and what it wrote has been read,
	// even if a grandchild still holds the pipe. It is nil for a Quiet child.
	Stdout io.ReadCloser

	pid    int
	runner runner
	stdin  inPipe
	stderr tail
	done   chan struct{}
	exit   Exit // set before done closes
}

// PID returns the process id, or 0 for a Program.
func (p *Process) PID() int { return p.pid }

// Done is closed once the child is reaped and its stderr has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit says how the child ended. Before Done is closed its Code is -1.
func (p *Process) Exit() Exit {
	select {
	case <-p.done:
		return p.exit
	default:
		return Exit{Code: -1}
	}
}

// Exited reports whether the child has ended. It asks the system where it can,
// so it may know before Done does.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return p.runner.exited()
	}
}

// StderrTail returns the last 4 KiB of the child's stderr.
func (p *Process) StderrTail() string { return p.stderr.String() }

// Write writes to the child's stdin until ctx ends, and returns how many bytes
// went: on Windows, at least so many. The error is the context's, or matches ErrBrokenPipe.
func (p *Process) Write(ctx context.Context, data []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// Windows does not say how much of a cancelled write was read. One byte goes
	// alone, so that a count of zero still means that nothing went.
	var written int
	var err error
	if runtime.GOOS == "windows" && p.pid != 0 && len(data) > 1 {
		written, err = p.writeBlocking(ctx, data[:1])
	}
	if err == nil {
		var n int
		n, err = p.writeBlocking(ctx, data[written:])
		written += n
	}
	switch {
	case err == nil:
		return written, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return written, ctx.Err()
	default: // EPIPE, Windows' EINVAL and our own close all mean the same.
		return written, fmt.Errorf("%w: %w", ErrBrokenPipe, err)
	}
}

func (p *Process) writeBlocking(ctx context.Context, data []byte) (int, error) {
	interrupted := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		_ = p.stdin.SetWriteDeadline(longAgo)
		close(interrupted)
	})
	n, err := p.stdin.Write(data)
	if !disarm() {
		<-interrupted // or the deadline could strike the next write
		_ = p.stdin.SetWriteDeadline(time.Time{})
	}
	return n, err
}

// CloseStdin ends the child's input and interrupts a blocked Write.
func (p *Process) CloseStdin() { _ = p.stdin.Close() }

// Adopt makes the child's present descendants end with it. Called before the
// child has launched anything for the user, it catches the real program behind
// a wrapper script and spares whatever is launched later.
func (p *Process) Adopt() { p.runner.adopt() }

// Stop closes stdin and waits for grace, asks the child to terminate and waits
// as long again (2 s at most), then kills it. A frozen child is killed, never
// resumed: it might act on input that its caller has given up on.
func (p *Process) Stop(grace time.Duration) {
	if !p.runner.frozen() {
		p.CloseStdin()
		if p.Wait(grace) {
			return
		}
	}
	p.Terminate(min(grace, termWait))
}

// Terminate is Stop for a child that does not watch its stdin: it asks the
// child to terminate, and kills it after grace.
func (p *Process) Terminate(grace time.Duration) {
	if !p.runner.frozen() {
		p.runner.terminate()
		if p.Wait(grace) {
			return
		}
	}
	p.Kill()
}

// Kill ends the child at once, and waits up to 5 s for it to be reaped.
func (p *Process) Kill() {
	p.runner.kill()
	p.CloseStdin()
	p.Wait(killWait)
}

// Wait reports whether Done closed within limit.
func (p *Process) Wait(limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-p.done:
		return true
	case <-timer.C:
		return false
	}
}
