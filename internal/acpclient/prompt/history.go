package prompt

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// History is what a session has been told, as digests, so that a conversation
// costs little to remember and holds no text. The zero value is a new session.
// A History is immutable.
type History struct {
	system, tools digest
	dialog        []entry
	answered      bool // a turn has finished
}

type digest [16]byte

// unsure matches no text. It stands for what a broken turn carried, which the
// agent may not have kept.
var unsure = digest{1}

type entry struct {
	sum        digest
	reply      bool
	unfinished bool // a reply that broke off, which the caller may hold in any form
}

// Empty reports whether the session has had no prompt.
func (h History) Empty() bool { return len(h.dialog) == 0 }

// ContinuedBy reports whether req carries this conversation on. If not, the
// caller has edited the past, and only a fresh session can answer truthfully.
func (h History) ContinuedBy(req *messages.ChatRequest) bool {
	_, ok := h.unseen(req)
	return ok
}

// ReliedOnBy reports whether req counts on answered turns that it does not hold.
func (h History) ReliedOnBy(req *messages.ChatRequest) bool {
	_, held := h.match(req)
	return h.answered && !held && h.ContinuedBy(req)
}

// Answered reports whether a turn has finished.
func (h History) Answered() bool { return h.answered }

// After returns the history once req has been sent. reply is nil if the turn
// did not finish.
func (h History) After(req *messages.ChatRequest, reply *messages.ChatMessage) History {
	news, _ := h.unseen(req)
	next := History{system: h.system, tools: digestOf(toolList(req)), dialog: slices.Clone(h.dialog), answered: h.answered || reply != nil}
	system, dialog := split(news)
	if len(system) > 0 {
		next.system = digestAll(system...)
	}
	if reply == nil && next.system != h.system {
		next.system = unsure
	}
	if reply == nil && next.tools != h.tools {
		next.tools = unsure
	}
	if again, ok := h.match(req); ok && len(again) == 0 && !h.Empty() && h.dialog[len(h.dialog)-1].unfinished {
		// A second try at the same turn takes the first one's place.
		next.dialog, dialog = next.dialog[:len(next.dialog)-1], nil
	}
	for _, m := range dialog {
		next.dialog = append(next.dialog, entry{sum: digestAll(m), reply: isReply(m)})
	}
	last := entry{reply: true, unfinished: true}
	if reply != nil {
		last = entry{reply: true, sum: digestAll(*reply)}
	}
	next.dialog = append(next.dialog, last)
	return next
}

// WithReply returns the history with its last reply in the form that the caller
// was given, and so will send back.
func (h History) WithReply(reply messages.ChatMessage) History {
	return h.withLast(entry{reply: true, sum: digestAll(reply)})
}

// WithoutReply returns the history with a last reply that the caller never got.
func (h History) WithoutReply() History {
	return h.withLast(entry{reply: true, unfinished: true})
}

// withLast leaves an empty history, such as that of a refused first turn, as it is.
func (h History) withLast(last entry) History {
	if !h.Empty() {
		h.dialog = append(slices.Clone(h.dialog[:len(h.dialog)-1]), last)
	}
	return h
}

// unseen returns the messages of req that the session needs, and whether req
// continues the history at all.
func (h History) unseen(req *messages.ChatRequest) ([]messages.ChatMessage, bool) {
	if h.Empty() {
		return req.Messages, true
	}
	system, dialog := split(req.Messages)
	if digestAll(system...) == h.system {
		system = nil
	}
	lastTurn := dialog
	for i, m := range dialog {
		if isReply(m) {
			lastTurn = dialog[i+1:]
		}
	}
	last := h.dialog[len(h.dialog)-1]
	rest, matched := h.match(req)
	switch {
	case matched && len(rest) > 0:
		return slices.Concat(system, rest), true
	case matched && !h.answered: // the caller tries the first turn again, history and all
		return req.Messages, true
	case matched && last.unfinished: // the caller tries the broken turn again
	case len(lastTurn) == len(dialog): // the caller sends only what is new
	case len(lastTurn) == len(dialog)-1 && digestAll(dialog[0]) == last.sum: // the same, after our last reply
	default:
		return req.Messages, false
	}
	return slices.Concat(system, lastTurn), true
}

// match returns what follows the history in req, if req begins with it. The
// caller may leave replies out, but not change them.
func (h History) match(req *messages.ChatRequest) (rest []messages.ChatMessage, ok bool) {
	_, rest = split(req.Messages)
	for _, seen := range h.dialog {
		switch {
		case len(rest) > 0 && digestAll(rest[0]) == seen.sum,
			len(rest) > 0 && seen.unfinished && isReply(rest[0]):
			rest = rest[1:]
		case !seen.reply, len(rest) > 0 && isReply(rest[0]):
			return nil, false
		}
	}
	return rest, true
}

// split parts the leading system messages from the dialog.
func split(list []messages.ChatMessage) (system, dialog []messages.ChatMessage) {
	for _, m := range list {
		switch {
		case isEmpty(m):
		case len(dialog) == 0 && role(m) == messages.RoleSystem:
			system = append(system, m)
		default:
			dialog = append(dialog, m)
		}
	}
	return system, dialog
}

// System returns the system messages with which req begins.
func System(req *messages.ChatRequest) []messages.ChatMessage {
	system, _ := split(req.Messages)
	return system
}

// HasReplies reports whether req holds earlier turns.
func HasReplies(req *messages.ChatRequest) bool { return slices.ContainsFunc(req.Messages, isReply) }

func isReply(m messages.ChatMessage) bool { return role(m) == messages.RoleAssistant }

// digestAll leaves out what clients alter when they echo a message: outer white
// space, reasoning, and the spelling of arguments.
func digestAll(list ...messages.ChatMessage) digest {
	hash := sha256.New()
	write := func(field string) { _, _ = fmt.Fprintf(hash, "%d:%s", len(field), field) }
	for _, m := range list {
		write(role(m))
		write(strings.TrimSpace(m.Text()))
		write(m.ToolCallID)
		for _, part := range m.Parts {
			if part.ImageURL.URL != "" {
				write(part.ImageURL.URL)
			}
			if part.File.Data != "" {
				write(part.File.Name)
				write(part.File.Data)
			}
		}
		for _, call := range m.ToolCalls {
			write(call.ID)
		}
	}
	return digest(hash.Sum(nil))
}

// digestOf maps no text to the zero digest, which a new History holds.
func digestOf(text string) digest {
	if text == "" {
		return digest{}
	}
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:])
}
