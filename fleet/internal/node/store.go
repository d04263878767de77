package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Outcomes wait this long for company, so that most cost no write of their own,
// and a click's intent seldom waits for the last click's outcome.
const gatherTime = 20 * time.Millisecond

var errGatesJob = errors.New("a node keeps only intents and idempotency keys; the rest is at its gate")

// fencedStore is the store of a node's engine. An intent is in etcd before Begin
// returns. An outcome goes to the gate with the reply, and to etcd soon after.
type fencedStore struct {
	store.Store
	intents records.Intents
	lease   *lease
	log     *slog.Logger
	wake    chan struct{}

	mu     sync.Mutex
	lastID int64
	open   map[int64]openIntent
	// unsaved is bounded, because no intent is committed while etcd is out of reach.
	unsaved []records.Outcome
}

type openIntent struct {
	*records.Intent
	call *call
	// unwatch stops the lease's end from cancelling the call.
	unwatch func() bool
}

func newFencedStore(intents records.Intents, lease *lease, log *slog.Logger) *fencedStore {
	return &fencedStore{
		Store: store.Failed(errGatesJob), intents: intents, lease: lease, log: log,
		wake: make(chan struct{}, 1), open: map[int64]openIntent{},
	}
}

// Begin implements store.Store. If it is in any doubt, it fails, and nothing is sent.
func (s *fencedStore) Begin(ctx context.Context, intent store.Intent) (int64, *messages.JournalEntry, error) {
	c := callOf(ctx)
	if c == nil {
		return 0, nil, errGatesJob
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.lease.length, errCutOff)
	defer cancel()
	if err := s.lease.await(ctx); err != nil {
		return 0, nil, err
	}
	if prior, err := c.lookUpAtGate(ctx, intent.Entry.Owner, intent.Entry.IdempotencyKey, intent.Fingerprint); prior != nil || err != nil {
		return 0, prior, err
	}
	in := s.intents.New(c.node, intent)
	prior, err := s.intents.Commit(ctx, in, c.conn.Epoch)
	if prior != nil || errors.Is(err, records.ErrFenced) || errors.Is(err, store.ErrKeyConflict) {
		return 0, prior, err
	}
	held, _ := s.lease.check()
	if err != nil || held == nil {
		in.Settle(store.Settlement{Outcome: messages.NotSent, Code: messages.CodeStoreError})
		s.save(records.Outcome{Intent: in, InDoubt: err != nil})
		if err == nil || ctx.Err() != nil {
			err = errCutOff
		}
		return 0, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	s.open[s.lastID] = openIntent{in, c, context.AfterFunc(held, func() { c.cancel(errCutOff) })}
	return s.lastID, nil, nil
}

// Finish implements store.Store.
func (s *fencedStore) Finish(_ context.Context, id int64, outcome store.Settlement) error {
	s.mu.Lock()
	in, ok := s.open[id]
	delete(s.open, id)
	s.mu.Unlock()
	if ok {
		in.unwatch()
		in.Settle(outcome)
		in.call.record(in.Entry)
		s.save(records.Outcome{Intent: in.Intent})
	}
	return nil
}

// Record implements store.Store, for what the node's own deny rules refuse.
func (s *fencedStore) Record(ctx context.Context, entry messages.JournalEntry) error {
	if c := callOf(ctx); c != nil {
		c.record(entry)
	}
	return nil
}

// Lookup implements store.Store.
func (s *fencedStore) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	ctx, cancel := context.WithTimeout(ctx, s.lease.length)
	defer cancel()
	if err := s.lease.await(ctx); err != nil {
		return nil, err
	}
	if c := callOf(ctx); c != nil {
		if prior, err := c.lookUpAtGate(ctx, owner, key, fingerprint); prior != nil || err != nil {
			return prior, err
		}
	}
	entry, err := s.intents.Lookup(ctx, owner, key, fingerprint)
	if err != nil && ctx.Err() != nil {
		err = errCutOff
	}
	return entry, err
}

func (s *fencedStore) save(o records.Outcome) {
	s.mu.Lock()
	s.unsaved = append(s.unsaved, o)
	s.mu.Unlock()
	s.wakeUp()
}

func (s *fencedStore) wakeUp() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// keepSaving writes outcomes to etcd until ctx ends.
func (s *fencedStore) keepSaving(ctx context.Context) {
	for {
		select {
		case <-s.wake:
		case <-ctx.Done():
			return
		}
		if !sleep(ctx, gatherTime) {
			return
		}
		if err := s.flush(ctx); err != nil && sleep(ctx, retryDelay) {
			s.log.Debug("outcomes wait to be saved", "err", err)
			s.wakeUp()
		}
	}
}

// flush may not run beside itself.
func (s *fencedStore) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.lease.length)
	defer cancel()
	s.mu.Lock()
	waiting := s.unsaved
	s.mu.Unlock()
	for len(waiting) > 0 {
		n, err := s.intents.Finish(ctx, waiting)
		if err != nil {
			return err
		}
		waiting = waiting[n:]
		s.mu.Lock()
		s.unsaved = s.unsaved[n:]
		s.mu.Unlock()
	}
	return nil
}
