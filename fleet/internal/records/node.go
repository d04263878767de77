package records

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
)

// ErrLost means that the gate has given the node up, which is final.
var ErrLost = errors.New("the gate has given this node up")

// Node is what a node publishes.
type Node struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Address  string            `json:"address"`
	Labels   map[string]string `json:"labels,omitempty"`
	Capacity int               `json:"capacity"`
	Lease    time.Duration     `json:"lease_ns"`
	// Keep is how long the gate waits for it while it is out of touch.
	Keep time.Duration `json:"keep_ns"`
	// Wire is its link.Version.
	Wire int `json:"wire"`
}

// TTL is the node's lease as etcd counts it. It is shorter than Lease, which
// also has to cover the time that etcd and the gate take to notice its end. etcd
// counts whole seconds, and grants no fewer than two.
func (n Node) TTL() time.Duration { return max(2*time.Second, (n.Lease * 4 / 5).Truncate(time.Second)) }

// Membership is a node's place in the fleet. One goroutine at a time may use it.
type Membership struct {
	client *clientv3.Client
	node   Node
	lease  clientv3.LeaseID // 0 while it has none
}

// Join publishes a node. It may be tried again after an error.
func Join(ctx context.Context, client *clientv3.Client, node Node) (*Membership, error) {
	if err := checkVersion(ctx, client); err != nil {
		return nil, err
	}
	lease, err := client.Grant(ctx, seconds(node.TTL()))
	if err != nil {
		return nil, err
	}
	_, err = client.Txn(ctx).Then(
		onlyIf(absent(fences+node.ID), clientv3.OpPut(fences+node.ID, ordinal(link.Epoch(0)))),
		clientv3.OpPut(nodes+node.ID, encode(node)), clientv3.OpPut(alive+node.ID, "", clientv3.WithLease(lease.ID)),
	).Commit()
	return &Membership{client, node, lease.ID}, err
}

// checkVersion refuses a fleet whose gate is of a newer release.
func checkVersion(ctx context.Context, client *clientv3.Client) error {
	term, err := client.Get(ctx, termKey)
	if err == nil && len(term.Kvs) > 0 {
		_, err = decode[gateRecord](term.Kvs[0])
	}
	return err
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

// Renew extends the lease. If that has run out, and the gate has not given the
// node up meanwhile, it takes a new one.
func (m *Membership) Renew(ctx context.Context) error {
	if m.lease != 0 {
		if _, err := m.client.KeepAliveOnce(ctx, m.lease); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
		m.lease = 0
	}
	lease, err := m.client.Grant(ctx, seconds(m.node.TTL()))
	if err != nil {
		return err
	}
	response, err := m.client.Txn(ctx).If(exists(nodes + m.node.ID)).Then(clientv3.OpPut(alive+m.node.ID, "", clientv3.WithLease(lease.ID))).Commit()
	switch {
	case err != nil:
		return err
	case !response.Succeeded:
		return ErrLost
	}
	m.lease = lease.ID
	return nil
}

// Leave removes the node.
func (m *Membership) Leave(ctx context.Context) error {
	_, err := m.client.Txn(ctx).Then(removeNode(m.node.ID)...).Commit()
	return err
}
