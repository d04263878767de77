// Package etcdserver runs what stands for a fleet's external etcd in the tests,
// the soak and the benchmarks: real members with etcd's own defaults, in one process.
package etcdserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	etcderrors "go.etcd.io/etcd/server/v3/etcdserver/errors"
	"go.uber.org/zap"
)

// Options describe a Cluster.
type Options struct {
	// Certs is the folder of a fleet's certificates, and Dir one for the members' data.
	Certs, Dir string
	// Listen has an address for each member.
	Listen []string
	// Peers are where the members hear from each other, which a restart must not change. Default: free ports of loopback.
	Peers []string
	// Quota bounds each member's database. Default: etcd's.
	Quota int64
}

// Cluster is a running etcd.
type Cluster struct{ members []*embed.Etcd }

// Start returns once every member is ready.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	for len(opts.Peers) < len(opts.Listen) {
		free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		opts.Peers = append(opts.Peers, free.Addr().String())
		_ = free.Close() // The member listens there next.
	}
	c := new(Cluster)
	for n := range opts.Listen {
		member, err := embed.StartEtcd(opts.config(n))
		if err != nil {
			c.Close()
			return nil, err
		}
		c.members = append(c.members, member)
	}
	for _, member := range c.members {
		select {
		case <-member.Server.ReadyNotify():
		case <-ctx.Done():
			c.Close()
			return nil, ctx.Err()
		}
	}
	return c, nil
}

func (o Options) config(member int) *embed.Config {
	name := func(n int) string { return fmt.Sprint("m", n) }
	peer := func(n int) url.URL { return url.URL{Scheme: "http", Host: o.Peers[n]} }
	file := func(name string) string { return filepath.Join(o.Certs, "etcd", name) }
	var peers []string
	for n := range o.Listen {
		peers = append(peers, name(n)+"="+new(peer(n)).String())
	}
	c := embed.NewConfig()
	c.Name, c.Dir, c.InitialCluster = name(member), filepath.Join(o.Dir, name(member)), strings.Join(peers, ",")
	c.ListenPeerUrls, c.AdvertisePeerUrls = []url.URL{peer(member)}, []url.URL{peer(member)}
	if len(o.Listen) == 1 {
		c.ListenPeerUrls = nil
	}
	c.ListenClientUrls = []url.URL{{Scheme: "https", Host: o.Listen[member]}}
	c.AdvertiseClientUrls, c.EnableGRPCGateway, c.QuotaBackendBytes = c.ListenClientUrls, false, o.Quota
	c.ClientTLSInfo = transport.TLSInfo{CertFile: file("cert.pem"), KeyFile: file("key.pem"), TrustedCAFile: file("ca.pem"), ClientCertAuth: true}
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	return c
}

// Addresses are those at which the members listen for clients.
func (c *Cluster) Addresses() (addresses []string) {
	for _, member := range c.members {
		addresses = append(addresses, member.Clients[0].Addr().String())
	}
	return addresses
}

// Size is how many bytes the first member's database has.
func (c *Cluster) Size() int64 { return c.members[0].Server.Backend().Size() }

// HasLeader reports whether a member knows of a leader.
func (c *Cluster) HasLeader(member int) bool { return c.members[member].Server.Leader() != 0 }

// Isolate cuts a member off from its peers, though not from its clients.
func (c *Cluster) Isolate(member int) (heal func()) {
	cut := c.members[member].Server
	for _, other := range c.members {
		cut.CutPeer(other.Server.MemberID())
		other.Server.CutPeer(cut.MemberID())
	}
	return func() {
		for _, other := range c.members {
			cut.MendPeer(other.Server.MemberID())
			other.Server.MendPeer(cut.MemberID())
		}
	}
}

// Put writes one key, as a client would.
func (c *Cluster) Put(ctx context.Context, key string, value []byte) error {
	_, err := c.members[0].Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: value})
	return err
}

const junk = "/junk/"

// Fill writes junk until etcd has reached its quota.
func (c *Cluster) Fill(ctx context.Context) error {
	for n := 0; ; n++ {
		if err := c.Put(ctx, fmt.Sprint(junk, n), make([]byte, 512<<10)); errors.Is(err, etcderrors.ErrNoSpace) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Free deletes that junk. The alarm stays raised, and the database as large as it was.
func (c *Cluster) Free(ctx context.Context) error {
	_, err := c.members[0].Server.DeleteRange(ctx, &etcdserverpb.DeleteRangeRequest{Key: []byte(junk), RangeEnd: []byte(junk + "\xff")})
	return err
}

// Close stops the members, and keeps their data.
func (c *Cluster) Close() {
	for _, member := range c.members {
		member.Server.HardStop() // Close alone would wait for one that never became ready.
		member.Close()
	}
}
