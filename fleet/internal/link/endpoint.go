// Package link carries requests between a gate and its nodes.
//
// Proto.Actor's remote neither resends a message nor says that one was lost, and
// may deliver one long after its sender gave up. So requests travel within a
// connection, which the gate opens and numbers with an epoch. It pings ten times
// a lease. A connection ends for good when a stream under it breaks, or after
// eight beats of silence: its callers are told, its handlers are cancelled, and
// whatever still arrives under its epoch is dropped.
package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// Epoch numbers a connection. A later one has a higher number, even if a later gate opened it.
type Epoch uint64

// Handler takes what arrives on a connection.
type Handler interface {
	// Serve answers a request, on a goroutine of its own. ctx ends at the caller's
	// deadline, when the caller gives up, and with the connection.
	Serve(ctx context.Context, conn *Conn, request Message) Message
	// Notice takes notices in their order. It must not block.
	Notice(notice Message)
}

// Options configure an Endpoint.
type Options struct {
	// Advertise is the address at which peers reach Listen, if it differs.
	Listen, Advertise string
	// AnswerAt is the address of whoever dials, in place of the one that it advertises.
	AnswerAt string
	TLS      *tls.Config
	Log      *slog.Logger
}

// Endpoint is one process's end of all its connections.
type Endpoint struct {
	opts      Options
	transport network
	began     time.Time // the zero of its clock
	running   sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	conns     map[Epoch]*Conn
	accepting acceptance
	warned    time.Time
}

// network is a transport, or a test's stand-in for one.
type network interface {
	address() string
	send(address string, frame []byte)
	close()
}

// acceptance says which connections an Endpoint takes. The zero value takes none.
type acceptance struct {
	name    string
	lease   time.Duration
	handler Handler
	latest  Epoch
}

// Listen starts an Endpoint.
func Listen(opts Options) (*Endpoint, error) {
	t := &transport{tls: opts.TLS}
	e := newEndpoint(opts, t)
	t.receive, t.broken, t.warn = e.receive, e.broken, e.warn
	if err := t.start(opts.Listen); err != nil {
		return nil, err
	}
	return e, nil
}

func newEndpoint(opts Options, transport network) *Endpoint {
	return &Endpoint{opts: opts, transport: transport, began: time.Now(), conns: map[Epoch]*Conn{}}
}

// Address is the advertised one.
func (e *Endpoint) Address() string { return cmp.Or(e.opts.Advertise, e.ListenAddress()) }

// ListenAddress has the port that the system chose, if it was left to.
func (e *Endpoint) ListenAddress() string { return e.transport.address() }

// Accept takes the connections that are dialled to name, one at a time, and ends any other.
func (e *Endpoint) Accept(name string, lease time.Duration, handler Handler) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.accepting = acceptance{name: name, lease: lease, handler: handler}
	e.endAll()
}

// Accepted returns the connection that was accepted last, or nil if it has ended.
func (e *Endpoint) Accepted() *Conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.conns[e.accepting.latest]
}

// Dial opens a connection to the Endpoint that accepts name. It does not wait.
func (e *Endpoint) Dial(name, address string, epoch Epoch, lease time.Duration, handler Handler) *Conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.open(&Conn{Epoch: epoch, dialed: name, address: address, beat: Beat(lease), handler: handler})
}

// open is called with the lock held.
func (e *Endpoint) open(c *Conn) *Conn {
	c.endpoint, c.up = e, make(chan struct{})
	c.calls, c.serving = map[uint64]chan<- *Message{}, map[uint64]context.CancelFunc{}
	c.ctx, c.end = context.WithCancel(context.Background())
	if e.closed {
		c.end()
		return c
	}
	e.conns[c.Epoch] = c
	e.running.Go(func() {
		c.keepAlive()
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.conns[c.Epoch] == c {
			delete(e.conns, c.Epoch)
		}
	})
	return c
}

func (e *Endpoint) endAll() {
	for _, c := range e.conns {
		c.end()
	}
	clear(e.conns)
}

// Close ends the connections, and waits for their handlers.
func (e *Endpoint) Close() {
	e.mu.Lock()
	e.closed = true
	e.endAll()
	e.mu.Unlock()
	e.running.Wait()
	e.transport.close()
}

// spawn runs fn in a goroutine that Close waits for, unless Close has begun.
func (e *Endpoint) spawn(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.running.Go(fn)
	}
}

func (e *Endpoint) clock() time.Duration { return time.Since(e.began) }

func (e *Endpoint) receive(frame []byte) {
	h, m, err := decode(frame)
	if err != nil {
		e.warn(err)
		return
	}
	if e.opts.AnswerAt != "" {
		h.From = e.opts.AnswerAt
	}
	switch c := e.route(h); {
	case c != nil && c.ctx.Err() == nil:
		c.receive(h, m)
	case h.Type == ping:
		e.transport.send(h.From, encode(header{Type: e.refusal(h.To), Epoch: h.Epoch}, Message{}))
	}
}

func (e *Endpoint) refusal(name string) frameType {
	e.mu.Lock()
	defer e.mu.Unlock()
	if name != e.accepting.name {
		return stranger
	}
	return reset
}

// route returns a frame's connection, which a ping may open, or nil.
func (e *Endpoint) route(h header) *Conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if a := &e.accepting; h.Type == ping && a.handler != nil && h.To == a.name && h.Epoch > a.latest {
		e.endAll()
		a.latest = h.Epoch
		return e.open(&Conn{Epoch: h.Epoch, address: h.From, beat: Beat(a.lease), handler: a.handler})
	}
	return e.conns[h.Epoch]
}

func (e *Endpoint) broken(address string) {
	e.mu.Lock()
	conns := slices.Collect(maps.Values(e.conns))
	e.mu.Unlock()
	for _, c := range conns {
		if c.address == address {
			c.end()
		}
	}
}

// warn logs at most once a minute, since a peer that is wrong is so at every beat.
func (e *Endpoint) warn(err error) {
	e.mu.Lock()
	due := time.Since(e.warned) > time.Minute
	if due {
		e.warned = time.Now()
	}
	e.mu.Unlock()
	if due {
		e.opts.Log.Error("a message was refused", "err", err)
	}
}
