package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

const (
	// Each pruning takes more than has come since the last, so a backlog
	// drains without making any one write slow.
	pruneEvery  = 64
	pruneFactor = 4
	// rescueBatch is how much a store that is full prunes before it refuses a write.
	rescueBatch = 4096

	// So many of the newest entries outlast the default age, and so many any lack of room.
	ageSpares  = 50_000
	sizeSpares = 100
)

// Limits are the options of both stores, which document them.
type Limits struct {
	MaxAge     time.Duration
	MaxEntries int
	MaxBytes   int64
}

// WithDefaults checks l, and fills in MaxBytes.
func (l Limits) WithDefaults() (Limits, error) {
	if l.MaxAge < 0 || l.MaxEntries < 0 || l.MaxBytes < 0 {
		return l, errors.New("MaxAge, MaxEntries and MaxBytes cannot be negative; 0 selects the default")
	}
	l.MaxBytes = cmp.Or(l.MaxBytes, 8<<30)
	return l, nil
}

// Usage returns how many bytes the store takes, and how many it may.
func (s *Store) Usage(ctx context.Context) (used, limit int64, err error) {
	err = s.read(ctx, func(ctx context.Context, q Querier) (err error) {
		used, err = s.db.Size(ctx, q)
		return err
	})
	return used, s.limits.MaxBytes, err
}

// added counts new entries, and prunes when enough have come.
func (s *Store) added(ctx context.Context, q Querier, entries int) error {
	if s.unpruned += entries; s.unpruned < pruneEvery {
		return nil
	}
	batch := pruneFactor * s.unpruned
	s.unpruned = 0
	return s.prune(ctx, q, batch)
}

// prune takes up to batch each of expired chats, expired keys and old entries.
// It never takes a key before its time: the rest of the journal makes way for those.
func (s *Store) prune(ctx context.Context, q Querier, batch int) error {
	err := run(ctx, q, "DELETE FROM chats WHERE id IN (SELECT id FROM chats WHERE updated < ? ORDER BY updated LIMIT ?)", ago(store.ChatKeyLifetime), batch)
	if err != nil {
		return err
	}
	owner, err := s.db.Owner()
	if err != nil {
		return err
	}
	err = run(ctx, q, `UPDATE journal SET digest = NULL WHERE id IN
		(SELECT id FROM journal WHERE digest IS NOT NULL AND time < ? AND owner != ? ORDER BY time LIMIT ?)`, ago(store.KeyLifetime), owner, batch)
	if err != nil {
		return err
	}
	return s.pruneEntries(ctx, q, batch)
}

// pruneEntries always spares the newest, so no id is used twice.
func (s *Store) pruneEntries(ctx context.Context, q Querier, batch int) error {
	used, err := s.db.Size(ctx, q)
	if err != nil {
		return err
	}
	s.gauge.Read(used, s.limits.MaxBytes, "bytes")
	var newest int64
	if err := q.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM journal").Scan(&newest); err != nil {
		return err
	}
	surplus, aged, age := int64(0), newest-1, s.limits.MaxAge // Entries go up to the first id, and by age up to the second.
	if age == 0 {
		aged, age = newest-ageSpares, 30*24*time.Hour
	}
	if s.limits.MaxEntries > 0 {
		surplus = newest - int64(s.limits.MaxEntries)
	}
	if used > s.limits.MaxBytes/4*3 {
		surplus = max(surplus, newest-sizeSpares)
	}
	return run(ctx, q, `DELETE FROM journal WHERE id IN (SELECT id FROM
		(SELECT id, time FROM journal WHERE digest IS NULL AND id <= ? ORDER BY id LIMIT ?) AS oldest WHERE id <= ? OR time < ?)`,
		max(surplus, aged), batch, surplus, ago(age))
}
