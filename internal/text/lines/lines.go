// Package lines reads files of actions, however they were saved.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes bounds a line.
const MaxBytes = 4 << 20

// ErrTooLong stands for a line beyond MaxBytes.
var ErrTooLong = fmt.Errorf("it is longer than %d MiB; split the text over several actions", MaxBytes>>20)

// Decode reads UTF-16 that has a byte order mark, as PowerShell writes it,
// and drops the mark of UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Reader reads lines that end in LF, CRLF or CR. Unlike a bufio.Scanner it
// goes on after a line that is too long.
type Reader struct {
	source *bufio.Reader
	// Number is that of the last line read, from 1.
	Number  int
	afterCR bool
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader {
	return &Reader{source: bufio.NewReader(Decode(r))}
}

// Next returns the next line that is not blank, or io.EOF. Nothing reads between
// calls, when a terminal may be asking for an approval.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, err := r.readLine()
		// Files that were joined keep their marks, and DOS tools end with Ctrl-Z.
		line = bytes.TrimSpace(bytes.Trim(line, "\uFEFF\x1a"))
		if len(line) > 0 && errors.Is(err, io.EOF) {
			return line, nil
		}
		if len(line) > 0 || err != nil {
			return line, err
		}
	}
}

func (r *Reader) readLine() (line []byte, err error) {
	r.Number++
	for {
		b, err := r.source.ReadByte()
		endsCRLF := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		switch {
		case endsCRLF:
		case err == nil && b != '\n' && b != '\r':
			if len(line) <= MaxBytes {
				line = append(line, b)
			}
		case len(line) > MaxBytes:
			return nil, ErrTooLong
		default:
			return line, err
		}
	}
}
