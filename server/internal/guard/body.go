package guard

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Body is a request's body that may take any time, so long as it keeps coming.
type Body struct {
	w      http.ResponseWriter
	source io.Reader
	err    error
}

// StreamBody returns r's body, which fails beyond limit bytes or after a pause of Patience.
func StreamBody(w http.ResponseWriter, r *http.Request, limit int64) *Body {
	b := &Body{w: w, source: http.MaxBytesReader(w, r.Body, limit)}
	if r.ContentLength > limit {
		b.err = &http.MaxBytesError{Limit: limit}
	}
	return b
}

func (b *Body) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	_ = http.NewResponseController(b.w).SetReadDeadline(time.Now().Add(Patience))
	n, b.err = b.source.Read(p)
	if errors.Is(b.err, io.EOF) {
		stopReadClock(b.w)
	}
	return n, b.err
}

// Err returns why the body could not be read to its end, or nil.
func (b *Body) Err() error {
	if errors.Is(b.err, io.EOF) {
		return nil
	}
	return b.err
}

// RefuseBody answers a request whose body could not be read.
func RefuseBody(w http.ResponseWriter, err error) {
	w.Header().Set("Connection", "close")
	switch tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case isTooLarge:
		reply.Fail(w, http.StatusRequestEntityTooLarge, "request_too_large", "the body is larger than %d bytes", tooLarge.Limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		reply.Fail(w, http.StatusRequestTimeout, "request_timeout", "the body did not arrive within %v", Patience)
	default:
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "read the body: %v", err)
	}
}
