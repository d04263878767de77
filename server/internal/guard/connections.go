package guard

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// NewHTTPServer returns a server that keeps at most maxConnections open. It makes
// room for a new one by closing an old one, so connections that hold no token
// cannot lock anybody out. maxConnections must exceed the places of all lanes.
func NewHTTPServer(handler http.Handler, maxConnections int, log *slog.Logger) *http.Server {
	all := &connections{limit: maxConnections, open: map[net.Conn]*connection{}}
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, all.add(conn))
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				all.remove(conn)
			}
		},
	}
}

type connectionKey struct{}

type connections struct {
	limit int

	mu    sync.Mutex
	open  map[net.Conn]*connection
	clock uint64 // ticks at each use, and so orders them
}

type connection struct {
	all      *connections
	conn     net.Conn
	lastUsed uint64
	hadToken bool
	requests int // in progress, with a token
}

// goesBefore reports whether c should be closed rather than other.
func (c *connection) goesBefore(other *connection) bool {
	if c.hadToken != other.hadToken {
		return other.hadToken
	}
	return c.lastUsed < other.lastUsed
}

func (all *connections) add(conn net.Conn) *connection {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.open) >= all.limit {
		all.closeOne()
	}
	all.clock++
	all.open[conn] = &connection{all: all, conn: conn, lastUsed: all.clock}
	return all.open[conn]
}

func (all *connections) closeOne() {
	var first *connection
	for _, c := range all.open {
		if c.requests == 0 && (first == nil || c.goesBefore(first)) {
			first = c
		}
	}
	if first != nil {
		delete(all.open, first.conn)
		go func() { _ = first.conn.Close() }() // The close of a TLS connection can block.
	}
}

func (all *connections) remove(conn net.Conn) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, conn)
}

// protect keeps the connection of a request that has shown a token open until release.
func protect(r *http.Request) (release func()) {
	c, ok := r.Context().Value(connectionKey{}).(*connection)
	if !ok { // The server is an embedder's own.
		return func() {}
	}
	c.count(+1)
	return func() { c.count(-1) }
}

func (c *connection) count(requests int) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	c.all.clock++
	c.hadToken, c.lastUsed, c.requests = true, c.all.clock, c.requests+requests
}
