// Package logqueue keeps an embedder's log handler off the engine's own
// goroutines. A handler that blocks, such as one on an undrained pipe, would
// otherwise hold up the very actor that is about to kill a frozen driver.
package logqueue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	backlog    = 1024
	flushLimit = time.Second
)

// Queue delivers records in order, from a goroutine that runs only while there
// are any. Beyond its backlog it drops them, and says how many.
type Queue struct {
	mu      sync.Mutex
	records []queued
	dropped int
	drained chan struct{} // nil while no goroutine runs
}

type queued struct {
	ctx    context.Context
	to     slog.Handler
	record slog.Record
}

// Wrap returns a logger that writes to log through q.
func (q *Queue) Wrap(log *slog.Logger) *slog.Logger { return slog.New(handler{q, log.Handler()}) }

// Flush waits for the records so far, for at most a second.
func (q *Queue) Flush() {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained == nil {
		return
	}
	limit := time.NewTimer(flushLimit)
	defer limit.Stop()
	select {
	case <-drained:
	case <-limit.C:
	}
}

func (q *Queue) put(item queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.records) == backlog {
		q.dropped++
		return
	}
	if q.records = append(q.records, item); q.drained == nil {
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

func (q *Queue) take() (batch []queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if batch, q.records = q.records, nil; len(batch) == 0 {
		close(q.drained)
		q.drained = nil
	} else if q.dropped > 0 {
		loss := slog.NewRecord(time.Now(), slog.LevelWarn, "the log handler fell behind", 0)
		loss.AddAttrs(slog.Int("dropped", q.dropped))
		batch, q.dropped = append(batch, queued{context.Background(), batch[0].to, loss}), 0
	}
	return batch
}

// deliver has nowhere to report a handler's own failure.
func (item queued) deliver() {
	defer func() { _ = recover() }()
	_ = item.to.Handle(item.ctx, item.record)
}

type handler struct {
	queue *Queue
	slog.Handler
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	h.queue.put(queued{ctx, h.Handler, record.Clone()})
	return nil
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.queue, h.Handler.WithAttrs(attrs)}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.queue, h.Handler.WithGroup(name)}
}
