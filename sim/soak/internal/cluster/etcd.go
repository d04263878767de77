package cluster

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/deskhand-engine/deskhand/internal/etcdserver"
)

const (
	// etcdQuota is quick to fill, and well above what a fleet needs.
	etcdQuota = 48 << 20
	// orderTimeout bounds a try at an order, for which the members may have no leader.
	orderTimeout = 10 * time.Second
)

// RunEtcd is the process of the host Etcd, under the certificates that a fleet
// makes for an external one. orders are the lines of its stdin.
func RunEtcd(ctx context.Context, spec Spec, orders <-chan string) error {
	etcd, err := etcdserver.Start(ctx, etcdserver.Options{Certs: spec.Certs, Dir: spec.Dir, Listen: spec.Etcd, Peers: spec.Peers, Quota: etcdQuota})
	if err != nil {
		return err
	}
	try := func(order func(context.Context) error) bool {
		bounded, cancel := context.WithTimeout(ctx, orderTimeout)
		defer cancel()
		return order(bounded) == nil
	}
	free := func() {
		for !try(etcd.Free) && ctx.Err() == nil {
			sleep(ctx, orderTimeout/100)
		}
	}
	free() // It may have been killed before it had healed.
	for heal := free; ; {
		select {
		case order := <-orders:
			switch order {
			case fillEtcd:
				try(etcd.Fill)
				heal = free
			case cutMember:
				heal = etcd.Isolate(rand.N(len(spec.Etcd)))
			case Heal:
				heal()
			}
		case <-ctx.Done(): // Its data is safe at any moment, and it is not what is being tested.
			return nil
		}
	}
}
