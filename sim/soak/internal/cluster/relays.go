package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/deskhand-engine/deskhand/internal/faultlink"
)

type link struct{ from, to Host }

// relays is a network on loopback, where each link passes through this process.
type relays struct {
	addresses map[Host]string
	paths     map[link]*faultlink.Path
	relays    map[link]*faultlink.Relay
}

func newRelays() (*relays, error) {
	n := &relays{addresses: map[Host]string{}, paths: map[link]*faultlink.Path{}, relays: map[link]*faultlink.Relay{}}
	// A port must stay free while its process is dead, so the hosts get addresses
	// that nothing else on this machine is likely to use.
	subnet := fmt.Sprintf("127.%d.%d.", 1+rand.N(254), rand.N(256))
	for i, host := range hosts(false) {
		free, err := net.Listen("tcp", fmt.Sprint(subnet, i+1, ":0"))
		if err != nil {
			return nil, err
		}
		n.addresses[host] = free.Addr().String()
		_ = free.Close()
		for _, other := range hosts(false) {
			n.paths[link{host, other}] = new(faultlink.Path)
		}
	}
	return n, nil
}

func (n *relays) address(host Host) string { return n.addresses[host] }
func (*relays) prefix(Host) []string       { return nil }

func (n *relays) route(from, to Host) (string, error) {
	relay, err := faultlink.Listen(n.addresses[to], n.paths[link{from, to}], n.paths[link{to, from}])
	if err != nil {
		return "", err
	}
	n.relays[link{from, to}] = relay
	return relay.Address(), nil
}

func (n *relays) cut(from, to Host) (func() error, error) {
	return infallible(n.paths[link{from, to}].Cut()), nil
}

func (n *relays) delay(from, to Host, d time.Duration) func() error {
	return infallible(n.paths[link{from, to}].Delay(d))
}

func (n *relays) reset(from, to Host) (func() error, error) {
	if relay := n.relays[link{from, to}]; relay != nil {
		relay.Reset()
	}
	return healAll(), nil
}

func (n *relays) close() {
	for _, relay := range n.relays {
		relay.Close()
	}
}

func infallible(heal func()) func() error {
	return func() error {
		heal()
		return nil
	}
}
