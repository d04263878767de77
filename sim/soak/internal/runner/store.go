package runner

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

var errInjected = errors.New("an injected failure")

// faultyStore fails the method that a call's Trouble names, and looks for secrets in the journal.
type faultyStore struct {
	store.Store
	run *run
}

func (faultyStore) fails(ctx context.Context, method string) bool {
	origin := originOf(ctx)
	if origin.call == nil || origin.call.Trouble.Store != method {
		return false
	}
	origin.caller.injected("store_error")
	return true
}

func (s faultyStore) findSecrets(e *messages.JournalEntry) {
	s.run.findSecrets("the journal", e.Session, e.Action, e.Key, e.App, e.IdempotencyKey, string(e.Answer), string(e.Code))
}

func (s faultyStore) Begin(ctx context.Context, intent store.Intent) (int64, *messages.JournalEntry, error) {
	s.findSecrets(&intent.Entry)
	if s.fails(ctx, "begin") {
		return 0, nil, errInjected
	}
	return s.Store.Begin(ctx, intent)
}

func (s faultyStore) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	s.run.findSecrets("the journal", string(outcome.Code), string(outcome.Effect))
	if s.fails(ctx, "finish") {
		return errInjected
	}
	return s.Store.Finish(ctx, id, outcome)
}

func (s faultyStore) Lookup(ctx context.Context, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	if s.fails(ctx, "lookup") {
		return nil, errInjected
	}
	return s.Store.Lookup(ctx, key, fingerprint)
}

func (s faultyStore) Record(ctx context.Context, entry messages.JournalEntry) error {
	s.findSecrets(&entry)
	if s.fails(ctx, "record") {
		return errInjected
	}
	return s.Store.Record(ctx, entry)
}

func (s faultyStore) Grants(ctx context.Context) ([]messages.Grant, error) {
	if s.fails(ctx, "grants") {
		return nil, errInjected
	}
	return s.Store.Grants(ctx)
}

func (s faultyStore) Grant(ctx context.Context, grant messages.Grant) error {
	if s.fails(ctx, "grant") {
		return errInjected
	}
	return s.Store.Grant(ctx, grant)
}
