package directory

import (
	"context"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// maxImport is the most entries in one write, for which the store's other users wait.
	maxImport = 1000
	// maxQueue is how far the store may fall behind before input stops.
	maxQueue = 50_000
	// recentEntries is more than a store can have that are still in etcd, or that version 1 kept.
	recentEntries = 60_000
)

// journal takes the nodes' entries to the gate's store, each once, and knows which
// of them etcd need no longer keep.
type journal struct {
	store store.Store
	keys  store.Store // store, unless that is in memory
	// saving is held for one write, and collecting for one reading or dropping of etcd's inputs.
	saving, collecting chan struct{}
	wake               chan struct{}

	mu     sync.Mutex
	round  records.Round
	queue  []store.Finished
	inputs map[string]*input // by records.InputID, from the queue until etcd has dropped them
	// inherited has the ids in the store of what an earlier gate may have left in etcd too.
	inherited map[string]int64
	// recent has the keys that etcd may have and the store may lack.
	recent  map[store.OwnedKey]sighting
	failure error // of the last write
}

type input struct {
	entry  messages.JournalEntry
	stored records.Round // 0 until the store has it
}

func newJournal(entries, keys store.Store, round records.Round) *journal {
	return &journal{
		store: entries, keys: keys, round: round,
		saving: make(chan struct{}, 1), collecting: make(chan struct{}, 1), wake: make(chan struct{}, 1),
		inputs: map[string]*input{}, inherited: map[string]int64{}, recent: map[store.OwnedKey]sighting{},
	}
}

// inherit learns what the store has already.
func (j *journal) inherit(ctx context.Context) {
	recent, err := j.store.Journal(ctx, messages.JournalFilter{Kind: messages.EntryInput, Limit: recentEntries})
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failure = err
	for i := range recent {
		j.inherited[records.InputID(&recent[i])] = recent[i].ID
	}
}

// inheritOnly forgets the rest, once all that an earlier gate has left in etcd has been read.
func (j *journal) inheritOnly(pending []messages.JournalEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.inherited) == 0 {
		return
	}
	kept := map[string]int64{}
	for i := range pending {
		if id := records.InputID(&pending[i]); j.inherited[id] != 0 {
			kept[id] = j.inherited[id]
		}
	}
	j.inherited = kept
}

// add queues the entries that are new.
func (j *journal) add(entries ...store.Finished) {
	if len(entries) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range entries {
		f := entries[i]
		if f.Entry.Kind == messages.EntryInput {
			id := records.InputID(&f.Entry)
			if j.inputs[id] != nil {
				continue
			}
			j.inputs[id], f.Entry.ID = &input{entry: f.Entry}, j.inherited[id]
		}
		j.queue = append(j.queue, f)
	}
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (j *journal) has(id string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.inputs[id] != nil
}

// save empties the queue as it is now. It is called with j.saving held.
func (j *journal) save(ctx context.Context) error {
	j.mu.Lock()
	waiting, failing := j.queue, j.failure != nil
	j.mu.Unlock()
	for len(waiting) > 0 || failing { // An empty write finds out whether the store has mended.
		some := waiting[:min(len(waiting), maxImport)]
		err := j.write(ctx, some)
		j.saved(some, err)
		if err != nil {
			return err
		}
		waiting, failing = waiting[len(some):], false
	}
	return nil
}

func (j *journal) write(ctx context.Context, entries []store.Finished) error {
	if j.keys == j.store {
		return j.store.Import(ctx, entries)
	}
	var keyed, plain []store.Finished
	for i := range entries {
		if plain = append(plain, store.Finished{Entry: entries[i].Entry}); entries[i].HoldsKey() {
			keyed = append(keyed, entries[i])
			keyed[len(keyed)-1].Entry.ID = 0 // It is the other store's.
		}
	}
	if err := j.keys.Import(ctx, keyed); err != nil {
		return err
	}
	return j.store.Import(ctx, plain)
}

func (j *journal) saved(entries []store.Finished, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure = err; err != nil {
		return
	}
	for i := range entries {
		if in := j.inputs[records.InputID(&entries[i].Entry)]; in != nil {
			in.stored = j.round
		}
	}
	j.queue = j.queue[len(entries):]
}

// trouble says why no input may be sent, or is empty. etcd would otherwise have to keep them all.
func (j *journal) trouble() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.failure != nil:
		return j.failure.Error()
	case len(j.queue) >= maxQueue:
		return "the gate's store has fallen too far behind; slow down, or give it a faster disk"
	}
	return ""
}

// nextRound ends a round, and returns that one.
func (j *journal) nextRound() records.Round {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.round++
	return j.round - 1
}

// storedBy returns the inputs that the store had by the end of a round.
func (j *journal) storedBy(round records.Round) (entries []*messages.JournalEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, in := range j.inputs {
		if in.stored != 0 && in.stored <= round {
			entries = append(entries, &in.entry)
		}
	}
	return entries
}

func (j *journal) dropped(entries []*messages.JournalEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range entries {
		delete(j.inputs, records.InputID(e))
	}
}

// unsaved returns the entries in the queue.
func (j *journal) unsaved() []store.Finished {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.queue)
}
