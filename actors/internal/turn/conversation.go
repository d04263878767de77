package turn

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrConversationEnded ends the requests of a conversation that is being ended.
var ErrConversationEnded = chaterr.New(messages.ChatCancelled, "the conversation was ended")

func (r *Runner) conversationID(name string) store.ConversationID {
	return store.ConversationID{Agent: r.Profile.Name, Name: name}
}

// load carries on a named conversation that the pool does not know, because the
// engine or the pool has restarted, or because it made room for others.
func (c *chat) load(ctx context.Context, conversation *acp.Conversation) error {
	if c.request.Conversation == "" || conversation.Used() {
		return nil
	}
	state, found, err := c.Store.Conversation(ctx, c.conversationID(c.request.Conversation))
	if found {
		conversation.Load(state)
	}
	return err
}

func (c *chat) save(ctx context.Context, conversation *acp.Conversation) {
	// A write outlasts its context, and must not land after the conversation's deletion.
	if c.request.Conversation == "" || !conversation.Used() || errors.Is(context.Cause(ctx), ErrConversationEnded) {
		return
	}
	state, err := conversation.Save()
	if err == nil {
		err = c.Store.SaveConversation(ctx, c.conversationID(c.request.Conversation), state)
	}
	if err != nil {
		c.Log.Warn("a conversation was not saved, so a restart may lose its last turn", "agent", c.Profile.Name, "call", c.id, "err", err)
	}
}

// DeleteConversation removes from the store a conversation that the pool has ended.
func (r *Runner) DeleteConversation(ctx context.Context, name string) error {
	err := r.Store.DeleteConversation(ctx, r.conversationID(name))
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
