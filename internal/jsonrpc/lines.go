package jsonrpc

import (
	"bytes"
	"fmt"
	"io"
)

const (
	idleBuffer  = 4 << 10  // all that an idle connection keeps
	largeBuffer = 32 << 10 // a line beyond this is probably a capture
)

// lineReader splits a stream into lines that the caller owns. A long line is
// read straight into a buffer of its own, which leaves with it. A
// bufio.Scanner would copy the line, and keep its grown buffer for good.
type lineReader struct {
	source io.Reader
	limit  int
	idle   []byte
	unread []byte // in idle, or in a buffer that was grown
	size   int    // of the array under unread
	hint   int    // the length of the last large line
	err    error
}

func newLineReader(source io.Reader, limit int) *lineReader {
	return &lineReader{source: source, limit: limit, idle: make([]byte, idleBuffer)}
}

// next returns a line without its newline. At the end of the stream it returns
// what came after the last newline together with the error.
func (r *lineReader) next() ([]byte, error) {
	for searched := 0; ; {
		length := len(r.unread)
		newline := bytes.IndexByte(r.unread[searched:], '\n')
		if newline >= 0 {
			length = searched + newline
		}
		switch {
		case length > r.limit:
			return nil, fmt.Errorf("%w: it is longer than the limit of %d bytes", ErrBroken, r.limit)
		case newline >= 0:
			return r.take(length), nil
		case r.err != nil:
			return r.take(length), r.err
		}
		searched = length
		r.makeRoom()
		var n int
		n, r.err = r.source.Read(r.unread[length:cap(r.unread)])
		r.unread = r.unread[:length+n]
	}
}

func (r *lineReader) take(length int) []byte {
	line := r.unread[:length:length]
	r.unread = r.unread[min(length+1, len(r.unread)):]
	if length > largeBuffer {
		r.hint = length
	}
	// The idle buffer is reused, and a short line must not pin a large one.
	if r.size == idleBuffer || length < r.size/8 {
		return bytes.Clone(line)
	}
	return line
}

func (r *lineReader) makeRoom() {
	switch have := len(r.unread); {
	case have < idleBuffer:
		r.unread, r.size = r.idle[:copy(r.idle, r.unread)], idleBuffer
	case have == cap(r.unread):
		r.size = largeBuffer
		if have >= largeBuffer {
			r.size = min(max(2*have, r.hint+r.hint/8), r.limit+1)
		}
		r.unread = append(make([]byte, 0, r.size), r.unread...)
	}
}
