package sqlstore

import (
	"context"
	"crypto/hmac"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const holdsKey = "key_owner = ? AND idempotency_key = ? AND digest IS NOT NULL"

// Lookup returns the entry that holds an owner's idempotency key, or nil if
// the key is free. It fails if the key is held for an action with another
// fingerprint, unless none is given.
func (s *Store) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (entry *messages.JournalEntry, err error) {
	// A repeat must not be left waiting for an outcome that is already known.
	if len(s.unsavedOutcomes()) > 0 {
		if err := s.saveOutcomes(ctx); err != nil {
			return nil, err
		}
	}
	err = s.read(ctx, func(ctx context.Context, q Querier) error {
		held, err := s.holder(ctx, q, owner, key)
		switch {
		case held == nil || held.expired():
		case fingerprint == nil:
			entry = &held.JournalEntry
		default:
			entry, err = held.repeatedBy(s.digest(fingerprint))
		}
		return err
	})
	return entry, err
}

// TakenKeys reports, for each key, whether an entry has it, even if it has expired.
func (s *Store) TakenKeys(ctx context.Context, keys []store.OwnedKey) ([]bool, error) {
	taken := make([]bool, len(keys))
	return taken, s.read(ctx, func(ctx context.Context, q Querier) error {
		for first := 0; first < len(keys); first += maxRows {
			some := keys[first:min(first+maxRows, len(keys))]
			var args, into []any
			for i, key := range some {
				args, into = append(args, key.Owner, key.Key), append(into, &taken[first+i])
			}
			const isTaken = ", EXISTS (SELECT 1 FROM journal WHERE " + holdsKey + ")"
			if err := q.QueryRowContext(ctx, "SELECT"+strings.Repeat(isTaken, len(some))[1:], args...).Scan(into...); err != nil {
				return err
			}
		}
		return nil
	})
}

// ForgetKeys frees an owner's idempotency keys that start with prefix, unless they are pending.
func (s *Store) ForgetKeys(ctx context.Context, owner, prefix string) error {
	_, err := s.exec(ctx, Lazily, `UPDATE journal SET digest = NULL
		WHERE key_owner = ? AND idempotency_key >= ? AND idempotency_key < ? AND digest IS NOT NULL AND owner = ''`, owner, prefix, prefix+"\xff")
	return err
}

// claimant answers as Lookup does for the key that r wants, and makes way for r if that has expired.
func (s *Store) claimant(ctx context.Context, q Querier, r *row) (*messages.JournalEntry, error) {
	held, err := s.holder(ctx, q, r.Owner, r.IdempotencyKey)
	switch {
	case held == nil:
		return nil, err
	case held.expired():
		return nil, release(ctx, q, r)
	}
	return held.repeatedBy(r.digest)
}

// holder returns the row that has a key, even if that has expired, or nil.
func (s *Store) holder(ctx context.Context, q Querier, owner, key string) (*row, error) {
	r, err := scanRow(q.QueryRowContext(ctx, selectEntry+holdsKey, owner, key))
	if err == nil {
		r.Pending, err = s.alive(ctx, q, r.owner)
	}
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &r, nil
}

// release frees the key that r wants.
func release(ctx context.Context, q Querier, r *row) error {
	return run(ctx, q, "UPDATE journal SET digest = NULL WHERE "+holdsKey, r.Owner, r.IdempotencyKey)
}

func (r *row) expired() bool { return !r.Pending && time.Since(r.Time) > store.KeyLifetime }

// repeatedBy returns r's entry if digest is its own. A digest that was made under
// a lost secret has been given one byte more, so that it is not taken for another action's.
func (r *row) repeatedBy(digest []byte) (*messages.JournalEntry, error) {
	switch {
	case hmac.Equal(r.digest[:min(len(r.digest), len(digest))], digest):
		return &r.JournalEntry, nil
	case len(r.digest) != len(digest):
		return nil, store.ErrKeyInDoubt
	default:
		return nil, store.ErrKeyConflict
	}
}
