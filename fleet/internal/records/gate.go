package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/messages"
)

// The errors of a Gate.
var (
	ErrOtherGate = errors.New("the fleet has another gate")
	ErrDeposed   = errors.New("another gate has taken over the fleet")
)

// GateLease is how long a silent gate keeps another from taking over.
const GateLease = 5 * time.Second

const (
	pageSize  = 2000
	maxWrites = 100 // etcd's default limit is 128.
)

type gateRecord struct {
	Address string `json:"address"`
}

// Gate is the records as the fleet's one gate uses them. Each of its
// transactions fails with ErrDeposed once another gate has taken over.
type Gate struct {
	client *clientv3.Client
	record string
	term   int64
	lease  clientv3.LeaseID
}

// TakeOver begins a new term. Unless force is set, it gives ErrOtherGate while
// the last gate's lease runs.
func TakeOver(ctx context.Context, client *clientv3.Client, address string, force bool) (*Gate, error) {
	if err := checkVersion(ctx, client); err != nil {
		return nil, err
	}
	if !force { // A gate that stands by asks often, and this writes nothing.
		if present, err := client.Get(ctx, gateKey); err != nil {
			return nil, err
		} else if len(present.Kvs) > 0 {
			return nil, otherGate(present.Kvs[0])
		}
	}
	lease, err := client.Grant(ctx, seconds(GateLease))
	if err != nil {
		return nil, err
	}
	g := &Gate{client: client, record: encode(gateRecord{address}), lease: lease.ID}
	var conditions []clientv3.Cmp
	if !force {
		conditions = append(conditions, absent(gateKey))
	}
	response, err := client.Txn(ctx).If(conditions...).
		Then(clientv3.OpPut(termKey, g.record), clientv3.OpPut(gateKey, g.record, clientv3.WithLease(lease.ID)), clientv3.OpGet(termKey),
			onlyIf(absent(horizonKey), clientv3.OpPut(horizonKey, ordinal(Round(0))))).
		Else(clientv3.OpGet(gateKey)).Commit()
	if err != nil {
		return nil, err
	}
	if !response.Succeeded {
		return nil, otherGate(rangeOf(response, 0)[0])
	}
	g.term = rangeOf(response, 2)[0].Version
	return g, nil
}

func otherGate(kv *mvccpb.KeyValue) error {
	other, _ := decode[gateRecord](kv) // Its address is only a courtesy.
	return fmt.Errorf("%w, at %s", ErrOtherGate, other.Address)
}

// FirstEpoch is above all epochs of earlier terms, and far below those of the next.
func (g *Gate) FirstEpoch() link.Epoch { return link.Epoch(g.term) << 40 }

func (g *Gate) commit(ctx context.Context, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	response, err := g.client.Txn(ctx).If(clientv3.Compare(clientv3.Version(termKey), "=", g.term)).Then(ops...).Commit()
	if err == nil && !response.Succeeded {
		return nil, ErrDeposed
	}
	return response, err
}

func (g *Gate) writeAll(ctx context.Context, writes []clientv3.Op) error {
	for some := range slices.Chunk(writes, maxWrites) {
		if _, err := g.commit(ctx, some...); err != nil {
			return err
		}
	}
	return nil
}

// scan reads all that has a prefix, a page at a time.
func (g *Gate) scan(ctx context.Context, prefix string, use func([]*mvccpb.KeyValue) error) error {
	for from := prefix; ; {
		response, err := g.commit(ctx, clientv3.OpGet(from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(prefix)), clientv3.WithLimit(pageSize)))
		if err != nil {
			return err
		}
		page := rangeOf(response, 0)
		if err := use(page); err != nil || len(page) < pageSize {
			return err
		}
		from = string(page[len(page)-1].Key) + "\x00"
	}
}

func readAll[T any](ctx context.Context, g *Gate, prefix string) (all []T, err error) {
	err = g.scan(ctx, prefix, func(page []*mvccpb.KeyValue) error {
		some, err := decodeAll[T](page)
		all = append(all, some...)
		return err
	})
	return all, err
}

func decodeAll[T any](kvs []*mvccpb.KeyValue) ([]T, error) {
	all := make([]T, len(kvs))
	for i, kv := range kvs {
		var err error
		if all[i], err = decode[T](kv); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Renew extends the gate's lease, or takes a new one. It may not run beside Resign.
func (g *Gate) Renew(ctx context.Context) error {
	if _, err := g.client.KeepAliveOnce(ctx, g.lease); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return err
	}
	lease, err := g.client.Grant(ctx, seconds(GateLease))
	if err != nil {
		return err
	}
	if _, err := g.commit(ctx, clientv3.OpPut(gateKey, g.record, clientv3.WithLease(lease.ID))); err != nil {
		return err
	}
	g.lease = lease.ID
	return nil
}

// Resign lets the next gate start at once.
func (g *Gate) Resign(ctx context.Context) error {
	_, err := g.commit(ctx, clientv3.OpDelete(gateKey))
	return err
}

// Member is a node as etcd has it.
type Member struct {
	Node
	Alive, Draining bool
	// Unreadable is why Node has only its ID.
	Unreadable error
}

// Members returns the nodes by their ids.
func (g *Gate) Members(ctx context.Context) (map[string]Member, error) {
	response, err := g.commit(ctx, clientv3.OpGet(members, clientv3.WithPrefix()))
	if err != nil {
		return nil, err
	}
	kvs, found, flags := rangeOf(response, 0), map[string]Member{}, map[string]bool{}
	for _, kv := range kvs {
		flags[string(kv.Key)] = true
	}
	for _, kv := range kvs {
		if id, ok := nameOf(kv, nodes); ok {
			node, err := decode[Node](kv)
			node.ID = id
			found[id] = Member{Node: node, Alive: flags[alive+id], Draining: flags[draining+id], Unreadable: err}
		}
	}
	return found, nil
}

// Drain marks a node as draining, or takes the mark off.
func (g *Gate) Drain(ctx context.Context, node string, drain bool) error {
	write := clientv3.OpDelete(draining + node)
	if drain {
		write = onlyIf(exists(nodes+node), clientv3.OpPut(draining+node, ""))
	}
	_, err := g.commit(ctx, write)
	return err
}

// GiveUp removes a node for good, unless it holds a lease.
func (g *Gate) GiveUp(ctx context.Context, node string) error {
	_, err := g.commit(ctx, onlyIf(absent(alive+node), removeNode(node)...))
	return err
}

func raiseFence(node string, epoch link.Epoch) clientv3.Op {
	return onlyIf(isAboveFence(node, epoch), clientv3.OpPut(fences+node, ordinal(epoch)))
}

// Fence keeps a node from committing intents under this epoch and all before it.
func (g *Gate) Fence(ctx context.Context, node string, epoch link.Epoch) error {
	_, err := g.commit(ctx, raiseFence(node, epoch))
	return err
}

// FenceCall is Fence, and returns the inputs of a call that was sent under that
// epoch. The call can add none to them.
func (g *Gate) FenceCall(ctx context.Context, node string, epoch link.Epoch, call string) ([]Input, error) {
	response, err := g.commit(ctx, raiseFence(node, epoch), clientv3.OpGet(inputs+call+"/", clientv3.WithPrefix()))
	if err != nil {
		return nil, err
	}
	return decodeAll[Input](rangeOf(response, 1))
}

// Session is where a session was placed. Its options stay on its node, since they may hold secrets.
type Session struct {
	ID string `json:"id"`
	// Scope is unique to this session, where ID may be used again.
	Scope  string           `json:"scope"`
	Node   string           `json:"node"`
	Owner  string           `json:"owner,omitempty"`
	Note   string           `json:"note,omitempty"`
	Grants []messages.Grant `json:"grants,omitempty"`
	// Opened tells the later of two sessions with one ID.
	Opened time.Time `json:"opened"`
}

// Sessions returns the sessions that have been placed.
func (g *Gate) Sessions(ctx context.Context) ([]Session, error) {
	return readAll[Session](ctx, g, sessions)
}

// SaveSession records a session.
func (g *Gate) SaveSession(ctx context.Context, s Session) error {
	_, err := g.commit(ctx, clientv3.OpPut(sessions+s.Scope, encode(s)))
	return err
}

// DropSessions removes sessions by their scopes.
func (g *Gate) DropSessions(ctx context.Context, scopes ...string) error {
	deletes := make([]clientv3.Op, len(scopes))
	for i, scope := range scopes {
		deletes[i] = clientv3.OpDelete(sessions + scope)
	}
	return g.writeAll(ctx, deletes)
}
