package jsonrpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// deafWait bounds how long replies are still read from a child whose
// stdin has broken. A reply written just before an exit is not lost.
const deafWait = 5 * time.Second

// Pending is a request that was written.
type Pending struct {
	conn   *Conn
	id     int64
	done   chan struct{}
	result []byte
	err    error
}

// Done is closed at the reply or at the connection's end.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Result waits for Done. It returns valid JSON that the caller owns, or an
// *Error, or an error that matches ErrClosed.
func (p *Pending) Result() ([]byte, error) {
	<-p.done
	return p.result, p.err
}

// Wait is Result, but gives up when ctx ends. The request stays pending.
func (p *Pending) Wait(ctx context.Context) ([]byte, error) {
	select {
	case <-p.done:
		return p.result, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Forget drops a request whose reply nobody will wait for. Unless the reply has
// come, its result is context.Canceled.
func (p *Pending) Forget() {
	if p.conn.claim(p.id) != nil {
		p.settle(nil, context.Canceled)
	}
}

func (p *Pending) settle(result []byte, err error) {
	p.result, p.err = result, err
	close(p.done)
}

// Send writes a request on the caller's goroutine. Its params are JSON, whole
// or in pieces, or absent. An error matches ErrNotSent if no byte was written;
// after any other the connection is of no further use.
func (c *Conn) Send(ctx context.Context, method string, params ...[]byte) (*Pending, error) {
	p := &Pending{conn: c, done: make(chan struct{})}
	c.mu.Lock()
	c.lastID++
	p.id = c.lastID
	if c.pending != nil {
		c.pending[p.id] = p
	}
	c.mu.Unlock()

	if err := c.write(ctx, strconv.AppendInt(nil, p.id, 10), method, "params", params); err != nil {
		p.Forget()
		return nil, err
	}
	return p, nil
}

// Call sends a request and waits for its result. If ctx ends first, the
// request is forgotten.
func (c *Conn) Call(ctx context.Context, method string, params ...[]byte) ([]byte, error) {
	p, err := c.Send(ctx, method, params...)
	if err != nil {
		return nil, err
	}
	defer p.Forget()
	return p.Wait(ctx)
}

// Notify writes a notification. Its errors are those of Send.
func (c *Conn) Notify(ctx context.Context, method string, params ...[]byte) error {
	return c.write(ctx, nil, method, "params", params)
}

// Reply answers the peer's request with a JSON result; an empty one is null.
func (c *Conn) Reply(ctx context.Context, id, result []byte) error {
	if len(result) == 0 {
		result = []byte("null")
	}
	return c.write(ctx, id, "", "result", [][]byte{result})
}

// ReplyError answers the peer's request with an error.
func (c *Conn) ReplyError(ctx context.Context, id []byte, failure *Error) error {
	body, err := json.Marshal(struct {
		Code    int             `json:"code"`
		Message string          `json:"message"`
		Data    json.RawMessage `json:"data,omitempty"`
	}{failure.Code, failure.Message, failure.Data})
	if err != nil {
		return notSent(err)
	}
	return c.write(ctx, id, "", "error", [][]byte{body})
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", ErrNotSent, cause) }

// write is the one way to the child's stdin.
func (c *Conn) write(ctx context.Context, id []byte, method, bodyKey string, body [][]byte) error {
	line, err := encodeFrame(id, method, bodyKey, bytes.Join(body, nil))
	if err != nil {
		return notSent(err)
	}
	if len(line) > c.options.MaxFrame {
		return notSent(fmt.Errorf("the message is longer than the limit of %s", sizeText(c.options.MaxFrame)))
	}
	select {
	case c.writeTurn <- struct{}{}:
		defer func() { <-c.writeTurn }()
	case <-ctx.Done():
		return notSent(ctx.Err())
	}
	if err := c.unwritable(ctx); err != nil {
		return notSent(err)
	}
	n, err := c.process.Write(ctx, line)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, child.ErrBrokenPipe):
		err = fmt.Errorf("%w: %w", ErrClosed, err)
		c.becomeDeaf(err)
	case n > 0:
		// Other callers must not take this caller's context error for theirs.
		broken := fmt.Errorf("%w: the process stopped reading after %d of %d bytes", ErrBroken, n, len(line))
		c.Fail(broken)
		err = fmt.Errorf("%w: %w", broken, err)
	}
	if n == 0 {
		return notSent(err)
	}
	return err
}

// becomeDeaf refuses further writes, and leaves the reader time to finish.
func (c *Conn) becomeDeaf(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = reason
		c.deaf = time.AfterFunc(deafWait, func() { c.Fail(reason) })
	}
}

func encodeFrame(id []byte, method, bodyKey string, body []byte) ([]byte, error) {
	line := []byte(`{"jsonrpc":"2.0"`)
	if id != nil {
		line = append(append(line, `,"id":`...), id...)
	}
	if method != "" {
		line = AppendString(append(line, `,"method":`...), method)
	}
	if len(body) == 0 {
		return append(line, "}\n"...), nil
	}
	frame := bytes.NewBuffer(fmt.Appendf(line, ",%q:", bodyKey))
	if err := json.Compact(frame, body); err != nil { // It also takes out line breaks.
		return nil, fmt.Errorf("%s: %w", bodyKey, err)
	}
	return append(frame.Bytes(), "}\n"...), nil
}

// AppendString appends text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(dst, quoted...)
}
