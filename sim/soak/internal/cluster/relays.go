package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/faultlink"
)

type link struct{ from, to Host }

// shared returns l as it is kept. The gates share their links with the nodes, as if behind one floating address.
func (l link) shared() link {
	switch {
	case l.from == SecondGate && l.to != Etcd:
		l.from = Gate
	case l.to == SecondGate && l.from != Etcd:
		l.to = Gate
	}
	return l
}

// relays is a network on loopback, where each link passes through this process.
type relays struct {
	addresses map[Host][]string // by door
	paths     map[link]*faultlink.Path

	mu     sync.Mutex
	relays map[link][]*faultlink.Relay
	gate   Host // the one that serves
}

func newRelays() (*relays, error) {
	n := &relays{addresses: map[Host][]string{}, paths: map[link]*faultlink.Path{}, relays: map[link][]*faultlink.Relay{}, gate: Gate}
	// A port must stay free while its process is dead, so the hosts get addresses
	// that nothing else on this machine is likely to use.
	subnet := fmt.Sprintf("127.%d.%d.", 1+rand.N(254), rand.N(256))
	for i, host := range allHosts {
		for range 2 * maxMembers {
			free, err := net.Listen("tcp", fmt.Sprint(subnet, i+1, ":0"))
			if err != nil {
				return nil, err
			}
			defer free.Close()
			n.addresses[host] = append(n.addresses[host], free.Addr().String())
		}
		for _, other := range allHosts {
			n.paths[link{host, other}] = new(faultlink.Path)
		}
	}
	return n, nil
}

func (n *relays) address(host Host, door int) string { return n.addresses[host][door] }
func (*relays) prefix(Host) []string                 { return nil }
func (n *relays) path(from, to Host) *faultlink.Path { return n.paths[link{from, to}.shared()] }

func (n *relays) route(from, to Host, door int) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	target := to
	if to == Gate {
		target = n.gate
	}
	relay, err := faultlink.Listen(n.address(target, door), n.path(from, to), n.path(to, from))
	if err != nil {
		return "", err
	}
	n.relays[link{from, to}] = append(n.relays[link{from, to}], relay)
	return relay.Address(), nil
}

func (n *relays) serveFrom(gate Host) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.gate = gate
	for _, node := range Nodes {
		for _, relay := range n.relays[link{node, Gate}] {
			relay.Redirect(n.address(gate, 0))
		}
	}
}

func (n *relays) cut(from, to Host) (func() error, error) {
	return infallible(n.path(from, to).Cut()), nil
}

func (n *relays) delay(from, to Host, d time.Duration) func() error {
	return infallible(n.path(from, to).Delay(d))
}

func (n *relays) reset(from, to Host) (func() error, error) {
	for _, relay := range n.relays[link{from, to}.shared()] {
		relay.Reset()
	}
	return healAll(), nil
}

func (n *relays) close() {
	for _, relays := range n.relays {
		for _, relay := range relays {
			relay.Close()
		}
	}
}

func infallible(heal func()) func() error {
	return func() error {
		heal()
		return nil
	}
}
