package sqlstore

import (
	"context"
	"crypto/hmac"
	"database/sql"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

type chatRow struct {
	store.ChatRecord
	digest  []byte
	updated int64
	owner   string
}

func scanChat(from scanner) (c chatRow, err error) {
	err = from.Scan(&c.ID, &c.digest, &c.updated, &c.owner, &c.Unanswered, &c.Outcome, &c.Code, &c.CallID)
	return c, err
}

// ClaimChat durably records that a chat request is about to run, unless it
// repeats an earlier one, whose record it then returns.
func (s *Store) ClaimChat(ctx context.Context, claim store.ChatClaim) (earlier *store.ChatRecord, err error) {
	digest := s.digest(claim.Fingerprint)
	err = s.write(ctx, Durably, func(ctx context.Context, q Querier) (err error) {
		earlier, err = s.earlierChat(ctx, q, claim, digest)
		if earlier != nil || err != nil {
			return err
		}
		owner, err := s.db.Owner()
		if err != nil {
			return err
		}
		// The row starts as it should read if this process dies.
		return run(ctx, q, "INSERT INTO chats VALUES (?, ?, ?, ?, ?, ?, TRUE, ?, '', '')",
			claim.ID, claim.Owner, claim.Key, digest, ago(0), owner, messages.Unknown)
	})
	if err != nil {
		return nil, err
	}
	return earlier, nil
}

func (s *Store) earlierChat(ctx context.Context, q Querier, claim store.ChatClaim, digest []byte) (*store.ChatRecord, error) {
	match, value, lifetime := "key = ?", any(claim.Key), store.ChatKeyLifetime
	if claim.Key == "" {
		match, value, lifetime = "digest = ? AND unanswered", digest, store.RepeatWindow
	}
	chats, err := all(ctx, q, scanChat, "SELECT id, digest, updated, owner, unanswered, outcome, code, call_id FROM chats WHERE key_owner = ? AND "+
		match+" AND updated > ? ORDER BY updated DESC", claim.Owner, value, ago(lifetime))
	if err != nil {
		return nil, err
	}
	for _, c := range chats {
		if !hmac.Equal(c.digest, digest) {
			return nil, store.ErrKeyConflict
		}
		alive, err := s.alive(ctx, q, c.owner)
		if err != nil {
			return nil, err
		}
		c.Running = alive && time.Since(fromNanos(c.updated)) < store.RepeatWindow
		if claim.Key != "" || !c.Running { // Identical requests without a key may run side by side.
			return &c.ChatRecord, nil
		}
	}
	return nil, nil
}

// UpdateChat records how a running chat request ended, or that it still runs.
func (s *Store) UpdateChat(ctx context.Context, record store.ChatRecord) error {
	return s.write(ctx, Lazily, func(ctx context.Context, q Querier) error {
		var key string
		switch err := q.QueryRowContext(ctx, "SELECT key FROM chats WHERE id = ? AND owner != ''", record.ID).Scan(&key); {
		case errors.Is(err, sql.ErrNoRows):
			return nil
		case err != nil:
			return err
		case record.Running:
			return run(ctx, q, "UPDATE chats SET updated = ? WHERE id = ?", ago(0), record.ID)
		case record.Needless(key):
			return run(ctx, q, "DELETE FROM chats WHERE id = ?", record.ID)
		default:
			return run(ctx, q, "UPDATE chats SET updated = ?, owner = '', unanswered = ?, outcome = ?, code = ?, call_id = ? WHERE id = ?",
				ago(0), record.Unanswered, record.Outcome, record.Code, record.CallID, record.ID)
		}
	})
}
