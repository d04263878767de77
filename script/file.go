package script

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/text/lines"
)

// MaxLines bounds a script, which is read whole.
const MaxLines = 10_000

// Read reads an action file, in UTF-8 or UTF-16 and with any line ends. With an
// error, it returns the lines that came before it.
func Read(file io.Reader) (Script, error) {
	var s Script
	for reader := lines.NewReader(file); ; {
		line, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return s, nil
		case err != nil:
			return s, fmt.Errorf("%w: line %d: %w", ErrInvalid, reader.Number, err)
		case len(s) == MaxLines:
			return s, fmt.Errorf("%w: it has more than %d lines", ErrInvalid, MaxLines)
		}
		s = append(s, line)
	}
}

// String returns the script as an action file.
func (s Script) String() string {
	var file strings.Builder
	for _, line := range s {
		file.Write(line)
		file.WriteByte('\n')
	}
	return file.String()
}
