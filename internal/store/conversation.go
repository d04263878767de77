package store

import (
	"context"
	"slices"
)

// MaxConversations is how many named conversations a store keeps. Beyond it, the
// one that was saved longest ago is dropped.
const MaxConversations = 10_000

// ConversationID names a conversation with one agent.
type ConversationID struct{ Agent, Name string }

// Conversations keeps what it takes to carry on a named conversation. The state
// is package acp's, and holds digests of messages but none of their text.
type Conversations interface {
	// Conversation returns what was saved last. A state that can no longer be
	// read is found, but empty.
	Conversation(ctx context.Context, id ConversationID) (state []byte, found bool, err error)
	// SaveConversation replaces the state. Like Finish, it is carried out even
	// if ctx has ended, where the engine calls it.
	SaveConversation(ctx context.Context, id ConversationID, state []byte) error
	// DeleteConversation is no error for one that is not there.
	DeleteConversation(ctx context.Context, id ConversationID) error
}

type savedConversation struct {
	state []byte
	order int64
}

// memoryConversations is guarded by its Memory's mu.
type memoryConversations struct {
	byID  map[ConversationID]savedConversation
	saves int64
}

// Conversation implements Store.
func (m *Memory) Conversation(_ context.Context, id ConversationID) ([]byte, bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	saved, found := m.conversations.byID[id]
	return slices.Clone(saved.state), found, nil
}

// SaveConversation implements Store.
func (m *Memory) SaveConversation(_ context.Context, id ConversationID, state []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := &m.conversations
	if c.byID == nil {
		c.byID = map[ConversationID]savedConversation{}
	}
	c.saves++
	c.byID[id] = savedConversation{slices.Clone(state), c.saves}
	if len(c.byID) > MaxConversations {
		delete(c.byID, c.oldest())
	}
	return nil
}

func (c *memoryConversations) oldest() (oldest ConversationID) {
	least := c.saves
	for id, saved := range c.byID {
		if saved.order <= least {
			oldest, least = id, saved.order
		}
	}
	return oldest
}

// DeleteConversation implements Store.
func (m *Memory) DeleteConversation(_ context.Context, id ConversationID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.conversations.byID, id)
	return nil
}
