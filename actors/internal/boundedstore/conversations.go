package boundedstore

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func (s *bounded) Conversation(ctx context.Context, id store.ConversationID) ([]byte, bool, error) {
	type saved struct {
		state []byte
		found bool
	}
	got, err := run(ctx, s, func() (got saved, err error) {
		got.state, got.found, err = s.inner.Conversation(ctx, id)
		return got, err
	}, nil)
	return got.state, got.found, err
}

func (s *bounded) SaveConversation(ctx context.Context, id store.ConversationID, state []byte) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.SaveConversation(ctx, id, state) })
}

func (s *bounded) DeleteConversation(ctx context.Context, id store.ConversationID) error {
	_, err := run(ctx, s, func() (struct{}, error) { return struct{}{}, s.inner.DeleteConversation(ctx, id) }, nil)
	return err
}
