// Package agentwire is the simulated agent's end of a JSON-RPC connection. It
// shares no code with the engine's end, so that a mistake cannot cancel out.
package agentwire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// Object is a JSON object to be sent.
type Object = map[string]any

// A Message is a request, a notification or a reply.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// An Error is the error of a reply.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Code, e.Message) }

// Frame returns m as one line.
func (m Message) Frame() []byte {
	m.Version = "2.0"
	return append(Encode(m), '\n')
}

// Encode returns v as JSON. A value that has no such form is sent as the
// reason, where the test that supplied it will see it.
func Encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		return Encode(err.Error())
	}
	return data
}

// A Conn writes frames and matches replies to the agent's requests.
type Conn struct {
	out io.Writer
	// A channel, since waiting for a mutex stops the clock of testing/synctest.
	writing chan struct{}

	mu      sync.Mutex
	nextID  int // from 0, overlapping the client's ids as real agents' do
	waiting map[string]chan Message
}

// NewConn returns a connection that writes to out.
func NewConn(out io.Writer) *Conn {
	return &Conn{out: out, writing: make(chan struct{}, 1), waiting: map[string]chan Message{}}
}

// Exclusive runs write with the output to itself, unless ctx ends first.
func (c *Conn) Exclusive(ctx context.Context, write func(io.Writer)) {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
		if ctx.Err() == nil {
			write(c.out)
		}
	case <-ctx.Done():
	}
}

// Write sends data. Like a real agent, it does not care whether anyone reads.
func (c *Conn) Write(ctx context.Context, data []byte) {
	c.Exclusive(ctx, func(out io.Writer) { _, _ = out.Write(data) })
}

// Notify sends a notification.
func (c *Conn) Notify(ctx context.Context, method string, params any) {
	c.Write(ctx, Message{Method: method, Params: Encode(params)}.Frame())
}

// Call sends a request and waits for its reply.
func (c *Conn) Call(ctx context.Context, method string, params any) (json.RawMessage, error) {
	replies := make(chan Message, 1)
	c.mu.Lock()
	id := strconv.Itoa(c.nextID)
	c.nextID++
	c.waiting[id] = replies
	c.mu.Unlock()

	c.Write(ctx, Message{ID: json.RawMessage(id), Method: method, Params: Encode(params)}.Frame())
	select {
	case reply := <-replies:
		if reply.Error != nil {
			return nil, reply.Error
		}
		return reply.Result, nil
	case <-ctx.Done():
		return nil, ctx.Err() // the entry stays, for the client still owes a reply
	}
}

// Deliver hands a reply to its request, and reports whether there was one.
func (c *Conn) Deliver(reply Message) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	replies, ok := c.waiting[string(reply.ID)]
	if ok {
		delete(c.waiting, string(reply.ID))
		replies <- reply
	}
	return ok
}
