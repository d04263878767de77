package sqlitestore

import (
	"context"
	"crypto/hmac"
	"database/sql"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// createChats is a migration. As in the journal, owner names the Store that
// still owes the outcome, and key_owner the caller.
const createChats = `CREATE TABLE chats (
		id         TEXT PRIMARY KEY,
		key_owner  TEXT NOT NULL,
		key        TEXT NOT NULL,
		digest     BLOB NOT NULL,
		updated    INTEGER NOT NULL,
		owner      TEXT NOT NULL,
		unanswered INTEGER NOT NULL,
		outcome    TEXT NOT NULL,
		code       TEXT NOT NULL,
		call_id    TEXT NOT NULL
	) STRICT;
	CREATE INDEX chats_by_key ON chats (key_owner, key, updated);
	CREATE INDEX chats_by_digest ON chats (key_owner, digest, updated) WHERE unanswered;
	CREATE INDEX chats_by_age ON chats (updated);`

// ClaimChat durably records that a chat request is about to run, unless it
// repeats an earlier one, whose record it then returns.
func (s *Store) ClaimChat(ctx context.Context, claim store.ChatClaim) (earlier *store.ChatRecord, err error) {
	digest := s.digest(claim.Fingerprint)
	err = s.write(ctx, durably, func() (err error) {
		earlier, err = s.earlierChat(context.WithoutCancel(ctx), claim, digest)
		if earlier != nil || err != nil {
			return err
		}
		if err := s.becomeOwner(); err != nil {
			return err
		}
		// The row starts as it should read if this process dies.
		return s.exec("INSERT INTO chats VALUES (?, ?, ?, ?, ?, ?, TRUE, ?, '', '')",
			claim.ID, claim.Owner, claim.Key, digest, toNanos(time.Now()), s.owner.name, messages.Unknown)
	})
	if err != nil {
		return nil, err
	}
	return earlier, nil
}

func (s *Store) earlierChat(ctx context.Context, claim store.ChatClaim, digest []byte) (*store.ChatRecord, error) {
	match, value, lifetime := "key = ?", any(claim.Key), store.ChatKeyLifetime
	if claim.Key == "" {
		match, value, lifetime = "digest = ? AND unanswered", digest, store.RepeatWindow
	}
	rows, err := s.writer.QueryContext(ctx, "SELECT id, digest, updated, owner, unanswered, outcome, code, call_id FROM chats WHERE key_owner = ? AND "+ //nolint:gosec // match is a constant
		match+" AND updated > ? ORDER BY updated DESC", claim.Owner, value, toNanos(time.Now().Add(-lifetime)))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	pending := s.pendingCheck()
	for rows.Next() {
		var record store.ChatRecord
		var stored row
		var updated int64
		if err := rows.Scan(&record.ID, &stored.digest, &updated, &stored.owner, &record.Unanswered, &record.Outcome, &record.Code, &record.CallID); err != nil {
			return nil, err
		}
		if !hmac.Equal(stored.digest, digest) {
			return nil, store.ErrKeyConflict
		}
		record.Running = pending(stored) && time.Since(fromNanos(updated)) < store.RepeatWindow
		if claim.Key != "" || !record.Running { // Identical requests without a key may run side by side.
			return &record, nil
		}
	}
	return nil, rows.Err()
}

// UpdateChat records how a running chat request ended, or that it still runs.
func (s *Store) UpdateChat(ctx context.Context, record store.ChatRecord) error {
	return s.write(ctx, lazily, func() error {
		var key string
		err := s.writer.QueryRowContext(context.WithoutCancel(ctx), "SELECT key FROM chats WHERE id = ? AND owner != ''", record.ID).Scan(&key)
		switch now := toNanos(time.Now()); {
		case errors.Is(err, sql.ErrNoRows):
			return nil
		case err != nil:
			return err
		case record.Running:
			return s.exec("UPDATE chats SET updated = ? WHERE id = ?", now, record.ID)
		case record.Needless(key):
			return s.exec("DELETE FROM chats WHERE id = ?", record.ID)
		default:
			return s.exec("UPDATE chats SET updated = ?, owner = '', unanswered = ?, outcome = ?, code = ?, call_id = ? WHERE id = ?",
				now, record.Unanswered, record.Outcome, string(record.Code), record.CallID, record.ID)
		}
	})
}

// pruneChats is part of prune, which keeps pace since every turn is journaled.
func (s *Store) pruneChats() error {
	return s.exec("DELETE FROM chats WHERE id IN (SELECT id FROM chats WHERE updated < ? LIMIT ?)", toNanos(time.Now().Add(-store.ChatKeyLifetime)), pruneBatch)
}
