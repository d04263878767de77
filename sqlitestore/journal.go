package sqlitestore

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	columns  = "time, kind, session, action, approval_key, app, idempotency_key, answer, outcome, ok, code, effect, may_still_land, owner, digest, call_id, key_owner"
	holdsKey = "key_owner = ? AND idempotency_key = ? AND digest IS NOT NULL"
	// Each pruning takes more than has come since the last, so a backlog
	// drains without making any one write slow.
	pruneEvery = 64
	pruneBatch = 1024
)

// A row is an entry as it is stored.
type row struct {
	messages.JournalEntry
	owner  string
	digest []byte
}

// Begin records an intent durably and claims its idempotency key, in one step.
// If the key is taken, it records nothing and answers as Lookup does.
func (s *Store) Begin(ctx context.Context, intent store.Intent) (id int64, prior *messages.JournalEntry, err error) {
	r := row{JournalEntry: intent.Entry}
	r.Outcome, r.OK, r.Code, r.Effect, r.MayStillLand = messages.Unknown, false, "", "", false
	if r.IdempotencyKey != "" {
		r.digest = s.digest(intent.Fingerprint)
	}
	err = s.write(ctx, durably, func() (err error) {
		if r.digest != nil {
			prior, err = s.holder(context.WithoutCancel(ctx), s.writer, r.Owner, r.IdempotencyKey, r.digest)
			if prior != nil || err != nil {
				id = 0
				return err
			}
			// An expired claim may not have been pruned yet.
			if err := s.exec("UPDATE journal SET digest = NULL WHERE "+holdsKey, r.Owner, r.IdempotencyKey); err != nil {
				return err
			}
		}
		if err := s.becomeOwner(); err != nil {
			return err
		}
		r.owner = s.owner.name
		id, err = s.insert(r)
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	return id, prior, nil
}

// Finish records the outcome of the intent that Begin numbered, even if ctx has
// ended. After a failure, the next write, Lookup or Close tries again.
func (s *Store) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	s.mu.Lock()
	if _, queued := s.unsaved[id]; !queued {
		s.unsaved[id] = outcome
	}
	s.mu.Unlock()
	return s.saveOutcomes(context.WithoutCancel(ctx))
}

// saveOutcomes is an empty write, since every write records the unsaved outcomes.
func (s *Store) saveOutcomes(ctx context.Context) error {
	return s.write(ctx, lazily, func() error { return nil })
}

// Lookup returns the entry that holds an owner's idempotency key, or nil if
// the key is free. It fails if the key is held for an action with another fingerprint.
func (s *Store) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (entry *messages.JournalEntry, err error) {
	// A repeat must not be left waiting for an outcome that is already known.
	if len(s.unsavedOutcomes()) > 0 {
		if err := s.saveOutcomes(ctx); err != nil {
			return nil, err
		}
	}
	err = s.read(ctx, func() (err error) {
		entry, err = s.holder(ctx, s.db, owner, key, s.digest(fingerprint))
		return err
	})
	return entry, err
}

// Record adds a finished entry that claims no key.
func (s *Store) Record(ctx context.Context, entry messages.JournalEntry) error {
	return s.write(ctx, lazily, func() error {
		_, err := s.insert(row{JournalEntry: entry})
		return err
	})
}

// Journal returns the matching entries, oldest first. An intent whose process
// died before its outcome reads as unknown, and no longer as pending.
func (s *Store) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	limit := filter.Limit
	if limit <= 0 {
		limit = -1
	}
	var entries []messages.JournalEntry
	err := s.read(ctx, func() error {
		entries = nil
		pending := s.pendingCheck()
		rows, err := s.db.QueryContext(ctx, "SELECT id, "+columns+` FROM journal
			WHERE ?1 IN ('', session) AND ?2 IN ('', kind) AND ?3 IN ('', action) AND ?4 IN ('', outcome)
			AND ?5 IN ('', idempotency_key) AND ?6 IN ('', call_id) AND time >= ?7 ORDER BY id DESC LIMIT ?8`,
			filter.Session, filter.Kind, filter.Action, filter.Outcome, filter.IdempotencyKey, filter.CallID, toNanos(filter.Since), limit)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			r, err := scanRow(rows.Scan)
			if err != nil {
				return err
			}
			r.Pending = pending(r)
			entries = append(entries, r.JournalEntry)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(entries)
	return entries, nil
}

func (s *Store) holder(ctx context.Context, q querier, owner, key string, digest []byte) (*messages.JournalEntry, error) {
	pending := s.pendingCheck()
	r, err := scanRow(q.QueryRowContext(ctx, "SELECT id, "+columns+" FROM journal WHERE "+holdsKey, owner, key).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r.Pending = pending(r)
	if !r.Pending && time.Since(r.Time) > store.KeyLifetime {
		return nil, nil
	}
	switch {
	case hmac.Equal(r.digest[:min(len(r.digest), len(digest))], digest):
		return &r.JournalEntry, nil
	case len(r.digest) != len(digest): // It has the mark of markDigests.
		return nil, store.ErrKeyInDoubt
	default:
		return nil, cmp.Or(s.checkWholePages(), store.ErrKeyConflict)
	}
}

// pendingCheck returns a test of whether a row's outcome is still to come. It
// asks once about each owner.
func (s *Store) pendingCheck() func(row) bool {
	alive := map[string]bool{}
	return func(r row) bool {
		if _, asked := alive[r.owner]; !asked {
			alive[r.owner] = s.alive(r.owner)
		}
		return alive[r.owner]
	}
}

func scanRow(scan func(...any) error) (r row, err error) {
	var nanos int64
	err = scan(&r.ID, &nanos, &r.Kind, &r.Session, &r.Action, &r.Key, &r.App, &r.IdempotencyKey,
		&r.Answer, &r.Outcome, &r.OK, &r.Code, &r.Effect, &r.MayStillLand, &r.owner, &r.digest, &r.CallID, &r.Owner)
	r.Time = fromNanos(nanos)
	return r, err
}

func (s *Store) insert(r row) (id int64, err error) {
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	var digest any // NULL, which a nil slice is not
	if r.digest != nil {
		digest = r.digest
	}
	result, err := s.writer.ExecContext(context.Background(), "INSERT INTO journal ("+columns+") VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
		toNanos(r.Time), r.Kind, r.Session, r.Action, r.Key, r.App, r.IdempotencyKey,
		r.Answer, r.Outcome, r.OK, r.Code, r.Effect, r.MayStillLand, r.owner, digest, r.CallID, r.Owner)
	if err != nil {
		return 0, err
	}
	id, err = result.LastInsertId()
	if err == nil && id%pruneEvery == 0 {
		err = s.prune()
	}
	return id, err
}

func (s *Store) unsavedOutcomes() map[int64]store.Settlement {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.unsaved)
}

func (s *Store) markSaved(outcomes map[int64]store.Settlement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range outcomes {
		delete(s.unsaved, id)
	}
}

// settle records outcomes, each only for an unfinished intent of this Store.
func (s *Store) settle(outcomes map[int64]store.Settlement) error {
	if s.owner == nil {
		return nil
	}
	for id, o := range outcomes {
		err := s.exec(`UPDATE journal SET outcome = ?, ok = ?, code = ?, effect = ?, may_still_land = ?, owner = '', digest = iif(?, NULL, digest)
			WHERE id = ? AND owner = ?`, o.Outcome, o.OK, o.Code, o.Effect, o.MayStillLand, o.FreesKey(), id, s.owner.name)
		if err != nil {
			return err
		}
	}
	return nil
}

// prune frees expired keys and drops old entries. The newest always stays, so
// no id is used twice.
func (s *Store) prune() error {
	if err := s.pruneChats(); err != nil {
		return err
	}
	live, err := s.liveOwners()
	if err != nil {
		return err
	}
	liveJSON, _ := json.Marshal(live) //nolint:errchkjson // strings
	const (
		expired = `SELECT id FROM journal INDEXED BY claims_by_age
			WHERE digest IS NOT NULL AND time < ?1 AND owner NOT IN (SELECT value FROM json_each(?2)) LIMIT ?3`
		surplus = `SELECT id FROM journal INDEXED BY unclaimed
			WHERE digest IS NULL AND id <= (SELECT max(id) FROM journal) - ?1 LIMIT ?2`
	)
	cutoff := toNanos(time.Now().Add(-store.KeyLifetime))
	if err := s.exec("UPDATE journal SET digest = NULL WHERE id IN ("+expired+")", cutoff, string(liveJSON), pruneBatch); err != nil {
		return err
	}
	return s.exec("DELETE FROM journal WHERE id IN ("+surplus+")", s.maxEntries, pruneBatch)
}

func (s *Store) digest(fingerprint []byte) []byte {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(fingerprint)
	return mac.Sum(nil)
}

// toNanos saturates where UnixNano would wrap; the zero time becomes 0.
func toNanos(t time.Time) int64 { return int64(max(0, t.Sub(time.Unix(0, 0)))) }

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}
