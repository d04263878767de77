package guard

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Patience is how long a client may take to send a body, or to take one write.
const Patience = 30 * time.Second

// pacedWriter gives each write a deadline of its own. http.Server's would
// cover the whole response, and a turn may stream for many minutes.
//
// Errors from setting a deadline are dropped: a writer that has none still works.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func pace(w http.ResponseWriter, r *http.Request) *pacedWriter {
	control := http.NewResponseController(w)
	if r.ContentLength != 0 {
		_ = control.SetReadDeadline(time.Now().Add(Patience))
	}
	return &pacedWriter{w, control}
}

func stopReadClock(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
}

func (w *pacedWriter) startClock() { _ = w.control.SetWriteDeadline(time.Now().Add(Patience)) }
func (w *pacedWriter) stopClock()  { _ = w.control.SetWriteDeadline(time.Time{}) }

// finish bounds the last flush, which comes after the handler has returned.
func (w *pacedWriter) finish() { w.startClock() }

func (w *pacedWriter) Write(data []byte) (int, error) {
	w.startClock()
	defer w.stopClock()
	return w.ResponseWriter.Write(data)
}

func (w *pacedWriter) FlushError() error {
	w.startClock()
	defer w.stopClock()
	return w.control.Flush()
}

func (w *pacedWriter) Flush() { _ = w.FlushError() }

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type surplusKey struct{}

// NewHTTPServer returns a server that answers 429 on connections beyond
// maxConnections, and hangs up on those beyond twice as many.
func NewHTTPServer(handler http.Handler, maxConnections int, log *slog.Logger) *http.Server {
	var open atomic.Int64
	return &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			n := int(open.Add(1))
			if n > 2*maxConnections {
				_ = conn.Close()
			}
			return context.WithValue(ctx, surplusKey{}, n > maxConnections)
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				open.Add(-1)
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if surplus, _ := r.Context().Value(surplusKey{}).(bool); !surplus {
				handler.ServeHTTP(w, r)
				return
			}
			defer pace(w, r).finish()
			w.Header().Set("Connection", "close")
			reply.Fail(w, http.StatusTooManyRequests, "overloaded", "%d connections are open; close some and try again", maxConnections)
		}),
	}
}
