// Package jsonrpc speaks JSON-RPC 2.0 with a child, one message a line.
//
// It differs from the SDKs' connections where they cannot keep the engine's
// promises: a write obeys its context and says whether any byte went, nothing
// is ever resent, noise on stdout is skipped, and results stay undecoded.
package jsonrpc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

var (
	// ErrNotSent means that not one byte of the message was written.
	ErrNotSent = errors.New("not sent")
	// ErrClosed means that the connection has ended.
	ErrClosed = errors.New("connection closed")
	// ErrBroken means that it ended on a frame, in either direction, that was
	// oversized, cut short or not JSON. Such an error matches ErrClosed too.
	ErrBroken = fmt.Errorf("%w on a broken frame", ErrClosed)

	// errEnding stands in until the child's exit status is known.
	errEnding = fmt.Errorf("%w: the process is ending", ErrClosed)
)

const (
	// MaxFrame is the default bound on a frame.
	MaxFrame = 64 << 20

	// exitWait bounds the wait for an exit status after stdout has ended.
	exitWait = 250 * time.Millisecond
	// maxRefusals and refusalWait bound the answers in flight to requests
	// that nobody handles.
	maxRefusals = 8
	refusalWait = 5 * time.Second
)

// Options configures a Conn.
type Options struct {
	// Handle receives the peer's requests and notifications, in order, on the
	// reader's goroutine. It must not block, so it must call Reply from
	// another. Default: requests get "method not found".
	Handle func(Message)
	// OnClose is called once, after the last Handle, with the reason.
	OnClose func(error)
	// Strict ends the connection at a line that begins as a frame but is not
	// JSON. Default: it counts as noise.
	Strict bool
	// MaxFrame bounds a frame in either direction. Default: 64 MiB.
	MaxFrame int
}

// Conn is a connection to one child. It is safe for concurrent use. It never
// stops the child: that is left to whoever started it.
type Conn struct {
	process  *child.Process
	options  Options
	done     chan struct{}
	noise    atomic.Int64
	refusals atomic.Int32

	writeTurn chan struct{} // a lock that a context can give up on

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*Pending // nil once done is closed
	err     error              // may be set before that, while last replies are read
	deaf    *time.Timer
}

// New takes over the child's stdin and stdout.
func New(process *child.Process, options Options) *Conn {
	options.MaxFrame = cmp.Or(options.MaxFrame, MaxFrame)
	c := &Conn{
		process:   process,
		options:   options,
		done:      make(chan struct{}),
		writeTurn: make(chan struct{}, 1),
		pending:   map[int64]*Pending{},
	}
	go func() {
		c.Fail(c.read())
		if options.OnClose != nil {
			options.OnClose(c.Err())
		}
	}()
	return c
}

// Done is closed when the connection has ended and every Pending with it.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err returns nil until the connection is known to take no more messages, and
// then an error that matches ErrClosed. It may know before Done does.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// unwritable is Err for a writer. It asks the system whether the child has
// ended, and if so waits a moment for the exit status.
func (c *Conn) unwritable(ctx context.Context) error {
	if c.process.Exited() {
		c.noteEnding()
	}
	err := c.Err()
	if err != errEnding { //nolint:errorlint // the very value, not its cause
		return err
	}
	return fmt.Errorf("%w: %s", ErrClosed, c.howItEnded(ctx.Done()))
}

func (c *Conn) noteEnding() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, errEnding)
}

// Noise counts the lines and the unexpected replies that were skipped.
func (c *Conn) Noise() int { return int(c.noise.Load()) }

// Close ends the connection. It does not wait, so Handle may call it.
func (c *Conn) Close() { c.Fail(ErrClosed) }

// Fail is Close with a reason. Only the first reason is kept.
func (c *Conn) Fail(reason error) {
	if !errors.Is(reason, ErrClosed) {
		reason = fmt.Errorf("%w: %w", ErrClosed, reason)
	}
	c.mu.Lock()
	pending := c.pending
	if pending == nil {
		c.mu.Unlock()
		return
	}
	c.pending, c.err = nil, reason
	if c.deaf != nil {
		c.deaf.Stop()
	}
	c.mu.Unlock()

	for _, p := range pending {
		p.settle(nil, reason)
	}
	close(c.done)
	c.process.CloseStdin()
	_ = c.process.Stdout.Close()
}

// read delivers frames, and returns why it stopped.
func (c *Conn) read() error {
	lines := bufio.NewReader(c.process.Stdout)
	for {
		line, err := readLine(lines, c.options.MaxFrame)
		if errors.Is(err, ErrBroken) {
			return err
		}
		if c.ended() {
			return ErrClosed
		}
		broken := !c.receive(line)
		if err != nil {
			c.noteEnding()
		}
		switch {
		case err != nil && broken:
			return fmt.Errorf("%w: it was cut short (%s)", ErrBroken, c.howItEnded(nil))
		case err != nil:
			return fmt.Errorf("%w: %s", ErrClosed, c.howItEnded(nil))
		case broken && c.options.Strict:
			return fmt.Errorf("%w: %d bytes that are not JSON", ErrBroken, len(line))
		}
	}
}

func (c *Conn) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *Conn) howItEnded(giveUp <-chan struct{}) string {
	timer := time.NewTimer(exitWait)
	defer timer.Stop()
	select {
	case <-c.process.Done():
		return "the process ended with " + c.process.Exit().String()
	case <-timer.C:
	case <-giveUp:
	}
	return "the process closed its output"
}

// receive acts on a line, and reports false if it is a broken frame.
func (c *Conn) receive(line []byte) bool {
	f, kind := classify(line)
	if kind == lineBlank {
		return true
	}
	if kind != lineFrame {
		c.noise.Add(1)
	}
	switch {
	case kind == lineNoise || kind == lineBroken:
	case f.method.Kind() != jsonscan.String:
		c.answer(f)
	case c.options.Handle != nil:
		c.options.Handle(Message{ID: f.id, Method: f.method.Text(), Params: f.params})
	case f.id != nil:
		c.Refuse(f.id)
	}
	return kind != lineBroken
}

func (c *Conn) answer(f frame) {
	id, _ := f.id.Int() // ours start at 1
	if f.result == nil && f.failure == nil {
		id = 0
	}
	switch p := c.claim(id); {
	case p == nil:
		c.noise.Add(1)
	case f.failure != nil:
		p.settle(nil, readError(f.failure))
	default:
		p.settle(f.result, nil)
	}
}

// claim removes a Pending. Whoever claims it settles it.
func (c *Conn) claim(id int64) *Pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pending[id]
	delete(c.pending, id)
	return p
}

// Refuse answers a request with "method not found". It does not block, so
// Handle may call it. A peer that floods without reading gets no answer.
func (c *Conn) Refuse(id []byte) {
	owed := c.refusals.Add(1)
	if owed > maxRefusals {
		c.refusals.Add(-1)
		c.noise.Add(1)
		return
	}
	go func() {
		defer c.refusals.Add(-1)
		ctx, cancel := context.WithTimeout(context.Background(), refusalWait)
		defer cancel()
		_ = c.ReplyError(ctx, id, &Error{Code: CodeMethodNotFound, Message: "Method not found"})
	}()
}
