package directory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	collectTime = time.Second
	// recentEntries is more than a gate copies between two collections.
	recentEntries = 10_000
)

// journal copies the nodes' inputs into the gate's store, each once. Most come
// with their call's reply. The rest are collected from etcd, where all of them
// stay until they have been copied.
type journal struct {
	store store.Store
	// collecting is held for one collection.
	collecting chan struct{}
	// inherited has what an earlier gate may have copied and not dropped.
	inherited map[string]bool

	mu     sync.Mutex
	copied map[string]bool // by records.InputID, until it is dropped from etcd
}

func newJournal(ctx context.Context, s store.Store) *journal {
	j := &journal{store: s, collecting: make(chan struct{}, 1), inherited: map[string]bool{}, copied: map[string]bool{}}
	recent, _ := s.Journal(ctx, messages.JournalFilter{Kind: messages.EntryInput, Limit: recentEntries}) // A store that cannot be read takes no copy either.
	for i := range recent {
		j.inherited[records.InputID(&recent[i])] = true
	}
	return j
}

// addReported takes the entries of a call that is still in flight, which no
// collection touches. One that the store refuses is collected later.
func (j *journal) addReported(ctx context.Context, entries []messages.JournalEntry) {
	for _, entry := range entries {
		_ = j.add(ctx, entry)
	}
}

func (j *journal) add(ctx context.Context, entry messages.JournalEntry) error {
	if err := j.store.Record(ctx, entry); err != nil || entry.Kind != messages.EntryInput {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.copied[records.InputID(&entry)] = true
	return nil
}

func (j *journal) has(id string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.copied[id] || j.inherited[id]
}

// collect moves finished inputs from etcd to the store, and returns those that the store still lacks.
func (d *Directory) collect(ctx context.Context) (waiting []messages.JournalEntry, err error) {
	j := d.journal
	select {
	case j.collecting <- struct{}{}:
		defer func() { <-j.collecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// In this order, a node that is missing was gone before its inputs were read.
	members, err := d.records.Members(ctx)
	if err != nil {
		return nil, err
	}
	inputs, err := d.records.Inputs(ctx)
	if err != nil {
		return nil, err
	}
	var done []string
	for _, in := range inputs {
		if _, known := members[in.Node]; !known && !d.isMember(in.Node) {
			in.Abandon()
		}
		// Its call may yet need it in etcd, to learn its own outcome.
		needed := d.inFlight(in.Entry.CallID) != nil
		switch id := records.InputID(&in.Entry); {
		case j.has(id) && needed:
		case j.has(id):
			done = append(done, id)
		case needed || in.Entry.Pending:
			waiting = append(waiting, in.Entry)
		default:
			if err := j.add(ctx, in.Entry); err != nil {
				return nil, err
			}
			done = append(done, id)
		}
	}
	if err := d.records.DropInputs(ctx, done); err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, id := range done {
		delete(j.copied, id)
	}
	j.inherited = nil
	return waiting, nil
}

func (d *Directory) isMember(node string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.members[node] != nil
}

// Journal implements port.Directory. While etcd is out of reach, it has only what has been copied.
func (d *Directory) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	var waiting []messages.JournalEntry
	if d.enter() {
		bounded, cancel := context.WithTimeout(ctx, etcdTimeout)
		waiting, _ = d.collect(bounded)
		cancel()
		d.running.Done()
	}
	entries, err := d.host.Store.Journal(ctx, filter)
	if err != nil || len(waiting) == 0 {
		return entries, err
	}
	stored := map[string]bool{}
	for i := range entries {
		stored[records.InputID(&entries[i])] = true
	}
	entries = append(entries, slices.DeleteFunc(waiting, func(e messages.JournalEntry) bool { return stored[records.InputID(&e)] || !store.Selects(filter, &e) })...)
	if filter.Limit > 0 {
		entries = entries[max(0, len(entries)-filter.Limit):]
	}
	return entries, nil
}
