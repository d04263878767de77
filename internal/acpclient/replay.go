package acpclient

import (
	"fmt"
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
)

// An agent whose own files were damaged or rolled back restores a session without
// complaint. So each prompt of a named conversation is numbered, and the history
// that a load replays must have the last one that was answered.

func labelOfTurn(number int) string { return fmt.Sprintf("(Turn %d of this session.)", number) }

// turnLabel numbers the prompt that is about to be sent, if anything may restore it.
func (t *turn) turnLabel() []string {
	if t.session.oneOff {
		return nil
	}
	t.conversation.turns++
	return []string{labelOfTurn(t.conversation.turns)}
}

// replay follows the user's messages that an agent sends as it loads a session.
type replay struct {
	label string // to look for; empty for a conversation saved before turns were numbered

	mu                        sync.Mutex
	tail                      string // the end of the text so far, since a chunk may end anywhere
	heard, heardOurs, isWhole bool
}

// followReplay listens until the returned function is called, which reports whether
// the session lacks turns.
func (p *Process) followReplay(c *Conversation) (lacksTurns func() bool) {
	id, r := c.sessionID, &replay{}
	if c.lastAnswered > 0 {
		r.label = labelOfTurn(c.lastAnswered)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replays[id] = r
	return func() bool {
		p.mu.Lock()
		delete(p.replays, id)
		p.mu.Unlock()
		r.mu.Lock()
		defer r.mu.Unlock()
		// Nothing can be told of an agent that replays our prompts in other words.
		return c.history.Answered() && (!r.heard || r.heardOurs && !r.isWhole)
	}
}

func (r *replay) hear(text string) {
	const overlap = 64
	r.mu.Lock()
	defer r.mu.Unlock()
	text = r.tail + text
	r.heard = true
	r.heardOurs = r.heardOurs || strings.Contains(text, prompt.Closing)
	r.isWhole = r.isWhole || strings.Contains(text, r.label)
	r.tail = strings.Clone(text[max(len(text)-overlap, 0):])
}
