package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/directory"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/logqueue"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// GateOptions configure a Gate. Either EtcdDir or Etcd must be set.
type GateOptions struct {
	// Certs is the folder that WriteCerts filled, or the folder "gate" in it.
	Certs string
	// Listen is where the gate hears from its nodes. Default: 127.0.0.1:8766.
	Listen string
	// Advertise is the address at which nodes reach Listen. Default: Listen.
	Advertise string

	// EtcdDir holds the data of the embedded etcd, and the idempotency keys of an
	// Engine whose store is in memory.
	EtcdDir string
	// EtcdListen is where that listens, and so what nodes join. Default: the port after Listen's.
	EtcdListen string
	// Etcd lists the members of an external etcd as HOST:PORT, in place of the embedded one.
	Etcd []string
	// Standby has OpenGate wait for as long as the fleet has another gate, and then
	// take over. It needs Etcd, and a Store that both gates share; see package postgresstore.
	Standby bool

	// Logger is as in deskhand.Config. Default: nothing is logged.
	Logger *slog.Logger
}

// Gate is a fleet's one way in. Give it to one Engine, as Config.Fleet.
type Gate struct {
	log      *slog.Logger
	join     []string
	dir      string
	deposed  chan struct{}
	endpoint *link.Endpoint
	records  *records.Gate

	mu       sync.Mutex
	attached bool
	closers  []func() // run last first
}

var _ deskhand.Fleet = (*Gate)(nil)

// OpenGate starts a gate, or gives ErrOtherGate. After a gate that was killed, with
// an external etcd, it waits up to 5 s for that gate's lease. ctx bounds only the start.
func OpenGate(ctx context.Context, opts GateOptions) (*Gate, error) {
	logs := new(logqueue.Queue)
	g := &Gate{log: logs.Wrap(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))), dir: opts.EtcdDir, deposed: make(chan struct{}), closers: []func(){logs.Flush}}
	if err := g.start(ctx, opts); err != nil {
		_ = g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Gate) start(ctx context.Context, opts GateOptions) (err error) {
	opts.Listen = cmp.Or(opts.Listen, "127.0.0.1:8766")
	embedded := len(opts.Etcd) == 0
	switch {
	case embedded && opts.EtcdDir == "":
		return invalid(errors.New("a gate needs a folder for its embedded etcd, or the address of an external one"))
	case embedded && opts.Standby:
		return invalid(errors.New("a gate can stand by only with an external etcd, since an embedded one stops with its gate"))
	case !embedded && opts.EtcdListen != "":
		return invalid(errors.New("a gate with an external etcd has no etcd to listen for"))
	}
	if _, _, err := split(opts.EtcdListen); err != nil && opts.EtcdListen != "" {
		return invalid(err)
	}
	if err := errors.Join(checkListen(opts.Listen, opts.Advertise), checkAddresses(opts.Etcd...)); err != nil {
		return invalid(err)
	}
	id, err := certs.Load(opts.Certs, certs.Gate)
	if err != nil {
		return invalid(err)
	}
	// This comes first, since it replaces gRPC's logger under whatever uses that.
	if g.endpoint, err = link.Listen(link.Options{Listen: opts.Listen, Advertise: opts.Advertise, TLS: id.TLS(certs.Node), Log: g.log}); err != nil {
		return err
	}
	g.closers = append(g.closers, g.endpoint.Close)

	dial := opts.Etcd
	g.join = slices.Clone(opts.Etcd)
	if embedded {
		server, err := etcd.Start(ctx, opts.EtcdDir, cmp.Or(opts.EtcdListen, nextPort(opts.Listen)), id)
		if err != nil {
			return err
		}
		g.closers = append(g.closers, server.Close)
		dial, g.join = []string{reachable(server.Address(), "127.0.0.1:0")}, []string{reachable(server.Address(), g.endpoint.Address())}
	}
	client, err := etcd.Connect(dial, id.TLS(certs.Etcd))
	if err != nil {
		return err
	}
	g.closers = append(g.closers, func() { _ = client.Close() })

	if err := g.takeOver(ctx, client.Client, embedded, opts.Standby); err != nil {
		return fmt.Errorf("take over the fleet at %v: %w", dial, err)
	}
	g.keepLease()
	return nil
}

// takeOver waits out the last gate's lease. A standby waits out anything that may pass.
func (g *Gate) takeOver(ctx context.Context, client *clientv3.Client, embedded, standby bool) (err error) {
	for patience, told := time.Now().Add(records.GateLease+time.Second), ""; ; {
		attempt, cancel := context.WithTimeout(ctx, 3*records.GateLease)
		// The lock on an embedded etcd's folder has shown that its last gate is gone.
		g.records, err = records.TakeOver(attempt, client, g.endpoint.Address(), embedded)
		cancel()
		if errors.Is(err, rpctypes.ErrNoSpace) {
			if err = records.MakeRoom(ctx, client); err == nil {
				continue
			}
		}
		mayPass := standby && !errors.Is(err, records.ErrNewer) || errors.Is(err, records.ErrOtherGate) && time.Now().Before(patience)
		if err = etcd.Explain(ctx, client, err); err == nil || !mayPass {
			return err
		}
		if standby && err.Error() != told {
			told = err.Error()
			g.log.Info("standing by", "reason", told)
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

// keepLease keeps other gates away until Close.
func (g *Gate) keepLease() {
	ctx, stop := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ctx.Err() == nil {
			round, cancel := context.WithTimeout(ctx, records.GateLease/3)
			if errors.Is(g.records.Renew(round), records.ErrDeposed) { // The directory reports an etcd that fails.
				close(g.deposed)
				stop()
			}
			<-round.Done()
			cancel()
		}
	})
	g.closers = append(g.closers, func() {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = g.records.Resign(ctx) // Otherwise the lease runs out.
	})
}

// nextPort leaves a port of 0, which means any, as it is.
func nextPort(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if n, _ := strconv.Atoi(port); n > 0 {
		port = strconv.Itoa(n + 1)
	}
	return net.JoinHostPort(host, port)
}

// reachable gives an address that listens everywhere the host of another.
func reachable(address, other string) string {
	if !listensEverywhere(address) {
		return address
	}
	_, port, _ := net.SplitHostPort(address)
	host, _, _ := net.SplitHostPort(other)
	return net.JoinHostPort(host, port)
}

// JoinAddresses are what nodes join: those of etcd.
func (g *Gate) JoinAddresses() []string { return slices.Clone(g.join) }

// Address is where nodes answer the gate.
func (g *Gate) Address() string { return g.endpoint.Address() }

// Attach is called by deskhand.New.
func (g *Gate) Attach(host port.Host) (port.Directory, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.attached || g.closers == nil {
		return nil, invalid(errors.New("the fleet's gate is closed, or has had an engine; open another"))
	}
	g.attached = true
	keys, err := g.keyStore(host.Store)
	if err != nil {
		return nil, err
	}
	d, err := directory.Start(host, keys, g.records, g.endpoint, g.log)
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, d.Detach)
	return d, nil
}

// keyStore returns where finished keys go. They must outlast the gate, as the desktops do.
func (g *Gate) keyStore(engines store.Store) (store.Store, error) {
	if _, inMemory := engines.(*store.Memory); !inMemory {
		return engines, nil
	}
	if g.dir == "" {
		return nil, invalid(errors.New("a fleet's idempotency keys must outlast its gate; set Config.Store, or give GateOptions.EtcdDir a folder for them"))
	}
	keys, err := sqlitestore.Open(context.Background(), filepath.Join(g.dir, "keys"), sqlitestore.Options{MaxEntries: 1, Logger: g.log})
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, func() { _ = keys.Close() }) // All that it took is on its disk.
	return keys, nil
}

// Deposed is closed once another gate has taken over, as a standby does while this
// one is out of touch. This one takes no more calls, and can only be closed.
func (g *Gate) Deposed() <-chan struct{} { return g.deposed }

// Close stops the gate, after its Engine. The desktops stay on their nodes for
// the next gate. It may be called more than once.
func (g *Gate) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, closer := range slices.Backward(g.closers) {
		closer()
	}
	g.closers = nil
	return nil
}
