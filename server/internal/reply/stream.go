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
}

// NewStream sends the headers. Close the Stream before the handler returns.
func NewStream(w http.ResponseWriter) *Stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	_ = http.NewResponseController(w).Flush() // A failure shows at the first event.
	s := &Stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulse = time.AfterFunc(keepAlive, func() { _ = s.write(": keep-alive\n\n") })
	return s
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
