package store

import (
	"context"
	"slices"
	"time"
)

// HistoryRecord is one piece of a session's history. Package history gives the
// kinds and the bodies their meaning.
type HistoryRecord struct {
	// Kind and Key together name the record.
	Kind, Key string
	Session   string
	Time      time.Time
	Body      []byte
}

// HistoryQuery selects records of one kind. Any other zero field selects all.
type HistoryQuery struct {
	Kind, Key, Session string
	Since              time.Time
	// Limit keeps only the newest.
	Limit int
}

// History keeps what sessions did, for people to read.
type History interface {
	// SaveHistory adds records, or replaces the time and the body of those that are there.
	SaveHistory(ctx context.Context, records []HistoryRecord) error
	// History returns the matching records, oldest first.
	History(ctx context.Context, query HistoryQuery) ([]HistoryRecord, error)
	// DeleteHistory removes a session's records, or all for the empty id. It reports whether there were any.
	DeleteHistory(ctx context.Context, session string) (found bool, err error)
	// PruneHistory removes the oldest records, until none is older than maxAge
	// and their bodies fit in maxBytes.
	PruneHistory(ctx context.Context, maxAge time.Duration, maxBytes int64) error
}

// SaveHistory implements Store.
func (m *Memory) SaveHistory(_ context.Context, records []HistoryRecord) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, record := range records {
		if i := slices.IndexFunc(m.history, func(r HistoryRecord) bool { return r.Key == record.Key && r.Kind == record.Kind }); i >= 0 {
			m.history[i].Time, m.history[i].Body = record.Time, record.Body
		} else {
			m.history = append(m.history, record)
		}
	}
	slices.SortStableFunc(m.history, func(a, b HistoryRecord) int { return a.Time.Compare(b.Time) })
	return nil
}

// History implements Store.
func (m *Memory) History(_ context.Context, q HistoryQuery) (found []HistoryRecord, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.history {
		if r.Kind == q.Kind && (q.Key == "" || r.Key == q.Key) && (q.Session == "" || r.Session == q.Session) && !r.Time.Before(q.Since) {
			found = append(found, r)
		}
	}
	if q.Limit > 0 {
		found = found[max(0, len(found)-q.Limit):]
	}
	return found, nil
}

// DeleteHistory implements Store.
func (m *Memory) DeleteHistory(_ context.Context, session string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := len(m.history)
	m.history = slices.DeleteFunc(m.history, func(r HistoryRecord) bool { return session == "" || r.Session == session })
	return len(m.history) < before, nil
}

// PruneHistory implements Store.
func (m *Memory) PruneHistory(_ context.Context, maxAge time.Duration, maxBytes int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, r := range slices.Backward(m.history) {
		if maxBytes -= int64(len(r.Body)); maxBytes < 0 || time.Since(r.Time) > maxAge {
			m.history = slices.Delete(m.history, 0, i+1)
			break
		}
	}
	return nil
}

func (f failed) SaveHistory(context.Context, []HistoryRecord) error { return f.reason }
func (f failed) History(context.Context, HistoryQuery) ([]HistoryRecord, error) {
	return nil, f.reason
}
func (f failed) DeleteHistory(context.Context, string) (bool, error)      { return false, f.reason }
func (f failed) PruneHistory(context.Context, time.Duration, int64) error { return f.reason }
