package reply

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// keepAlive is short of the silence that proxies commonly cut off.
const keepAlive = 15 * time.Second

// Stream is a response of server-sent events.
type Stream struct {
	mu    sync.Mutex
	w     http.ResponseWriter // nil once closed
	pulse *time.Timer
	begun bool
}

// NewStream sends the headers. Close the Stream before the handler returns.
func NewStream(w http.ResponseWriter) *Stream {
	s := NewPendingStream(w)
	_ = s.write("") // A failure shows at the first event.
	return s
}

// NewPendingStream is NewStream, except that the headers wait for the first event
// or comment, so that Withdraw may yet leave room for an error's status.
func NewPendingStream(w http.ResponseWriter) *Stream {
	s := &Stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulse = time.AfterFunc(keepAlive, func() { _ = s.write(": keep-alive\n\n") })
	return s
}

// Withdraw closes a Stream that has sent nothing, and reports whether it did.
func (s *Stream) Withdraw() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.begun {
		s.w = nil
	}
	return !s.begun
}

// Send writes value as one event.
func (s *Stream) Send(value any) error { return s.send("", value) }

// SendNamed writes value as one event of that name.
func (s *Stream) SendNamed(name string, value any) error { return s.send("event: "+name+"\n", value) }

func (s *Stream) send(header string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write("%sdata: %s\n\n", header, data)
}

// Done writes the event with which OpenAI ends an answer.
func (s *Stream) Done() error { return s.write("data: [DONE]\n\n") }

func (s *Stream) write(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return http.ErrAbortHandler
	}
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	s.pulse.Stop()
	defer s.pulse.Reset(keepAlive)
	if _, err := fmt.Fprintf(s.w, format, args...); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// Close ends the writing.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	s.pulse.Stop()
}
