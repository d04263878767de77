package jsonrpc

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
)

// idleBuffer is all that an idle connection keeps.
const idleBuffer = 4 << 10

// spareBuffers holds the *[]byte in which longer lines are gathered.
var spareBuffers = sync.Pool{New: func() any { return new([]byte) }}

// lineReader splits a stream into lines that the caller owns, each allocated
// once and at its own size. A bufio.Scanner would keep its grown buffer for good.
type lineReader struct {
	source   io.Reader
	limit    int
	idle     []byte
	borrowed *[]byte // from spareBuffers; nil while idle is enough
	unread   []byte  // in one of those two
	err      error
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
			return nil, fmt.Errorf("%w: it is longer than the limit of %s", ErrBroken, sizeText(r.limit))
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
	line := bytes.Clone(r.unread[:length])
	r.unread = r.unread[min(length+1, len(r.unread)):]
	return line
}

func (r *lineReader) makeRoom() {
	switch have := len(r.unread); {
	case have < idleBuffer:
		r.unread = r.idle[:copy(r.idle, r.unread)]
		if r.borrowed != nil {
			spareBuffers.Put(r.borrowed)
			r.borrowed = nil
		}
	case have == cap(r.unread):
		if r.borrowed == nil {
			r.borrowed = spareBuffers.Get().(*[]byte)
		}
		room := min(2*have, r.limit+1)
		*r.borrowed = append(slices.Grow((*r.borrowed)[:0], room), r.unread...)
		r.unread = *r.borrowed
	}
}

func sizeText(size int) string {
	if size%(1<<20) == 0 {
		return fmt.Sprint(size>>20, " MiB")
	}
	return fmt.Sprint(size, " bytes")
}
