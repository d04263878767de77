package reply

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

// Padding keeps a client waiting for a slow JSON answer. After a delay it sends
// status 200, and then the white space that may precede any JSON value.
//
// Errors of its writes are dropped: they mean that the client has gone.
type Padding struct {
	w     http.ResponseWriter
	pulse *time.Timer

	mu             sync.Mutex
	begun, stopped bool
}

// NewPadding takes over w until Stop.
func NewPadding(w http.ResponseWriter, delay time.Duration) *Padding {
	p := &Padding{w: w}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pulse = time.AfterFunc(delay, p.pad)
	return p
}

func (p *Padding) pad() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	if !p.begun {
		p.begun = true
		p.w.Header().Set("Content-Type", "application/json")
		p.w.Header().Set("X-Accel-Buffering", "no")
	}
	_, _ = p.w.Write([]byte(" "))
	_ = http.NewResponseController(p.w).Flush()
	p.pulse.Reset(keepAlive)
}

// Stop reports whether the status has been sent. If so, only Finish or Fail may
// end the response. It may be repeated.
func (p *Padding) Stop() (begun bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.pulse.Stop()
	return p.begun
}

// Finish writes the answer.
func (p *Padding) Finish(value any) { _ = json.NewEncoder(p.w).Encode(value) }

// Fail writes the error and breaks the connection, since a client would take a
// whole response with status 200 for a success.
func (p *Padding) Fail(failure *Failure) {
	p.Finish(failure)
	control := http.NewResponseController(p.w)
	_ = control.Flush()
	conn, _, err := control.Hijack()
	if err == nil { // HTTP/2 has no connection to take, so there the error stands alone.
		_ = conn.Close()
	}
}
