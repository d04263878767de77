package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 4 << 20

var errLineTooLong = fmt.Errorf("it is longer than %d MiB; split the text over several actions", maxLineBytes>>20)

// decodeText reads UTF-16 that has a byte order mark, as PowerShell writes it,
// and drops the mark of UTF-8.
func decodeText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// lineReader reads lines that end in LF, CRLF or CR. Unlike a bufio.Scanner it
// goes on after a line that is too long.
type lineReader struct {
	source *bufio.Reader
	// number is that of the last line read, from 1.
	number  int
	afterCR bool
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{source: bufio.NewReader(decodeText(r))}
}

// next returns the next line that is not blank. Nothing reads between calls,
// when the terminal may be asking for an approval. Once ctx has ended, the
// reader must not be used again.
func (r *lineReader) next(ctx context.Context) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) {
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
	})
}

func (r *lineReader) readLine() (line []byte, err error) {
	r.number++
	for {
		b, err := r.source.ReadByte()
		endsCRLF := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		switch {
		case endsCRLF:
		case err == nil && b != '\n' && b != '\r':
			if len(line) <= maxLineBytes {
				line = append(line, b)
			}
		case len(line) > maxLineBytes:
			return nil, errLineTooLong
		default:
			return line, err
		}
	}
}

// interruptible gives up on a read of stdin, which nothing can cancel, when ctx
// ends. The read is left to end with the process.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	type outcome struct {
		data []byte
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		data, err := read()
		done <- outcome{data, err}
	}()
	select {
	case o := <-done:
		return o.data, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
