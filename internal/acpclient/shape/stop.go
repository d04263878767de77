package shape

import "strings"

// Cut returns the text before the stop sequence that is complete first, which is
// the one that a stream would meet.
func (s *Shape) Cut(text string) (before string, stopped bool) {
	start, end := len(text), len(text)+1
	for _, stop := range s.stops {
		at := strings.Index(text, stop)
		if at >= 0 && (at+len(stop) < end || at+len(stop) == end && at < start) {
			start, end = at, at+len(stop)
		}
	}
	return text[:start], start < len(text)
}

// Stream passes on as much of an arriving answer as is sure to survive Fit.
type Stream struct {
	shape   *Shape
	held    string // may be the start of a stop sequence
	stopped bool
	passed  int
}

// NewStream returns the Stream for one answer.
func (s *Shape) NewStream() *Stream { return &Stream{shape: s} }

// Write takes a chunk, and returns the text that may now be shown.
func (s *Stream) Write(chunk string) string {
	if s.stopped {
		return ""
	}
	var text string
	text, s.stopped = s.shape.Cut(s.held + chunk)
	if !s.stopped {
		sure := s.shape.possibleStop(text)
		text, s.held = text[:sure], text[sure:]
	}
	if s.shape.IsJSON() {
		return ""
	}
	s.passed += len(text)
	return text
}

// Stopped reports whether a stop sequence has arrived.
func (s *Stream) Stopped() bool { return s.stopped }

// Rest returns what Write has not passed of the answer's final text.
func (s *Stream) Rest(final string) string { return final[min(s.passed, len(final)):] }

// possibleStop returns where the longest unfinished stop sequence begins in
// text, or the end of text.
func (s *Shape) possibleStop(text string) int {
	first := len(text)
	for _, stop := range s.stops {
		for at := max(0, len(text)-len(stop)); at < first; at++ {
			if strings.HasPrefix(stop, text[at:]) {
				first = at
			}
		}
	}
	return first
}
