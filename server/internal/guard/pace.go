package guard

import (
	"net/http"
	"time"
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
