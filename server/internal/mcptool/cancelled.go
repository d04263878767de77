package mcptool

import (
	"bytes"
	"net/http"
)

// MCP wants no reply to a request that its client has cancelled, but the SDK
// always writes one. Over HTTP, such a call therefore fails with a mark that only
// its own HTTP request knows, and the event that carries the mark is dropped.

// markFilter drops the writes that hold its mark. The SDK writes each event whole.
type markFilter struct {
	http.ResponseWriter
	mark []byte
}

func (f *markFilter) Write(event []byte) (int, error) {
	if bytes.Contains(event, f.mark) {
		return len(event), nil
	}
	return f.ResponseWriter.Write(event)
}

func (f *markFilter) Flush() {
	_ = http.NewResponseController(f.ResponseWriter).Flush() // It fails only when the client has gone.
}

func (f *markFilter) Unwrap() http.ResponseWriter { return f.ResponseWriter }
