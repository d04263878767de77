package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/directory"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/logqueue"
	"github.com/deskhand-engine/deskhand/internal/port"
)

// GateOptions configure a Gate. Either EtcdDir or Etcd must be set.
type GateOptions struct {
	// Certs is the folder that WriteCerts filled, or the folder "gate" in it.
	Certs string
	// Listen is where the gate hears from its nodes. Default: 127.0.0.1:8766.
	Listen string
	// Advertise is the address at which nodes reach Listen. Default: Listen.
	Advertise string

	// EtcdDir holds the data of the embedded etcd.
	EtcdDir string
	// EtcdListen is where that listens, and so what nodes join. Default: the port after Listen's.
	EtcdListen string
	// Etcd lists the members of an external etcd as HOST:PORT, in place of the embedded one.
	Etcd []string

	// Logger is as in deskhand.Config. Default: nothing is logged.
	Logger *slog.Logger
}

// Gate is a fleet's one way in. Give it to one Engine, as Config.Fleet.
type Gate struct {
	log      *slog.Logger
	join     []string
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
	g := &Gate{log: logs.Wrap(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))), closers: []func(){logs.Flush}}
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

	ctx, cancel := context.WithTimeout(ctx, 3*records.GateLease)
	defer cancel()
	for patience := time.Now().Add(records.GateLease + time.Second); ; {
		// The lock on an embedded etcd's folder has shown that its last gate is gone.
		g.records, err = records.TakeOver(ctx, client, g.endpoint.Address(), embedded)
		if !errors.Is(err, ErrOtherGate) || time.Now().After(patience) {
			break
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
	if err != nil {
		return fmt.Errorf("take over the fleet at %v: %w", dial, etcd.Explain(ctx, client, err))
	}
	g.keepLease()
	return nil
}

// keepLease keeps other gates away until Close.
func (g *Gate) keepLease() {
	ctx, stop := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ctx.Err() == nil {
			round, cancel := context.WithTimeout(ctx, records.GateLease/3)
			_ = g.records.Renew(round) // The directory reports an etcd that fails, and a gate that took over.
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
	d, err := directory.Start(host, g.records, g.endpoint, g.log)
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, d.Detach)
	return d, nil
}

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
