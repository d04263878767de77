package boundedstore

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ClaimChat frees a claim that lands after its caller has left.
func (s *bounded) ClaimChat(ctx context.Context, claim store.ChatClaim) (*store.ChatRecord, error) {
	return run(ctx, s, func() (*store.ChatRecord, error) { return s.inner.ClaimChat(ctx, claim) }, func(earlier *store.ChatRecord, err error) {
		if err == nil && earlier == nil {
			s.logLoss(s.inner.UpdateChat(context.WithoutCancel(ctx), store.ChatRecord{ID: claim.ID, Outcome: messages.NotSent}))
		}
	})
}

func (s *bounded) UpdateChat(ctx context.Context, record store.ChatRecord) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.UpdateChat(ctx, record) })
}
