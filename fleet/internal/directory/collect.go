package directory

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Most entries come with their call's reply. The rest are collected from etcd,
// which keeps all of them until the store has had them for a whole round.

const (
	roundTime = time.Second
	// gatherTime is the least time between two writes to the store, which all that came meanwhile share.
	gatherTime = 25 * time.Millisecond
)

// keepSaving writes what replies bring. collectRound reports a failure, and tries again.
func (d *Directory) keepSaving() {
	for {
		select {
		case <-d.journal.wake:
		case <-d.open.Done():
			return
		}
		if _ = d.save(d.open); !pause(d.open, gatherTime) {
			return
		}
	}
}

// save writes the queue to the store. ctx ends only the wait: after a write that was
// cut short, nobody would know whether to repeat it.
func (d *Directory) save(ctx context.Context) error {
	release, err := acquire(ctx, d.journal.saving)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer release()
		done <- d.journal.save(context.WithoutCancel(ctx))
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *Directory) collectRound(ctx context.Context) error {
	ended := d.journal.nextRound()
	dropping := d.dropStored(ctx, ended-1) // Sparing the last round lets a lookup from that still be used.
	_, err := d.collect(ctx)
	if err = errors.Join(err, d.save(ctx)); err == nil {
		d.journal.forgetSeenBy(ended)
	}
	return errors.Join(err, dropping)
}

// collect queues the finished inputs that only etcd has, and returns those that are still pending.
func (d *Directory) collect(ctx context.Context) (pending []messages.JournalEntry, err error) {
	j := d.journal
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	release, err := acquire(ctx, j.collecting)
	if err != nil {
		return nil, err
	}
	defer release()
	// In this order, a node that is gone was gone before its inputs were read.
	members, err := d.records.Members(ctx)
	if err != nil {
		return nil, err
	}
	inputs, err := d.records.Inputs(ctx, j.has)
	if err != nil {
		return nil, err
	}
	for i := range inputs {
		in := &inputs[i]
		if !members[in.Node].Alive && !d.hasNode(in.Node) {
			in.Abandon()
		}
		if in.Entry.IdempotencyKey != "" {
			j.see(store.OwnedKey{Owner: in.Entry.Owner, Key: in.Entry.IdempotencyKey}, 0)
		}
		if in.Entry.Pending {
			pending = append(pending, in.Entry)
		} else {
			j.add(in.Finished())
		}
	}
	j.inheritOnly(pending)
	return pending, nil
}

// dropStored removes from etcd the inputs that the store had by the end of a round.
func (d *Directory) dropStored(ctx context.Context, round records.Round) error {
	release, err := acquire(ctx, d.journal.collecting)
	if err != nil {
		return err
	}
	defer release()
	// A call in flight may yet need its inputs in etcd, to learn its own outcome.
	entries := slices.DeleteFunc(d.journal.storedBy(round), func(e *messages.JournalEntry) bool { return d.inFlight(e.CallID) != nil })
	for some := range slices.Chunk(entries, maxImport) {
		bounded, cancel := context.WithTimeout(ctx, etcdTimeout)
		err := d.records.DropInputs(bounded, some, round)
		cancel()
		if err != nil {
			return err
		}
		d.journal.dropped(some)
	}
	return nil
}

// moveOldKeys takes the idempotency keys that version 1 kept in etcd to the store.
// It ends before the first call, and what it has not moved the next start does.
func (d *Directory) moveOldKeys() error {
	ctx, cancel := context.WithTimeout(d.open, time.Minute)
	count, err := d.records.CountOldKeys(ctx)
	cancel()
	if err != nil || count == 0 {
		return err
	}
	d.log.Info("moving an earlier release's idempotency keys from etcd to the store", "keys", count)
	for _, part := range records.OldKeyParts(count) {
		ctx, cancel := context.WithTimeout(d.open, time.Minute)
		err := d.records.MoveOldKeys(ctx, part, func(inputs []records.Input) error {
			var live []store.Finished
			for i := range inputs {
				if in := &inputs[i]; time.Since(in.Entry.Time) < store.KeyLifetime {
					in.Abandon() // Its node is of that release too, and is never asked again.
					in.Entry.ID = d.journal.inherited[records.InputID(&in.Entry)]
					live = append(live, in.Finished())
				}
			}
			return d.journal.write(ctx, live)
		})
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// Journal implements port.Directory. While etcd is out of reach, it has only what replies have brought.
func (d *Directory) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	var waiting []messages.JournalEntry
	if d.enter() {
		pending, _ := d.collect(ctx)
		_ = d.save(ctx) // What it leaves is listed all the same.
		for _, f := range d.journal.unsaved() {
			waiting = append(waiting, f.Entry)
		}
		waiting = append(waiting, pending...)
		d.running.Done()
	}
	entries, err := d.host.Store.Journal(ctx, filter)
	if err != nil || len(waiting) == 0 {
		return entries, err
	}
	listed := map[string]bool{}
	for i := range entries {
		listed[records.InputID(&entries[i])] = true
	}
	for i := range waiting {
		if e := &waiting[i]; !listed[records.InputID(e)] && store.Selects(filter, e) {
			entries, listed[records.InputID(e)] = append(entries, *e), true
		}
	}
	if filter.Limit > 0 {
		entries = entries[max(0, len(entries)-filter.Limit):]
	}
	return entries, nil
}

// acquire takes a lock that is a channel.
func acquire(ctx context.Context, lock chan struct{}) (release func(), err error) {
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
