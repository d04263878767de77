package records

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrFenced means that an intent was refused, and that nothing was recorded.
var ErrFenced = errors.New("the node's lease has run out, or the gate has given up the call")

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
	key     string // of its idempotency key's record, or empty
	pending string // the record as Commit writes it
}

// New returns an intent that has not been committed.
func (i Intents) New(node string, intent store.Intent) *Intent {
	in := &Intent{Input: Input{Node: node, Entry: intent.Entry}}
	in.Settle(store.Settlement{Outcome: messages.Unknown})
	in.Entry.Pending = true
	if e := &in.Entry; e.IdempotencyKey != "" {
		in.key, in.Digest = keyOf(e.Owner, e.IdempotencyKey), i.digest(intent.Fingerprint)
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
// and the call's epoch is above its fence. If the key is taken, it answers as
// Lookup does. After any error but ErrFenced and a conflict, the intent is in doubt.
func (i Intents) Commit(ctx context.Context, in *Intent, epoch link.Epoch) (prior *messages.JournalEntry, err error) {
	conditions := fence(in.Node, epoch)
	writes := []clientv3.Op{clientv3.OpPut(inputs+InputID(&in.Entry), in.pending)}
	var reads []clientv3.Op
	if in.key != "" {
		conditions, writes = append(conditions, absent(in.key)), append(writes, clientv3.OpPut(in.key, in.pending))
		reads = append(reads, clientv3.OpGet(in.key))
	}
	// Without this, a commit that comes late would undo the Finish of its doubt.
	conditions = append(conditions, absent(inputs+InputID(&in.Entry)))
	response, err := i.Client.Txn(ctx).If(conditions...).Then(writes...).Else(reads...).Commit()
	switch {
	case err != nil || response.Succeeded:
		return nil, err
	case in.key == "" || len(rangeOf(response, 0)) == 0:
		return nil, ErrFenced
	}
	return i.holder(ctx, rangeOf(response, 0)[0], in.Digest)
}

func fence(node string, epoch link.Epoch) []clientv3.Cmp {
	return []clientv3.Cmp{exists(alive + node), isAboveFence(node, epoch)}
}

// Lookup returns the entry that holds an owner's key, nil if the key is free, or
// store.ErrKeyConflict if it is held for another fingerprint.
func (i Intents) Lookup(ctx context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	response, err := i.Client.Get(ctx, keyOf(owner, key))
	if err != nil || len(response.Kvs) == 0 {
		return nil, err
	}
	return i.holder(ctx, response.Kvs[0], i.digest(fingerprint))
}

func (i Intents) holder(ctx context.Context, kv *mvccpb.KeyValue, digest []byte) (*messages.JournalEntry, error) {
	in, err := decode[Input](kv)
	switch {
	case err != nil:
		return nil, err
	case !hmac.Equal(in.Digest, digest):
		return nil, store.ErrKeyConflict
	case in.Entry.Pending:
		node, err := i.Client.Get(ctx, nodes+in.Node, clientv3.WithCountOnly())
		if err != nil {
			return nil, err
		}
		if node.Count == 0 {
			in.Abandon()
		}
	}
	return &in.Entry, nil
}

// Outcome is a settled Intent.
type Outcome struct {
	*Intent
	// InDoubt says that its Commit may have happened, or may yet.
	InDoubt bool
}

// maxOutcomes keeps a transaction within etcd's default of 128 operations.
const maxOutcomes = 32

// Finish records the first n outcomes. It needs no fence, since what happened is
// true whoever says it, and it may be repeated.
func (i Intents) Finish(ctx context.Context, outcomes []Outcome) (n int, err error) {
	var writes []clientv3.Op
	touched := map[string]bool{} // etcd refuses a transaction that writes one key twice.
	for _, o := range outcomes[:min(len(outcomes), maxOutcomes)] {
		if touched[o.key] {
			break
		}
		n++
		name, finished := inputs+InputID(&o.Entry), encode(o.Input)
		if o.InDoubt {
			writes = append(writes, clientv3.OpPut(name, finished))
		} else { // The gate may have taken it away already.
			writes = append(writes, onlyIf(holds(name, o.pending), clientv3.OpPut(name, finished)))
		}
		if o.key == "" {
			continue
		}
		touched[o.key] = true
		write := clientv3.OpPut(o.key, finished)
		if (store.Settlement{Outcome: o.Entry.Outcome}).FreesKey() {
			write = clientv3.OpDelete(o.key)
		}
		writes = append(writes, onlyIf(holds(o.key, o.pending), write))
	}
	if _, err := i.Client.Txn(ctx).Then(writes...).Commit(); err != nil {
		return 0, err
	}
	return n, nil
}

func (i Intents) digest(fingerprint []byte) []byte {
	mac := hmac.New(sha256.New, i.Secret)
	mac.Write(fingerprint)
	return mac.Sum(nil)
}

func keyOf(owner, key string) string {
	sum := sha256.Sum256([]byte(owner + "\x00" + key))
	return keys + hex.EncodeToString(sum[:])
}

// KeyHolder returns the input that holds an owner's idempotency key, or nil.
func (g *Gate) KeyHolder(ctx context.Context, owner, key string) (*Input, error) {
	response, err := g.commit(ctx, clientv3.OpGet(keyOf(owner, key)))
	if err != nil || len(rangeOf(response, 0)) == 0 {
		return nil, err
	}
	in, err := decode[Input](rangeOf(response, 0)[0])
	return &in, err
}

// ExpireKeys frees the idempotency keys that were claimed before cutoff.
func (g *Gate) ExpireKeys(ctx context.Context, cutoff time.Time) error {
	return g.scan(ctx, keys, func(page []*mvccpb.KeyValue) error {
		var expired []clientv3.Op
		for _, kv := range page {
			if in, err := decode[Input](kv); err == nil && in.Entry.Time.Before(cutoff) {
				expired = append(expired, onlyIf(holds(string(kv.Key), string(kv.Value)), clientv3.OpDelete(string(kv.Key))))
			}
		}
		return g.writeAll(ctx, expired)
	})
}
