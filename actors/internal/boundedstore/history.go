package boundedstore

import (
	"context"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func (s *bounded) SaveHistory(ctx context.Context, records []store.HistoryRecord) error {
	_, err := run(ctx, s, func() (struct{}, error) { return struct{}{}, s.inner.SaveHistory(ctx, records) }, nil)
	return err
}

func (s *bounded) History(ctx context.Context, query store.HistoryQuery) ([]store.HistoryRecord, error) {
	return run(ctx, s, func() ([]store.HistoryRecord, error) { return s.inner.History(ctx, query) }, nil)
}

func (s *bounded) DeleteHistory(ctx context.Context, session string) (bool, error) {
	return run(ctx, s, func() (bool, error) { return s.inner.DeleteHistory(ctx, session) }, nil)
}

func (s *bounded) PruneHistory(ctx context.Context, maxAge time.Duration, maxBytes int64) error {
	_, err := run(ctx, s, func() (struct{}, error) { return struct{}{}, s.inner.PruneHistory(ctx, maxAge, maxBytes) }, nil)
	return err
}
