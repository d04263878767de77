package records

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The errors of Commit, after which nothing was recorded.
var (
	ErrFenced = errors.New("the node's lease has run out, or the gate has given up the call")
	ErrMoved  = errors.New("the key may have moved to the gate's store since that was asked")
)

// Input is an intent, or its outcome.
type Input struct {
	Node  string                `json:"node"`
	Entry messages.JournalEntry `json:"entry"`
	// Digest is the action's fingerprint under the nodes' secret, if it has an idempotency key.
	Digest []byte `json:"digest,omitempty"`
}

// Abandon marks an input whose node is lost. A node that was only frozen may
// wake between its intent and its write, so the input may still land.
func (in *Input) Abandon() {
	if in.Entry.Pending {
		in.Entry.Pending, in.Entry.MayStillLand, in.Entry.Code = false, true, messages.CodeNodeLost
	}
}

// Finished is in as the gate's store takes it. Its digest stands for its
// fingerprint there, since the gate never sees that.
func (in *Input) Finished() store.Finished {
	return store.Finished{Entry: in.Entry, Fingerprint: in.Digest}
}

// InputID names an entry across the fleet.
func InputID(e *messages.JournalEntry) string {
	return fmt.Sprintf("%s/%d-%x", e.CallID, e.Time.UnixNano(), e.Action)
}

// Intents commits a node's intents and outcomes.
type Intents struct {
	Client *clientv3.Client
	Secret []byte
}

// Intent is an Input on its way from pending to finished.
type Intent struct {
	Input
	id      string
	claim   string // the name of its idempotency key's claim, or empty
	pending string // the record as Commit writes it
}

// New returns an intent that has not been committed.
func (i Intents) New(node string, intent store.Intent) *Intent {
	in := &Intent{Input: Input{Node: node, Entry: intent.Entry}, id: InputID(&intent.Entry)}
	in.Settle(store.Settlement{Outcome: messages.Unknown})
	in.Entry.Pending = true
	if e := &in.Entry; e.IdempotencyKey != "" {
		in.claim, in.Digest = claimOf(e.Owner, e.IdempotencyKey), i.Digest(intent.Fingerprint)
	}
	in.pending = encode(in.Input)
	return in
}

// Settle sets the outcome that Finish records.
func (in *Intent) Settle(s store.Settlement) {
	e := &in.Entry
	e.Outcome, e.OK, e.Code, e.Effect, e.MayStillLand, e.Pending = s.Outcome, s.OK, s.Code, s.Effect, s.MayStillLand, false
}

// Commit records an intent and claims its key in one step, if the node is alive
// and the call's epoch is above its fence. free is as for Lookup, and if the key
// is taken, it answers as that does. After any error but ErrFenced, ErrMoved and
// a conflict, the intent is in doubt.
func (i Intents) Commit(ctx context.Context, in *Intent, epoch link.Epoch, free Round) (prior *messages.JournalEntry, err error) {
	// Without the last, a commit that comes late would undo the Finish of its doubt.
	conditions := append(fence(in.Node, epoch), absent(inputs+in.id))
	writes := []clientv3.Op{clientv3.OpPut(inputs+in.id, in.pending)}
	var reads []clientv3.Op
	if in.claim != "" {
		conditions, writes = append(conditions, unclaimed(in.claim, free)...), append(writes, clientv3.OpPut(in.claim, in.id))
		reads = readClaim(in.claim)
	}
	response, err := i.Client.Txn(ctx).If(conditions...).Then(writes...).Else(reads...).Commit()
	if err != nil || response.Succeeded {
		return nil, err
	}
	if in.claim != "" {
		if prior, err = i.holder(ctx, response, in.Digest, free); prior != nil || err != nil {
			return prior, err
		}
	}
	return nil, ErrFenced
}

func fence(node string, epoch link.Epoch) []clientv3.Cmp {
	return []clientv3.Cmp{exists(alive + node), isAboveFence(node, epoch)}
}

// Outcome is a settled Intent.
type Outcome struct {
	*Intent
	// InDoubt says that its Commit may have happened, or may yet.
	InDoubt bool
}

// maxOutcomes keeps a transaction within etcd's default of 128 operations.
const maxOutcomes = 48

// Finish records the first n outcomes. It needs no fence, since what happened is
// true whoever says it, and it may be repeated.
func (i Intents) Finish(ctx context.Context, outcomes []Outcome) (n int, err error) {
	var writes []clientv3.Op
	touched := map[string]bool{} // etcd refuses a transaction that writes one key twice.
	for _, o := range outcomes[:min(len(outcomes), maxOutcomes)] {
		if touched[o.claim] {
			break
		}
		n++
		name, finished := inputs+o.id, encode(o.Input)
		if o.InDoubt {
			writes = append(writes, clientv3.OpPut(name, finished))
		} else { // The gate may have taken it away already.
			writes = append(writes, onlyIf(holds(name, o.pending), clientv3.OpPut(name, finished)))
		}
		if o.claim != "" && (store.Settlement{Outcome: o.Entry.Outcome}).FreesKey() {
			touched[o.claim] = true
			writes = append(writes, dropClaim(o.claim, o.id))
		}
	}
	if _, err := i.Client.Txn(ctx).Then(writes...).Commit(); err != nil {
		return 0, err
	}
	return n, nil
}

// Inputs returns those that have not been dropped and whose InputID is not
// known, oldest first. One from a newer release is left for that release's gate.
func (g *Gate) Inputs(ctx context.Context, known func(id string) bool) (all []Input, err error) {
	err = g.scan(ctx, inputs, func(page []*mvccpb.KeyValue) error {
		for _, kv := range page {
			if id, _ := nameOf(kv, inputs); known(id) {
				continue
			}
			if in, err := decode[Input](kv); err == nil {
				all = append(all, in)
			}
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b Input) int { return a.Entry.Time.Compare(b.Entry.Time) })
	return all, err
}

// DropInputs removes inputs and their claims, all of which the gate's store had by the end of a round.
func (g *Gate) DropInputs(ctx context.Context, entries []*messages.JournalEntry, stored Round) error {
	for some := range slices.Chunk(entries, maxWrites/2) {
		var deletes []clientv3.Op
		for _, e := range some {
			id := InputID(e)
			if deletes = append(deletes, clientv3.OpDelete(inputs+id)); e.IdempotencyKey != "" {
				deletes = append(deletes, dropClaim(claimOf(e.Owner, e.IdempotencyKey), id))
			}
		}
		if len(deletes) > len(some) {
			deletes = append(deletes, raiseHorizon(stored))
		}
		if _, err := g.commit(ctx, deletes...); err != nil {
			return err
		}
	}
	return nil
}
