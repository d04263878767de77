// Package boundedstore makes every call of a store end with its context,
// whatever the disk or another process's lock does. The call itself runs in a
// goroutine, which may go on without its caller.
package boundedstore

import (
	"context"
	"errors"
	"log/slog"

	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxCalls bounds the goroutines that a stuck store can hold.
const maxCalls = 4096

var errPanic = errors.New("it panicked; see the engine's log")

type bounded struct {
	store.Sealed
	inner store.Store
	tasks *task.Group
	log   *slog.Logger
	slots chan struct{}
}

// Wrap returns inner with that bound. Its goroutines are counted in tasks.
func Wrap(inner store.Store, tasks *task.Group, log *slog.Logger) store.Store {
	if memory, ok := inner.(*store.Memory); ok { // It never waits.
		memory.LogTo(log)
		return memory
	}
	return &bounded{inner: inner, tasks: tasks, log: log, slots: make(chan struct{}, maxCalls)}
}

// run returns the result of fn, or the error of ctx. If the caller has left by
// the time that fn returns, orphaned gets the result instead. It may be nil.
func run[T any](ctx context.Context, s *bounded, fn func() (T, error), orphaned func(T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	var none T
	if !s.takeSlot(ctx) {
		if orphaned != nil {
			orphaned(none, ctx.Err())
		}
		return none, ctx.Err()
	}
	// The channel has no buffer, so exactly one side ends up with the result.
	results := make(chan result)
	s.tasks.Go("a call of the store", func() {
		defer func() { <-s.slots }()
		r := result{err: errPanic}
		task.Try(s.log, "the store", func() { r.value, r.err = fn() })
		select {
		case results <- r:
		case <-ctx.Done():
			if orphaned != nil {
				orphaned(r.value, r.err)
			}
		}
	})
	select {
	case r := <-results:
		return r.value, r.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// takeSlot takes a free slot even if ctx has ended, so that a record is not lost.
func (s *bounded) takeSlot(ctx context.Context) bool {
	select {
	case s.slots <- struct{}{}:
		return true
	default:
	}
	select {
	case s.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// record writes down something that has happened. The end of ctx ends only the
// wait for that, and is no error.
func (s *bounded) record(ctx context.Context, write func(context.Context) error) error {
	_, err := run(ctx, s,
		func() (struct{}, error) { return struct{}{}, write(context.WithoutCancel(ctx)) },
		func(_ struct{}, err error) { s.logLoss(err) })
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (s *bounded) logLoss(err error) {
	if err != nil {
		s.log.Error("the store lost a record whose caller had left", "err", err)
	}
}

// Begin frees the key of an intent that lands after its caller has left.
func (s *bounded) Begin(ctx context.Context, intent store.Intent) (int64, *messages.JournalEntry, error) {
	type begun struct {
		id    int64
		prior *messages.JournalEntry
	}
	b, err := run(ctx, s, func() (b begun, err error) {
		b.id, b.prior, err = s.inner.Begin(ctx, intent)
		return b, err
	}, func(b begun, err error) {
		if err == nil && b.prior == nil {
			s.logLoss(s.inner.Finish(context.WithoutCancel(ctx), b.id, store.Settlement{Outcome: messages.NotSent, Code: messages.CodeCancelled}))
		}
	})
	return b.id, b.prior, err
}

func (s *bounded) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.Finish(ctx, id, outcome) })
}

func (s *bounded) Record(ctx context.Context, entry messages.JournalEntry) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.Record(ctx, entry) })
}

// Import differs from Record: its caller must know whether the entries are safe.
func (s *bounded) Import(ctx context.Context, finished []store.Finished) error {
	_, err := run(ctx, s, func() (struct{}, error) { return struct{}{}, s.inner.Import(ctx, finished) }, nil)
	return err
}

func (s *bounded) TakenKeys(ctx context.Context, keys []store.OwnedKey) ([]bool, error) {
	return run(ctx, s, func() ([]bool, error) { return s.inner.TakenKeys(ctx, keys) }, nil)
}

func (s *bounded) ForgetKeys(ctx context.Context, owner, prefix string) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.ForgetKeys(ctx, owner, prefix) })
}

func (s *bounded) Grant(ctx context.Context, grant messages.Grant) error {
	return s.record(ctx, func(ctx context.Context) error { return s.inner.Grant(ctx, grant) })
}

func (s *bounded) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	return run(ctx, s, func() (*messages.JournalEntry, error) { return s.inner.Lookup(ctx, owner, key, fingerprint) }, nil)
}

func (s *bounded) Revoke(ctx context.Context, owner, key, app string) (bool, error) {
	return run(ctx, s, func() (bool, error) { return s.inner.Revoke(ctx, owner, key, app) }, nil)
}

func (s *bounded) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	return run(ctx, s, func() ([]messages.JournalEntry, error) { return s.inner.Journal(ctx, filter) }, nil)
}

func (s *bounded) Grants(ctx context.Context) ([]messages.Grant, error) {
	return run(ctx, s, func() ([]messages.Grant, error) { return s.inner.Grants(ctx) }, nil)
}
