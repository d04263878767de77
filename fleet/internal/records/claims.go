package records

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/bits"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Round orders a gate's lookups in its store against its writes to that. A lookup
// that began in a round sees all that the store had by the end of the one before.
// So while the horizon is below its round, a key that it missed is still in etcd.
type Round uint64

// FirstRound is above all rounds of earlier terms.
func (g *Gate) FirstRound() Round { return Round(g.FirstEpoch()) }

// Digest hashes an action's fingerprint under the nodes' secret.
func (i Intents) Digest(fingerprint []byte) []byte {
	mac := hmac.New(sha256.New, i.Secret)
	mac.Write(fingerprint)
	return mac.Sum(nil)
}

func claimOf(owner, key string) string {
	sum := sha256.Sum256([]byte(owner + "\x00" + key))
	return claims + hex.EncodeToString(sum[:])
}

// unclaimed holds if nobody has a key that the gate's store lacked in a round.
func unclaimed(claim string, free Round) []clientv3.Cmp {
	return []clientv3.Cmp{absent(claim), isAboveHorizon(free)}
}

func isAboveHorizon(round Round) clientv3.Cmp {
	return clientv3.Compare(clientv3.Value(horizonKey), "<", ordinal(round))
}

func raiseHorizon(round Round) clientv3.Op {
	return onlyIf(isAboveHorizon(round), clientv3.OpPut(horizonKey, ordinal(round)))
}

// dropClaim leaves alone a claim that has since become another input's.
func dropClaim(claim, input string) clientv3.Op {
	return onlyIf(holds(claim, input), clientv3.OpDelete(claim))
}

// readClaim reads what holder needs.
func readClaim(claim string) []clientv3.Op {
	return []clientv3.Op{clientv3.OpGet(claim), clientv3.OpGet(horizonKey)}
}

// Lookup looks for a key that the gate's store lacked in the round free. It returns
// the entry that holds it, nil if it is free, store.ErrKeyConflict if it is held for
// another digest, or ErrMoved if the store must be asked again.
func (i Intents) Lookup(ctx context.Context, owner, key string, digest []byte, free Round) (*messages.JournalEntry, error) {
	response, err := i.Client.Txn(ctx).Then(readClaim(claimOf(owner, key))...).Commit()
	if err != nil {
		return nil, err
	}
	return i.holder(ctx, response, digest, free)
}

func (i Intents) holder(ctx context.Context, read *clientv3.TxnResponse, digest []byte, free Round) (*messages.JournalEntry, error) {
	claim, horizon := rangeOf(read, 0), rangeOf(read, 1)
	if len(claim) == 0 {
		if len(horizon) > 0 && string(horizon[0].Value) >= ordinal(free) {
			return nil, ErrMoved
		}
		return nil, nil
	}
	switch in, err := readClaimant(ctx, i.Client, claim[0].Value); {
	case err != nil:
		return nil, err
	case in == nil:
		return nil, ErrMoved
	case !hmac.Equal(in.Digest, digest):
		return nil, store.ErrKeyConflict
	default:
		return &in.Entry, nil
	}
}

// readClaimant returns nil for an input that has been dropped, or has freed its key, since its claim was read.
func readClaimant(ctx context.Context, client *clientv3.Client, id []byte) (*Input, error) {
	response, err := client.Get(ctx, inputs+string(id))
	if err != nil || len(response.Kvs) == 0 {
		return nil, err
	}
	in, err := decode[Input](response.Kvs[0])
	if err != nil || (store.Settlement{Outcome: in.Entry.Outcome}).FreesKey() {
		return nil, err
	}
	return &in, nil
}

// Claimant returns the input that has claimed an owner's idempotency key, or nil.
func (g *Gate) Claimant(ctx context.Context, owner, key string) (*Input, error) {
	response, err := g.commit(ctx, clientv3.OpGet(claimOf(owner, key)))
	if err != nil || len(rangeOf(response, 0)) == 0 {
		return nil, err
	}
	return readClaimant(ctx, g.client, rangeOf(response, 0)[0].Value)
}

// CountOldKeys returns how many idempotency keys version 1 has left.
func (g *Gate) CountOldKeys(ctx context.Context) (int64, error) {
	response, err := g.commit(ctx, clientv3.OpGet(oldKeys, clientv3.WithPrefix(), clientv3.WithCountOnly()))
	if err != nil {
		return 0, err
	}
	return response.Responses[0].GetResponseRange().GetCount(), nil
}

// OldKeyParts splits so many of those keys, by their hashes, into parts of about a
// page or less. Paging would take quadratic time, as etcd counts all that remain for each page.
func OldKeyParts(count int64) (parts []string) {
	digits := max(1, (bits.Len64(uint64(count/pageSize))+3)/4) //nolint:gosec // A count is not negative.
	for n := range 1 << (4 * digits) {
		parts = append(parts, fmt.Sprintf("%0*x", digits, n))
	}
	return parts
}

// MoveOldKeys removes a part of version 1's keys, once keep has taken them.
func (g *Gate) MoveOldKeys(ctx context.Context, part string, keep func([]Input) error) error {
	found, err := readAll[Input](ctx, g, oldKeys+part)
	if err != nil || len(found) == 0 {
		return err
	}
	if err := keep(found); err != nil {
		return err
	}
	_, err = g.commit(ctx, clientv3.OpDelete(oldKeys+part, clientv3.WithPrefix()))
	return err
}
