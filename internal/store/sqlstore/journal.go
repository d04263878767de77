package sqlstore

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	columns     = "time, kind, session, action, approval_key, app, idempotency_key, answer, outcome, ok, code, effect, may_still_land, owner, digest, call_id, key_owner"
	selectEntry = "SELECT id, " + columns + " FROM journal WHERE "
	insertEntry = "INSERT INTO journal (" + columns + ") VALUES "
	entryValues = "(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
	// maxRows is the most entries that one statement inserts or looks for.
	maxRows = 16
)

// A row is an entry as it is stored.
type row struct {
	messages.JournalEntry
	owner  string
	digest []byte
}

func scanRow(from scanner) (r row, err error) {
	var nanos int64
	err = from.Scan(&r.ID, &nanos, &r.Kind, &r.Session, &r.Action, &r.Key, &r.App, &r.IdempotencyKey,
		&r.Answer, &r.Outcome, &r.OK, &r.Code, &r.Effect, &r.MayStillLand, &r.owner, &r.digest, &r.CallID, &r.Owner)
	r.Time = fromNanos(nanos)
	return r, err
}

func (r *row) values() []any {
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	var digest any // NULL, which a nil slice is not
	if r.digest != nil {
		digest = r.digest
	}
	return []any{
		toNanos(r.Time), r.Kind, r.Session, r.Action, r.Key, r.App, r.IdempotencyKey,
		r.Answer, r.Outcome, r.OK, r.Code, r.Effect, r.MayStillLand, r.owner, digest, r.CallID, r.Owner,
	}
}

// Begin records an intent durably and claims its idempotency key, in one step.
// If the key is taken, it records nothing and answers as Lookup does.
func (s *Store) Begin(ctx context.Context, intent store.Intent) (id int64, prior *messages.JournalEntry, err error) {
	r := row{JournalEntry: intent.Entry}
	r.Outcome, r.OK, r.Code, r.Effect, r.MayStillLand = messages.Unknown, false, "", "", false
	if r.IdempotencyKey != "" {
		r.digest = s.digest(intent.Fingerprint)
	}
	err = s.write(ctx, Durably, func(ctx context.Context, q Querier) (err error) {
		id = 0
		if r.digest != nil {
			if prior, err = s.claimant(ctx, q, &r); prior != nil || err != nil {
				return err
			}
		}
		if r.owner, err = s.db.Owner(); err != nil {
			return err
		}
		if err := q.QueryRowContext(ctx, insertEntry+entryValues+" RETURNING id", r.values()...).Scan(&id); err != nil {
			return err
		}
		return s.added(ctx, q, 1)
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
	return s.write(ctx, Lazily, func(context.Context, Querier) error { return nil })
}

// settle records outcomes, each only for an unfinished intent of this Store.
func (s *Store) settle(ctx context.Context, q Querier, outcomes map[int64]store.Settlement) error {
	for id, o := range outcomes {
		owner, err := s.db.Owner()
		if err != nil {
			return err
		}
		err = run(ctx, q, `UPDATE journal SET outcome = ?, ok = ?, code = ?, effect = ?, may_still_land = ?, owner = '',
			digest = CASE WHEN ? THEN NULL ELSE digest END WHERE id = ? AND owner = ?`,
			o.Outcome, o.OK, o.Code, o.Effect, o.MayStillLand, o.FreesKey(), id, owner)
		if err != nil {
			return err
		}
	}
	return nil
}

// Record adds a finished entry that claims no key.
func (s *Store) Record(ctx context.Context, entry messages.JournalEntry) error {
	return s.write(ctx, Lazily, func(ctx context.Context, q Querier) error {
		return s.insert(ctx, q, []row{{JournalEntry: entry}})
	})
}

// Import durably adds entries that were finished elsewhere, with their idempotency keys.
func (s *Store) Import(ctx context.Context, finished []store.Finished) error {
	var fresh, known []row
	for i := range finished {
		r := row{JournalEntry: finished[i].Entry}
		if finished[i].HoldsKey() {
			r.digest = s.digest(finished[i].Fingerprint)
		}
		if r.ID == 0 {
			fresh = append(fresh, r)
		} else if r.digest != nil {
			known = append(known, r)
		}
	}
	return s.write(ctx, Durably, func(ctx context.Context, q Querier) error {
		for i := range known {
			r := &known[i]
			claimed, err := affected(q.ExecContext(ctx, "UPDATE journal SET digest = ? WHERE id = ? AND NOT EXISTS (SELECT 1 FROM journal WHERE "+holdsKey+")",
				r.digest, r.ID, r.Owner, r.IdempotencyKey))
			if err == nil && claimed == 0 { // It has its key already, or has been pruned.
				err = s.insertRefused(ctx, q, known[i:i+1])
			}
			if err != nil {
				return err
			}
		}
		return s.insert(ctx, q, fresh)
	})
}

// insert adds finished rows, in statements of a few sizes, which can stay prepared.
func (s *Store) insert(ctx context.Context, q Querier, rows []row) error {
	for rest := rows; len(rest) > 0; {
		n := min(maxRows, 1<<(bits.Len(uint(len(rest)))-1))
		var values []any
		for i := range n {
			values = append(values, rest[i].values()...)
		}
		inserted, err := affected(q.ExecContext(ctx, insertEntry+entryValues+strings.Repeat(","+entryValues, n-1)+" ON CONFLICT DO NOTHING", values...))
		if err == nil && inserted < int64(n) {
			err = s.insertRefused(ctx, q, rest[:n])
		}
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	return s.added(ctx, q, len(rows))
}

// insertRefused adds those of rows whose keys other entries had.
func (s *Store) insertRefused(ctx context.Context, q Querier, rows []row) error {
	for i := range rows {
		r := rows[i]
		if r.digest == nil {
			continue
		}
		held, err := s.holder(ctx, q, r.Owner, r.IdempotencyKey)
		switch {
		case err != nil:
		case held != nil && held.CallID == r.CallID && held.Time.Equal(r.Time):
			continue
		case held != nil && !held.expired():
			r.digest = nil
		default:
			err = release(ctx, q, &r)
		}
		if err != nil {
			return err
		}
		if err := run(ctx, q, insertEntry+entryValues, r.values()...); err != nil {
			return err
		}
	}
	return nil
}

// Journal returns the matching entries, oldest first. An intent whose process
// died before its outcome reads as unknown, and no longer as pending.
func (s *Store) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	query, args := selectEntry+"time >= ?", []any{toNanos(filter.Since)}
	for _, match := range []struct{ column, value string }{
		{"session", filter.Session}, {"kind", string(filter.Kind)}, {"action", filter.Action},
		{"outcome", string(filter.Outcome)}, {"idempotency_key", filter.IdempotencyKey}, {"call_id", filter.CallID},
	} {
		if match.value != "" {
			query, args = query+" AND "+match.column+" = ?", append(args, match.value)
		}
	}
	if filter.Limit <= 0 {
		filter.Limit = math.MaxInt
	}
	var entries []messages.JournalEntry
	err := s.read(ctx, func(ctx context.Context, q Querier) error {
		rows, err := all(ctx, q, scanRow, query+" ORDER BY id DESC LIMIT ?", append(args, filter.Limit)...)
		if err != nil {
			return err
		}
		entries = nil
		alive := map[string]bool{}
		for i := range slices.Backward(rows) {
			r := &rows[i]
			if _, asked := alive[r.owner]; !asked {
				if alive[r.owner], err = s.alive(ctx, q, r.owner); err != nil {
					return err
				}
			}
			r.Pending = alive[r.owner]
			entries = append(entries, r.JournalEntry)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}
