// Package records is what a fleet keeps in etcd, and the transactions on it.
// No record holds typed text or a picture. All keys are under /deskhand/:
//
//	term                 its version counts the gates that have taken over
//	gate                 the present gate, under its lease
//	members/node/ID      a node, until it leaves or the gate gives it up
//	members/alive/ID     under the node's lease
//	members/draining/ID  the node gets no new sessions
//	fence/ID             the highest epoch under which the node may commit no intent
//	sessions/SCOPE       a session's node
//	inputs/CALL/N        an intent or its outcome, until the gate's store has it
//	claims/HASH          the input that holds an idempotency key, for as long
//	horizon              the last Round whose claims may have been dropped
//	keys/HASH            in version 1, a key and its entry, for seven days
package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
)

// Version is that of the records. It rises only when an older release would misread one.
const Version = 2

// The keys, and the prefixes of keys.
const (
	root       = "/deskhand/"
	termKey    = root + "term"
	gateKey    = root + "gate"
	members    = root + "members/"
	nodes      = members + "node/"
	alive      = members + "alive/"
	draining   = members + "draining/"
	fences     = root + "fence/"
	sessions   = root + "sessions/"
	inputs     = root + "inputs/"
	claims     = root + "claims/"
	horizonKey = root + "horizon"
	oldKeys    = root + "keys/"
	probeKey   = root + "probe"
)

// ErrNewer means that a later release wrote a record.
var ErrNewer = errors.New("a newer release wrote it; run that release on all machines")

type envelope[T any] struct {
	Version int `json:"version"`
	Record  T   `json:"record"`
}

func encode[T any](record T) string {
	data, _ := json.Marshal(envelope[T]{Version, record}) // Records are plain data.
	return string(data)
}

func decode[T any](kv *mvccpb.KeyValue) (record T, err error) {
	var outer envelope[json.RawMessage]
	err = json.Unmarshal(kv.Value, &outer)
	switch {
	case err != nil:
	case outer.Version > Version:
		err = ErrNewer
	default:
		err = json.Unmarshal(outer.Record, &record)
	}
	if err != nil {
		return record, fmt.Errorf("the record %s in etcd: %w", kv.Key, err)
	}
	return record, nil
}

func nameOf(kv *mvccpb.KeyValue, prefix string) (name string, ok bool) {
	return strings.CutPrefix(string(kv.Key), prefix)
}

// ordinal has a fixed width, since etcd compares values as bytes.
func ordinal[T link.Epoch | Round](n T) string { return fmt.Sprintf("%016x", uint64(n)) }

// isAboveFence fails, too, for a node that has no fence because it was given up.
func isAboveFence(node string, epoch link.Epoch) clientv3.Cmp {
	return clientv3.Compare(clientv3.Value(fences+node), "<", ordinal(epoch))
}

func exists(key string) clientv3.Cmp { return clientv3.Compare(clientv3.Version(key), ">", 0) }
func absent(key string) clientv3.Cmp { return clientv3.Compare(clientv3.Version(key), "=", 0) }
func holds(key, value string) clientv3.Cmp {
	return clientv3.Compare(clientv3.Value(key), "=", value)
}

// onlyIf nests a condition in a larger transaction.
func onlyIf(condition clientv3.Cmp, then ...clientv3.Op) clientv3.Op {
	return clientv3.OpTxn([]clientv3.Cmp{condition}, then, nil)
}

// rangeOf returns what the nth operation of a transaction read.
func rangeOf(response *clientv3.TxnResponse, n int) []*mvccpb.KeyValue {
	return response.Responses[n].GetResponseRange().GetKvs()
}

func removeNode(id string) []clientv3.Op {
	return []clientv3.Op{clientv3.OpDelete(nodes + id), clientv3.OpDelete(alive + id), clientv3.OpDelete(draining + id), clientv3.OpDelete(fences + id)}
}
