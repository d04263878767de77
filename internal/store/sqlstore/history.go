package sqlstore

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

const (
	// historyShare is the part of the store that history may take, so that it can never stop an input.
	historyShare = 4
	// historyBatch is how many records one transaction removes. An input's intent waits for that.
	historyBatch = 64
	// recordOverhead is what a record takes beside its body, with its indexes.
	recordOverhead = 256
)

// SaveHistory adds records, or replaces the time and the body of those that are there.
func (s *Store) SaveHistory(ctx context.Context, records []store.HistoryRecord) error {
	return s.write(ctx, Lazily, func(ctx context.Context, q Querier) error {
		for _, r := range records {
			err := run(ctx, q, `INSERT INTO history (kind, key, session, time, size, body) VALUES (?, ?, ?, ?, ?, ?)
				ON CONFLICT (kind, key) DO UPDATE SET time = excluded.time, size = excluded.size, body = excluded.body`,
				r.Kind, r.Key, r.Session, toNanos(r.Time), int64(len(r.Body)), r.Body)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// History returns the matching records, oldest first.
func (s *Store) History(ctx context.Context, query store.HistoryQuery) (records []store.HistoryRecord, err error) {
	text, args := "SELECT kind, key, session, time, body FROM history WHERE kind = ? AND time >= ?", []any{query.Kind, toNanos(query.Since)}
	if query.Key != "" {
		text, args = text+" AND key = ?", append(args, query.Key)
	}
	if query.Session != "" {
		text, args = text+" AND session = ?", append(args, query.Session)
	}
	limit := int64(math.MaxInt64)
	if query.Limit > 0 {
		limit = int64(query.Limit)
	}
	err = s.read(ctx, func(ctx context.Context, q Querier) (err error) {
		records, err = all(ctx, q, scanHistoryRecord, text+" ORDER BY time DESC, id DESC LIMIT ?", append(args, limit)...)
		return err
	})
	slices.Reverse(records)
	return records, err
}

func scanHistoryRecord(from scanner) (r store.HistoryRecord, err error) {
	var nanos int64
	err = from.Scan(&r.Kind, &r.Key, &r.Session, &nanos, &r.Body)
	r.Time = fromNanos(nanos)
	return r, err
}

// DeleteHistory removes a session's records, or all for the empty id. It reports whether there were any.
func (s *Store) DeleteHistory(ctx context.Context, session string) (bool, error) {
	if session == "" {
		return s.removeHistory(ctx, "time <= ?", ago(0))
	}
	return s.removeHistory(ctx, "session = ?", session)
}

// PruneHistory removes the oldest records, until none is older than maxAge and
// they fit in maxBytes, and in a quarter of the store's own limit.
func (s *Store) PruneHistory(ctx context.Context, maxAge time.Duration, maxBytes int64) error {
	var tooMuch int64 // the time of the newest record that does not fit
	err := s.read(ctx, func(ctx context.Context, q Querier) error {
		return q.QueryRowContext(ctx, `SELECT coalesce(max(time), 0) FROM
			(SELECT time, sum(size + ?) OVER (ORDER BY time DESC) AS total FROM history) AS newer WHERE total > ?`,
			int64(recordOverhead), min(maxBytes, s.limits.MaxBytes/historyShare)).Scan(&tooMuch)
	})
	if err == nil {
		_, err = s.removeHistory(ctx, "time <= ?", max(tooMuch, ago(maxAge)))
	}
	return err
}

func (s *Store) removeHistory(ctx context.Context, condition string, value any) (found bool, _ error) {
	for {
		removed, err := s.exec(ctx, Lazily, "DELETE FROM history WHERE id IN (SELECT id FROM history WHERE "+condition+" LIMIT ?)", value, historyBatch)
		found = found || removed > 0
		if err != nil || removed < historyBatch {
			return found, err
		}
	}
}
