package acpclient

import (
	"encoding/json"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
	"github.com/deskhand-engine/deskhand/messages"
)

// A Conversation remembers enough to carry on in the same session, or in another
// process. The zero value is a new one. It takes one call at a time.
type Conversation struct {
	sessionID    string
	workspace    string
	defaultModel string
	originals    map[string]string // the values that options had before we changed them
	history      prompt.History
	used         bool // it has been prompted, in whichever session
	lost         bool // an answered history is gone, and no response has said so yet

	// turns numbers the session's prompts, and lastAnswered is the last that it must hold.
	turns, lastAnswered int

	opened     int
	unanswered *exchange // a call that was given up on

	system []messages.ChatMessage // of a turn that the agent may not have kept; never saved
	notes  []note
}

// A note is for the agent to hear with its next prompt. saved is what outlasts a
// restart: it quotes neither the messages nor the agent.
type note struct{ text, saved string }

func (c *Conversation) noteTexts() (texts []string) {
	for _, n := range c.notes {
		texts = append(texts, n.text)
	}
	return texts
}

// Opened counts the new sessions that have been asked for on the conversation's behalf.
func (c *Conversation) Opened() int { return c.opened }

// Used reports whether the conversation has had a prompt.
func (c *Conversation) Used() bool { return c.used }

// savedVersion is the format of savedConversation. Fields may be added to it.
const savedVersion = 1

type savedConversation struct {
	Version      int               `json:"version"`
	SessionID    string            `json:"session_id"`
	Workspace    string            `json:"workspace"`
	DefaultModel string            `json:"default_model"`
	Originals    map[string]string `json:"originals,omitempty"`
	History      prompt.Saved      `json:"history"`
	Lost         bool              `json:"lost,omitempty"`
	Turns        int               `json:"turns,omitempty"`
	LastAnswered int               `json:"last_answered,omitempty"`
	Notes        []string          `json:"notes,omitempty"`
}

// Save returns what Load needs. It holds digests of the messages, and none of their text.
func (c *Conversation) Save() ([]byte, error) {
	var notes []string
	for _, n := range c.notes {
		if n.saved != "" {
			notes = append(notes, n.saved)
		}
	}
	return json.Marshal(savedConversation{savedVersion, c.sessionID, c.workspace, c.defaultModel, c.originals, c.history.Save(), c.lost, c.turns, c.lastAnswered, notes})
}

// Load makes an unused conversation carry on a saved one. If data cannot be
// read, the next response says that the history is lost.
func (c *Conversation) Load(data []byte) {
	c.used = true
	var saved savedConversation
	if err := json.Unmarshal(data, &saved); err != nil || saved.Version != savedVersion {
		c.lost = true
		return
	}
	c.sessionID, c.workspace, c.defaultModel, c.originals = saved.SessionID, saved.Workspace, saved.DefaultModel, saved.Originals
	c.history, c.lost = saved.History.Load(), saved.Lost
	c.turns, c.lastAnswered = saved.Turns, saved.LastAnswered
	for _, text := range saved.Notes {
		c.notes = append(c.notes, note{text, text})
	}
}

func (c *Conversation) noteOriginal(o *option) {
	if c.originals == nil {
		c.originals = map[string]string{}
	}
	if _, known := c.originals[o.ID]; !known && o.Default != "" {
		c.originals[o.ID] = o.Default
	}
}

// complete puts back the system prompt of a turn that the agent may not have
// kept, for a caller that sends only what is new.
func (c *Conversation) complete(req *messages.ChatRequest) *messages.ChatRequest {
	if len(c.system) == 0 || len(prompt.System(req)) > 0 {
		return req
	}
	completed := *req
	completed.Messages = slices.Concat(c.system, req.Messages)
	return &completed
}

// record notes a prompt that was written. reply is nil unless the agent has
// surely kept the turn.
func (c *Conversation) record(req *messages.ChatRequest, reply *messages.ChatMessage) {
	c.history, c.used, c.system = c.history.After(req, reply), true, nil
	if reply == nil {
		c.system = prompt.System(req)
	}
}
