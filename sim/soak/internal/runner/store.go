package runner

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
)

var errInjected = errors.New("an injected failure")

// faultyStore fails or delays the method that a call's Trouble names, holds all
// of them during an outage, and looks for secrets in the journal.
type faultyStore struct {
	store.Store
	run        *run
	running    atomic.Int64 // calls of its methods
	unfinished atomic.Int64 // intents whose outcome the engine has not tried to record
}

// do runs one method of the real store, under the faults that are planned for it.
func (s *faultyStore) do(ctx context.Context, method string, call func(context.Context) error) error {
	s.running.Add(1)
	defer s.running.Add(-1)
	if s.run.Mode == InProcess { // Elsewhere SQLite itself is locked.
		s.run.storeOutage.wait()
	}
	origin := originOf(ctx)
	if origin.call == nil || origin.call.Trouble.Store != method {
		return call(ctx)
	}
	delay := origin.call.Trouble.StoreDelay
	if delay == 0 {
		origin.caller.injected("store_error")
		return errInjected
	}
	origin.caller.injected("store_slow")
	time.Sleep(delay)
	return call(context.WithoutCancel(ctx)) // A write that waits for the disk cannot be called back.
}

// checkIdle runs once the engines are closed.
func (s *faultyStore) checkIdle() {
	if n := s.running.Load(); n > 0 {
		s.run.violate(check.NothingLeftBehind, "Close returned while %d calls of the store were running", n)
	} else if n := s.unfinished.Load(); n > 0 {
		s.run.violate(check.NothingLeftBehind, "%d intents in the journal were never given an outcome", n)
	}
}

func (s *faultyStore) findSecrets(e *messages.JournalEntry) {
	s.run.findSecrets("the journal", e.Session, e.Action, e.Key, e.App, e.IdempotencyKey, string(e.Answer), string(e.Code))
}

func (s *faultyStore) Begin(ctx context.Context, intent store.Intent) (id int64, prior *messages.JournalEntry, err error) {
	s.findSecrets(&intent.Entry)
	err = s.do(ctx, "begin", func(ctx context.Context) error {
		id, prior, err = s.Store.Begin(ctx, intent)
		return err
	})
	if err == nil && prior == nil {
		s.unfinished.Add(1)
	}
	return id, prior, err
}

func (s *faultyStore) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	s.run.findSecrets("the journal", string(outcome.Code), string(outcome.Effect))
	s.unfinished.Add(-1)
	return s.do(ctx, "finish", func(ctx context.Context) error { return s.Store.Finish(ctx, id, outcome) })
}

func (s *faultyStore) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (entry *messages.JournalEntry, err error) {
	err = s.do(ctx, "lookup", func(ctx context.Context) error {
		entry, err = s.Store.Lookup(ctx, owner, key, fingerprint)
		return err
	})
	return entry, err
}

func (s *faultyStore) Record(ctx context.Context, entry messages.JournalEntry) error {
	s.findSecrets(&entry)
	return s.do(ctx, "record", func(ctx context.Context) error { return s.Store.Record(ctx, entry) })
}

func (s *faultyStore) Grants(ctx context.Context) (grants []messages.Grant, err error) {
	err = s.do(ctx, "grants", func(ctx context.Context) error {
		grants, err = s.Store.Grants(ctx)
		return err
	})
	return grants, err
}

func (s *faultyStore) Grant(ctx context.Context, grant messages.Grant) error {
	if origin := originOf(ctx); origin.call != nil {
		stored := origin.caller.storing(origin)
		defer stored()
	}
	return s.do(ctx, "grant", func(ctx context.Context) error { return s.Store.Grant(ctx, grant) })
}
