// Package toolcall finds tool calls in an agent's answer as it streams.
//
// The scanner moves one byte at a time and never looks ahead, so its result
// cannot depend on how the text was cut into chunks, and its work is linear.
package toolcall

import (
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// The markup around a call.
const (
	OpenTag  = "<tool_call>"
	CloseTag = "</tool_call>"
)

const (
	bareKey     = `"id"` // how an untagged call begins, after its brace
	maxWarnings = 16
)

type state int

const (
	inText       state = iota
	inOpenTag          // held is a prefix of OpenTag
	beforeObject       // after OpenTag
	inBareKey          // after a brace that may begin an untagged call
	inObject
	inCloseTag // after the object of a tagged block
)

// Scanner splits an answer into visible text and calls.
type Scanner struct {
	offered map[string]bool

	state   state
	held    []byte // the possible call being read
	matched int    // bytes of bareKey or CloseTag seen
	tagged  bool
	object  jsonExtent
	code    codeTracker

	// An untagged call counts only in an answer with no tagged one, so from the
	// first of them the answer is undecided until a tagged call or the end.
	undecided []piece
	out       trimmer
	calls     []messages.ToolCall
	warnings  []messages.ChatWarning
}

// piece is an untagged call and the text that follows it.
type piece struct {
	call   messages.ToolCall
	source string
	after  []byte
}

// NewScanner returns a scanner that accepts calls of the named functions.
func NewScanner(offered []string) *Scanner {
	s := &Scanner{offered: make(map[string]bool, len(offered))}
	for _, name := range offered {
		s.offered[name] = true
	}
	return s
}

// Write scans a chunk and returns the text that is now known to be visible.
func (s *Scanner) Write(chunk string) string {
	for i := range len(chunk) {
		s.step(chunk[i])
	}
	visible := s.out.take()
	if len(s.offered) == 0 {
		return chunk // nothing can be cut out, so nothing is held back
	}
	return visible
}

// End returns the rest of the visible text, the calls, and a warning for each
// block that was left in the text.
func (s *Scanner) End() (string, []messages.ToolCall, []messages.ChatWarning) {
	if s.state != inText {
		s.abandon("it is not closed")
	}
	for _, p := range s.undecided {
		s.accept(p.call)
		s.out.write(p.after...)
	}
	s.undecided = nil
	s.out.flush()
	if len(s.offered) == 0 {
		return "", nil, s.warnings
	}
	return s.out.take(), s.calls, s.warnings
}

func (s *Scanner) step(b byte) {
	if s.state != inText && s.extend(b) {
		return
	}
	inCode := s.code.step(b)
	switch {
	case b == '<' && !inCode:
		s.state, s.held = inOpenTag, append(s.held, b)
	case b == '{' && !inCode && len(s.calls) == 0:
		s.state, s.held, s.matched = inBareKey, append(s.held, b), 0
	default:
		s.show(b)
	}
}

// extend offers b to the possible call. If b does not fit, the call is given up
// and b is ordinary text.
func (s *Scanner) extend(b byte) bool {
	if !s.fits(b) {
		s.abandon("it must hold exactly one JSON object")
		return false
	}
	s.held = append(s.held, b)
	switch s.state {
	case inOpenTag:
		if len(s.held) == len(OpenTag) {
			s.state, s.tagged = beforeObject, true
		}
	case beforeObject:
		if b == '{' {
			s.state, s.object = inObject, jsonExtent{depth: 1}
		}
	case inBareKey:
		if s.advance(b, bareKey) {
			s.state, s.object = inObject, jsonExtent{depth: 1}
		}
	case inObject:
		switch closed := s.object.step(b); {
		case closed && s.tagged:
			s.state, s.matched = inCloseTag, 0
		case closed:
			s.finishBare()
		}
	case inCloseTag:
		if s.advance(b, CloseTag) {
			s.finishTagged()
		}
	}
	return true
}

func (s *Scanner) fits(b byte) bool {
	switch s.state {
	case inOpenTag:
		return b == OpenTag[len(s.held)]
	case beforeObject:
		return b == '{' || isSpace(b)
	case inBareKey:
		return b == bareKey[s.matched] || s.matched == 0 && isSpace(b)
	case inCloseTag:
		return b == CloseTag[s.matched] || s.matched == 0 && isSpace(b)
	default:
		// Stopping at a tag keeps a missing brace from swallowing the next call.
		return s.object.inString || b != '<' && b != '`'
	}
}

// advance counts b towards word and reports whether the word is complete.
func (s *Scanner) advance(b byte, word string) bool {
	if !isSpace(b) {
		s.matched++
	}
	return s.matched == len(word)
}

func (s *Scanner) finishTagged() {
	call, err := parse(s.held[len(OpenTag) : len(s.held)-len(CloseTag)])
	switch {
	case err != nil:
		s.abandon(err.Error())
	case !s.offered[call.Function.Name]:
		s.warn(messages.WarnForeignToolCall, "a call of "+quote(call.Function.Name)+" was left in the text: the request does not allow that tool")
		s.release()
	default:
		for _, p := range s.undecided {
			s.out.write([]byte(p.source)...)
			s.out.write(p.after...)
		}
		s.undecided = nil
		s.accept(call)
		s.reset()
	}
}

func (s *Scanner) finishBare() {
	call, err := parse(s.held)
	if err != nil || call.Type != "function" || !s.offered[call.Function.Name] {
		s.release() // ordinary JSON
		return
	}
	s.undecided = append(s.undecided, piece{call: call, source: string(s.held)})
	s.reset()
}

func (s *Scanner) accept(call messages.ToolCall) {
	call.ID, call.Type = uniqueID(call.ID), "function"
	s.calls = append(s.calls, call)
	s.out.cut()
}

func (s *Scanner) abandon(reason string) {
	if s.tagged {
		s.warn(messages.WarnMalformedToolCall, "a tool call was left in the text: "+reason)
	}
	s.release()
}

// release turns what is held back into text.
func (s *Scanner) release() {
	s.show(s.held...)
	if strings.HasSuffix(strings.TrimRight(string(s.held), " \t"), "\n") {
		s.code.step('\n') // a fence may open on this line
	}
	s.reset()
}

func (s *Scanner) reset() { s.state, s.held, s.tagged = inText, s.held[:0], false }

func (s *Scanner) show(text ...byte) {
	if n := len(s.undecided); n > 0 {
		s.undecided[n-1].after = append(s.undecided[n-1].after, text...)
		return
	}
	s.out.write(text...)
}

func (s *Scanner) warn(code, message string) {
	if len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, messages.ChatWarning{Code: code, Message: message})
	}
}
