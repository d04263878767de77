package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
)

// readLine returns a line that the caller owns, without its newline. At the end of the
// stream it returns what came after the last newline together with the error.
// A bufio.Scanner would keep a buffer of the longest line's size for good.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	for length := 0; ; {
		part, err := r.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if length += len(part); length > limit {
			return nil, fmt.Errorf("%w: it is longer than the limit of %s", ErrBroken, sizeText(limit))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, part), nil), err
		}
		parts = append(parts, bytes.Clone(part))
	}
}

func sizeText(size int) string {
	if size%(1<<20) == 0 {
		return fmt.Sprint(size>>20, " MiB")
	}
	return fmt.Sprint(size, " bytes")
}
