package workspace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/text/redact"
)

// NoLimit as a limit reads to the end of the file.
const NoLimit = -1

const (
	// A page that begins inside a private key is masked only if the key's
	// header is in sight, so this many earlier lines are masked with it.
	leadLines = 256
	// maxSkipBytes bounds the search for a page's first line.
	maxSkipBytes = 1 << 30
)

// Read returns at most limit lines of a file, starting at line, which counts
// from 1; 0 also means the first. Secrets are masked with redact.Marker, and
// all else, a byte order mark and line endings included, is as stored.
func (w *Workspace) Read(path string, line, limit int) (string, error) {
	text, err := w.read(path, max(line, 1), limit)
	if err != nil {
		return "", refusal("read", path, err)
	}
	return text, nil
}

func (w *Workspace) read(path string, line, limit int) (string, error) {
	name, err := w.locate(path)
	if err != nil {
		return "", err
	}
	file, _, err := w.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := checkLinks(name, file); err != nil {
		return "", err
	}

	lines := bufio.NewReader(file)
	lead, err := skipLines(lines, line-1)
	if err != nil {
		return "", err
	}
	page, err := takeLines(lines, limit, w.maxBytes)
	if err != nil {
		return "", err
	}
	if !utf8.ValidString(page) || strings.ContainsRune(page, 0) {
		return "", ErrNotText
	}
	masked := redact.File(name, lead+page)
	for range strings.Count(lead, "\n") {
		_, masked, _ = strings.Cut(masked, "\n")
	}
	return masked, nil
}

// skipLines passes n lines and returns the beginnings of the last few.
func skipLines(r *bufio.Reader, n int) (string, error) {
	var lead strings.Builder
	for skipped, midLine := 0, false; n > 0; {
		part, err := r.ReadSlice('\n')
		if !midLine && n <= leadLines {
			lead.WriteString(strings.TrimSuffix(string(part), "\n") + "\n")
		}
		skipped += len(part)
		if skipped > maxSkipBytes {
			return "", fmt.Errorf("%w: the line lies beyond the first %d bytes", ErrTooLarge, maxSkipBytes)
		}
		midLine = errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err == nil:
			n--
		case errors.Is(err, io.EOF):
			return "", nil
		case !midLine:
			return "", err
		}
	}
	return lead.String(), nil
}

func takeLines(r *bufio.Reader, n, maxBytes int) (string, error) {
	var page strings.Builder
	for taken := 0; n < 0 || taken < n; {
		part, err := r.ReadSlice('\n')
		if page.Len()+len(part) > maxBytes {
			return "", fmt.Errorf("%w: over %d bytes; ask for fewer lines with line and limit", ErrTooLarge, maxBytes)
		}
		page.Write(part)
		switch {
		case err == nil:
			taken++
		case errors.Is(err, io.EOF):
			return page.String(), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
	return page.String(), nil
}
