// Package note writes and reads the notes on the server's sessions. In a fleet,
// sessions outlive the server, and the next one learns from these what each was for.
package note

import (
	"encoding/json"
	"strings"
)

// Passing is the note of a session that ends with its client's connection or turn.
const Passing = "server"

// Write returns a note of this kind. The kind's name carries its version.
func Write[T any](kind string, facts T) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false) // A note's length is bounded.
	_ = encoder.Encode(facts)    // They are strings and numbers.
	return kind + " " + strings.TrimSpace(b.String())
}

// Read undoes Write, and reports whether the note is of this kind.
func Read[T any](kind, note string) (facts T, ok bool) {
	text, ok := strings.CutPrefix(note, kind+" ")
	return facts, ok && json.Unmarshal([]byte(text), &facts) == nil
}
