package turn

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrConversationEnded ends the requests of a conversation that is being ended.
var ErrConversationEnded = chaterr.New(messages.ChatCancelled, "the conversation was ended")

// ConversationKey is what the pool and the store call an owner's conversation.
// Neither part can hold a line break, so no two owners share a key.
func ConversationKey(owner, name string) string {
	if owner == "" || name == "" {
		return name
	}
	return owner + "\n" + name
}

func (c *chat) conversationKey() string {
	return ConversationKey(c.request.Owner, c.request.Conversation)
}

func (r *Runner) conversationID(key string) store.ConversationID {
	return store.ConversationID{Agent: r.Profile.Name, Name: key}
}

// load carries on a named conversation that the pool does not know, because the
// engine or the pool has restarted, or because it made room for others.
func (c *chat) load(ctx context.Context, conversation *acpclient.Conversation) error {
	if c.request.Conversation == "" || conversation.Used() {
		return nil
	}
	state, found, err := c.Store.Conversation(ctx, c.conversationID(c.conversationKey()))
	if found {
		conversation.Load(state)
	}
	return err
}

func (c *chat) save(ctx context.Context, conversation *acpclient.Conversation) {
	// A write outlasts its context, and must not land after the conversation's deletion.
	if c.request.Conversation == "" || !conversation.Used() || errors.Is(context.Cause(ctx), ErrConversationEnded) {
		return
	}
	state, err := conversation.Save()
	if err == nil {
		err = c.Store.SaveConversation(ctx, c.conversationID(c.conversationKey()), state)
	}
	if err != nil {
		c.Log.Warn("a conversation was not saved, so a restart may lose its last turn", "agent", c.Profile.Name, "call", c.id, "err", err)
	}
}

// DeleteConversation removes from the store a conversation that the pool has ended.
func (r *Runner) DeleteConversation(ctx context.Context, key string) error {
	err := r.Store.DeleteConversation(ctx, r.conversationID(key))
	if err != nil {
		return storeFailure(ctx, "the conversation is still stored", err)
	}
	return nil
}

func storeFailure(ctx context.Context, consequence string, err error) error {
	if ctx.Err() != nil {
		return chaterr.Ended(ctx)
	}
	return chaterr.New(messages.ChatUnavailable, "%s, because the store failed: %w", consequence, err)
}
