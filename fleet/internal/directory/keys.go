package directory

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// holderTimeout bounds each look for a key that a call can do without.
	holderTimeout = time.Second
	// maxChecks is how many keys may wait to be looked up together.
	maxChecks = 256
)

// sighting is what the gate knows of a key that its store may lack.
type sighting struct {
	round records.Round // the last in which it was seen
	calls int           // in flight with it
}

// see notes that etcd may have a key, and adds to its calls. It returns the present round, and whether the key is news.
func (j *journal) see(key store.OwnedKey, calls int) (round records.Round, fresh bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	last, known := j.recent[key]
	j.recent[key] = sighting{j.round, last.calls + calls}
	return j.round, !known
}

// forgetSeenBy follows a later round, in which the store took all the keys that were finished.
func (j *journal) forgetSeenBy(round records.Round) {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.recent, func(_ store.OwnedKey, last sighting) bool { return last.round <= round && last.calls == 0 })
}

// beginKeyed looks a call's key up, to spare its node asking. free is nil unless the store lacks the key.
func (d *Directory) beginKeyed(ctx context.Context, key store.OwnedKey) (free *wire.FreeKey, end func()) {
	round, fresh := d.journal.see(key, 1)
	if d.isFree(ctx, key) {
		free = &wire.FreeKey{Owner: key.Owner, Key: key.Key, Round: round, Fresh: fresh}
	}
	return free, func() { d.journal.see(key, -1) }
}

// keyCheck asks whether the store lacks a key.
type keyCheck struct {
	key  store.OwnedKey
	free chan<- bool // holds one
}

func (d *Directory) isFree(ctx context.Context, key store.OwnedKey) bool {
	answer := make(chan bool, 1)
	select {
	case d.checks <- keyCheck{key, answer}:
	case <-ctx.Done():
		return false
	}
	select {
	case free := <-answer:
		return free
	case <-ctx.Done():
		return false
	}
}

// keepChecking asks the store about all the keys that wait, at once: the question costs more than each answer.
func (d *Directory) keepChecking() {
	for {
		var waiting []keyCheck
		select {
		case first := <-d.checks:
			waiting = append(waiting, first)
		case <-d.open.Done():
			return
		}
		for range len(d.checks) {
			waiting = append(waiting, <-d.checks)
		}
		keys := make([]store.OwnedKey, len(waiting))
		for i, check := range waiting {
			keys[i] = check.key
		}
		ctx, cancel := context.WithTimeout(d.open, holderTimeout)
		taken, err := d.journal.keys.TakenKeys(ctx, keys)
		cancel()
		for i, check := range waiting {
			check.free <- err == nil && !taken[i] // Otherwise its node asks, and is told more.
		}
	}
}

// lookUp answers a node.
func (j *journal) lookUp(ctx context.Context, key wire.Key) wire.Answer {
	round, _ := j.see(store.OwnedKey{Owner: key.Owner, Key: key.Key}, 0)
	holder, err := j.keys.Lookup(ctx, key.Owner, key.Key, key.Digest)
	if errors.Is(err, store.ErrKeyConflict) { // It may have been used without a fleet.
		holder, err = j.keys.Lookup(ctx, key.Owner, key.Key, key.Fingerprint)
	}
	claim := wire.Claim{Round: round, Holder: holder, Conflict: errors.Is(err, store.ErrKeyConflict), InDoubt: errors.Is(err, store.ErrKeyInDoubt)}
	return wire.Answer{Reply: port.Done(err), Claim: claim}
}

// keyHolder returns the entry that holds a key, whatever its action, or nil.
// It looks where a key is first, and then where that moves to.
func (d *Directory) keyHolder(ctx context.Context, owner, key string) (*messages.JournalEntry, error) {
	bounded, cancel := context.WithTimeout(ctx, holderTimeout)
	defer cancel()
	in, unread := d.records.Claimant(bounded, owner, key)
	bounded, cancel = context.WithTimeout(ctx, holderTimeout)
	defer cancel()
	stored, err := d.journal.keys.Lookup(bounded, owner, key, nil)
	switch {
	case stored != nil:
		return stored, nil
	case unread != nil || in == nil:
		return nil, errors.Join(unread, err)
	case !d.hasNode(in.Node):
		in.Abandon()
	}
	return &in.Entry, nil
}
