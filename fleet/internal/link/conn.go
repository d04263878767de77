package link

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// SilentBeats is how many beats without a frame end a connection. They are
	// counted rather than timed, so a process that was frozen blames nobody else.
	SilentBeats = 8
	// grace is how long a caller that has given up waits for the handler's own
	// reply, which says more than its absence can.
	grace = 200 * time.Millisecond
)

// Beat is the time between pings.
func Beat(lease time.Duration) time.Duration { return lease / 10 }

// The errors of Call.
var (
	ErrNotSent = errors.New("the request was not sent")
	// ErrNoReply leaves open whether the request arrived, and whether it still may.
	ErrNoReply = errors.New("the request was sent, and no reply came")
)

// Conn is one connection. Either end may call the other.
type Conn struct {
	Epoch Epoch

	endpoint *Endpoint
	dialed   string // the peer's name; empty at the end that accepted
	address  string
	beat     time.Duration
	handler  Handler

	ctx       context.Context
	end       context.CancelFunc
	up        chan struct{}
	heard     atomic.Uint64
	misdialed atomic.Bool

	mu      sync.Mutex
	offset  time.Duration // the peer's clock, less ours
	lastID  uint64
	calls   map[uint64]chan<- *Message    // ours that await a reply
	serving map[uint64]context.CancelFunc // the peer's
}

// Up is closed once the peer has answered.
func (c *Conn) Up() <-chan struct{} { return c.up }

// Done is closed once the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// IsUp reports whether a request would be sent.
func (c *Conn) IsUp() bool { return c != nil && isClosed(c.up) && c.ctx.Err() == nil }

// Heard counts the frames that show the peer to be alive. A reset does not, since
// it may come from whoever has taken a dead peer's address.
func (c *Conn) Heard() uint64 { return c.heard.Load() }

// Misdialed reports whether another than the peer has answered at its address.
func (c *Conn) Misdialed() bool { return c.misdialed.Load() }

// HasEnded reports whether Done is closed.
func (c *Conn) HasEnded() bool { return c.ctx.Err() != nil }

// Close ends the connection, which may be nil.
func (c *Conn) Close() {
	if c != nil {
		c.end()
	}
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

func (c *Conn) send(h header, m Message) {
	h.Epoch = c.Epoch
	c.endpoint.transport.send(c.address, encode(h, m))
}

// keepAlive returns when the connection has ended.
func (c *Conn) keepAlive() {
	defer func() {
		c.end()
		if isClosed(c.up) {
			c.send(header{Type: reset}, Message{})
		}
	}()
	beats := time.NewTicker(c.beat)
	defer beats.Stop()
	for silent := 0; silent < SilentBeats; silent++ {
		heard := c.Heard()
		if c.dialed != "" {
			c.send(header{Type: ping, To: c.dialed, From: c.endpoint.Address(), Clock: c.endpoint.clock()}, Message{})
		}
		select {
		case <-beats.C:
		case <-c.ctx.Done():
			return
		}
		if c.Heard() != heard {
			silent = -1
		}
	}
}

// Call sends a request once, and returns by the end of ctx and a short grace.
func (c *Conn) Call(ctx context.Context, m Message) (Message, error) {
	if !c.IsUp() || ctx.Err() != nil || m.Size() > MaxMessage {
		return Message{}, ErrNotSent
	}
	replies := make(chan *Message, 1)
	c.mu.Lock()
	c.lastID++
	h := header{Type: request, ID: c.lastID}
	if deadline, ok := ctx.Deadline(); ok {
		h.Deadline = new(min(deadline.Sub(c.endpoint.began), 1<<62) + c.offset)
	}
	c.calls[h.ID] = replies
	c.mu.Unlock()
	defer c.takeCall(h.ID)
	c.send(h, m)

	var answer *Message
	var late <-chan time.Time
	for gaveUp, waiting := ctx.Done(), true; waiting; {
		select {
		case answer = <-replies:
			waiting = false
		case <-gaveUp:
			if !errors.Is(ctx.Err(), context.DeadlineExceeded) { // The peer knows the deadline.
				c.send(header{Type: cancel, ID: h.ID}, Message{})
			}
			gaveUp, late = nil, time.After(grace)
		case <-late:
			waiting = false
		case <-c.ctx.Done():
			waiting = false
		}
	}
	if len(replies) > 0 {
		answer = <-replies
	}
	if answer == nil {
		return Message{}, ErrNoReply
	}
	return *answer, nil
}

func (c *Conn) takeCall(id uint64) chan<- *Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	replies := c.calls[id]
	delete(c.calls, id)
	return replies
}

// Notify sends a notice, and reports whether the connection was up.
func (c *Conn) Notify(m Message) bool {
	if !c.IsUp() {
		return false
	}
	c.send(header{Type: notice}, m)
	return true
}

// receive runs on one goroutine at a time.
func (c *Conn) receive(h header, m Message) {
	if h.Type == reset || h.Type == stranger {
		c.misdialed.Store(h.Type == stranger)
		c.end()
		return
	}
	c.heard.Add(1)
	switch h.Type {
	case ping:
		c.send(header{Type: pong, Clock: c.endpoint.clock()}, Message{})
		c.readClock(h.Clock)
	case pong:
		c.readClock(h.Clock)
	case request:
		c.serve(h, m)
	case cancel:
		c.stopServing(h.ID)
	case reply, failure:
		answer := &m
		if h.Type == failure {
			answer = nil
		}
		if replies := c.takeCall(h.ID); replies != nil {
			replies <- answer
		}
	case notice:
		c.handler.Notice(m)
	}
}

// readClock learns the peer's clock, so that a deadline holds however long its
// request was under way, and whatever the wall clocks say. A reading is low by
// its time in transit, so the highest is the best. It fades to allow for drift.
func (c *Conn) readClock(peer time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reading := peer - c.endpoint.clock()
	if isClosed(c.up) {
		c.offset = max(reading, c.offset-c.beat/1000)
		return
	}
	c.offset = reading
	close(c.up)
}

func (c *Conn) serve(h header, m Message) {
	ctx, stop := c.requestContext(h.Deadline)
	c.mu.Lock()
	c.serving[h.ID] = stop
	c.mu.Unlock()
	c.endpoint.spawn(func() {
		defer c.stopServing(h.ID)
		end, answer := header{Type: failure, ID: h.ID}, Message{}
		defer func() {
			if reason := recover(); reason != nil { // Its value could quote typed text.
				c.endpoint.opts.Log.Error("recovered from a panic", "in", m.Kind, "type", fmt.Sprintf("%T", reason), "stack", string(debug.Stack()))
			}
			if c.ctx.Err() == nil {
				c.send(end, answer)
			}
		}()
		if served := c.handler.Serve(ctx, c, m); served.Size() <= MaxMessage {
			end.Type, answer = reply, served
		}
	})
}

func (c *Conn) requestContext(deadline *time.Duration) (context.Context, context.CancelFunc) {
	if deadline == nil {
		return context.WithCancel(c.ctx)
	}
	return context.WithDeadline(c.ctx, c.endpoint.began.Add(*deadline))
}

func (c *Conn) stopServing(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.serving[id]; stop != nil {
		stop()
		delete(c.serving, id)
	}
}
