package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Outcomes wait this long for company, so that most cost no write of their own,
// and a click's intent seldom waits for the last click's outcome.
const gatherTime = 20 * time.Millisecond

// maxUnsaved is how many outcomes may wait for etcd before input stops.
const maxUnsaved = 10_000

var errGatesJob = errors.New("a node keeps only intents and idempotency keys; the rest is at its gate")

// fencedStore is the store of a node's engine. An intent is in etcd before Begin
// returns. An outcome goes to the gate with the reply, and to etcd soon after.
type fencedStore struct {
	store.Store
	intents records.Intents
	lease   *lease
	log     *slog.Logger
	wake    chan struct{}

	mu      sync.Mutex
	lastID  int64
	open    map[int64]openIntent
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
	if err := s.admit(c); err != nil {
		return 0, nil, err
	}
	in, inDoubt := s.intents.New(c.node, intent), false
	commit := func(free records.Round) (*messages.JournalEntry, error) {
		prior, err := s.intents.Commit(ctx, in, c.conn.Epoch, free)
		inDoubt = err != nil && !errors.Is(err, records.ErrFenced) && !errors.Is(err, records.ErrMoved) && !errors.Is(err, store.ErrKeyConflict)
		return prior, err
	}
	var prior *messages.JournalEntry
	var err error
	if key := (wire.Key{Owner: in.Entry.Owner, Key: in.Entry.IdempotencyKey, Fingerprint: intent.Fingerprint, Digest: in.Digest}); key.Key == "" {
		prior, err = commit(0)
	} else {
		free, _ := c.knownFree(key)
		prior, err = c.findKey(ctx, key, free, commit)
	}
	if prior != nil || err != nil && !inDoubt {
		return 0, prior, err
	}
	held, _ := s.lease.check()
	if err != nil || held == nil {
		in.Settle(store.Settlement{Outcome: messages.NotSent, Code: messages.CodeStoreError})
		s.save(records.Outcome{Intent: in, InDoubt: inDoubt})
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

// admit refuses an input of which no record could be kept.
func (s *fencedStore) admit(c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case c.trouble != "":
		return errors.New(c.trouble)
	case len(s.unsaved) >= maxUnsaved:
		return fmt.Errorf("the fleet's etcd has yet to take %d outcomes of this node", len(s.unsaved))
	}
	return nil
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
		in.call.record(in.Finished())
		s.save(records.Outcome{Intent: in.Intent})
	}
	return nil
}

// Record implements store.Store, for what the node's own deny rules refuse.
func (s *fencedStore) Record(ctx context.Context, entry messages.JournalEntry) error {
	if c := callOf(ctx); c != nil {
		c.record(store.Finished{Entry: entry})
	}
	return nil
}

// Lookup implements store.Store.
func (s *fencedStore) Lookup(ctx context.Context, owner, name string, fingerprint []byte) (*messages.JournalEntry, error) {
	c, key := callOf(ctx), wire.Key{Owner: owner, Key: name, Fingerprint: fingerprint}
	if c == nil {
		return nil, errGatesJob
	}
	if _, fresh := c.knownFree(key); fresh { // If the gate is wrong, Begin finds that out.
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.lease.length)
	defer cancel()
	key.Digest = s.intents.Digest(fingerprint)
	return c.findKey(ctx, key, 0, func(free records.Round) (*messages.JournalEntry, error) {
		if err := s.lease.await(ctx); err != nil {
			return nil, err
		}
		entry, err := s.intents.Lookup(ctx, owner, name, key.Digest, free)
		if err != nil && ctx.Err() != nil {
			err = errCutOff
		}
		return entry, err
	})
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
