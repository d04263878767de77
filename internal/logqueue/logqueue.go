// Package logqueue keeps an embedder's log handler off the engine's own
// goroutines. A handler that blocks, such as one on an undrained pipe, would
// otherwise hold up the very actor that is about to kill a frozen driver. That
// goes for all of its methods, which may share a lock.
package logqueue

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	backlog = 1024
	// Whether the handler wants debug records is known only once they have been
	// queued, so they are kept from crowding out the others.
	debugBacklog = backlog / 2
	flushLimit   = time.Second
)

// Queue delivers records in order, from a goroutine that runs only while there
// are any. Beyond its backlog it drops them, and says how many.
type Queue struct {
	mu      sync.Mutex
	records []queued
	drained chan struct{} // nil while no goroutine runs

	dropped      int
	worstDropped slog.Level
}

type queued struct {
	ctx    context.Context
	to     func() slog.Handler
	record slog.Record
}

// Wrap returns a logger that writes to log through q.
func (q *Queue) Wrap(log *slog.Logger) *slog.Logger {
	if log.Handler() == slog.DiscardHandler {
		return log
	}
	return slog.New(handler{q, log.Handler})
}

// Flush waits for the records so far, for at most a second.
func (q *Queue) Flush() {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(flushLimit):
	}
}

func (q *Queue) put(item queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if level := item.record.Level; len(q.records) >= backlog || level <= slog.LevelDebug && len(q.records) >= debugBacklog {
		if q.dropped == 0 || level > q.worstDropped {
			q.worstDropped = level
		}
		q.dropped++
		return
	}
	q.records = append(q.records, item)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
}

func (q *Queue) drain() {
	for batch := q.take(); len(batch) > 0; batch = q.take() {
		for _, item := range batch {
			item.deliver()
		}
	}
}

func (q *Queue) take() []queued {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.records
	q.records = nil
	if len(batch) == 0 {
		close(q.drained)
		q.drained = nil
	} else if q.dropped > 0 {
		// The loss matters only to a handler that would have wanted the records.
		loss := slog.NewRecord(time.Now(), min(q.worstDropped, slog.LevelWarn), "the log handler fell behind", 0)
		loss.AddAttrs(slog.Int("dropped", q.dropped))
		batch, q.dropped = append(batch, queued{context.Background(), batch[0].to, loss}), 0
	}
	return batch
}

// deliver has nowhere to report a handler's own failure.
func (item queued) deliver() {
	defer func() { _ = recover() }()
	if to := item.to(); to.Enabled(item.ctx, item.record.Level) {
		_ = to.Handle(item.ctx, item.record)
	}
}

type handler struct {
	queue *Queue
	inner func() slog.Handler // called only by the queue's goroutine
}

func (handler) Enabled(context.Context, slog.Level) bool { return true }

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	h.queue.put(queued{ctx, h.inner, record.Clone()})
	return nil
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.queue, func() slog.Handler { return h.inner().WithAttrs(slices.Clone(attrs)) }}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.queue, func() slog.Handler { return h.inner().WithGroup(name) }}
}
