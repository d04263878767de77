// Package redact hides credentials in text that leaves the engine.
//
// It works by shape, so it is a second line of defence: a secret that looks
// like an ordinary word and has no telling name beside it passes through.
package redact

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Marker stands for a secret in the result of File. It is an identifier, so it
// leaves a string literal, a URL or a YAML scalar well formed.
const Marker = "__REDACTED_BY_DESKHAND__"

const (
	textMask = "[redacted]"
	// A shorter known value would match all over ordinary text.
	minKnownLength = 8
)

// A style says how readily an assigned value is taken for a secret.
type style int

const (
	source style = iota // an unquoted value is an expression
	config              // any value is a literal
	logs                // hiding too much costs little
)

// Text returns s, a log line or a child's diagnostics, with every secret
// replaced by "[redacted]". Known values of eight bytes or more are hidden
// wherever they appear.
func Text(s string, known ...string) string {
	spans := find(s, logs)
	for _, value := range known {
		if len(value) < minKnownLength {
			continue
		}
		for at := 0; ; {
			i := strings.Index(s[at:], value)
			if i < 0 {
				break
			}
			at += i + len(value)
			spans = append(spans, span{at - len(value), at})
		}
	}
	return mask(s, spans, textMask)
}

// File returns the content of the named file with every secret replaced by
// Marker. Only literals are hidden, never names or expressions; line numbers,
// line endings and all other bytes stay as they were.
func File(name, content string) string {
	return mask(content, find(content, styleOf(name)), Marker)
}

// AddsMarker reports whether replacing before with after would store a mask in
// place of a secret. A line that already held Marker may stay.
func AddsMarker(before, after string) bool {
	if !strings.Contains(after, Marker) {
		return false
	}
	held := map[string]int{}
	for line := range strings.Lines(before) {
		if strings.Contains(line, Marker) {
			held[strings.TrimSpace(line)]++
		}
	}
	for line := range strings.Lines(after) {
		if !strings.Contains(line, Marker) {
			continue
		}
		line = strings.TrimSpace(line)
		if held[line] == 0 {
			return true
		}
		held[line]--
	}
	return false
}

func styleOf(name string) style {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml", ".ini", ".cfg", ".conf", ".cnf", ".properties", ".env", ".sh", ".npmrc", ".pypirc", ".log", "":
		return config
	}
	return source
}

// A span is the byte range of one secret.
type span struct{ start, end int }

func mask(s string, spans []span, with string) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(s))
	done := 0
	for _, secret := range spans {
		if secret.start >= done {
			out.WriteString(s[done:secret.start])
			out.WriteString(with)
		}
		done = max(done, secret.end)
	}
	out.WriteString(s[done:])
	return out.String()
}
