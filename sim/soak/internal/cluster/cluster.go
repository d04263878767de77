// Package cluster runs the processes of a fleet on one Linux machine, joined by
// a network of its own, and disturbs both.
package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/fleet"
)

// Host names one machine of the fleet, and its one process.
type Host string

// The hosts that are not nodes. Either gate may be the one that serves.
const (
	Gate       Host = "gate"
	SecondGate Host = "gate2"
	Etcd       Host = "etcd"
)

// Nodes are the other hosts.
var Nodes = []Host{"node1", "node2", "node3"}

// Options describe a Cluster.
type Options struct {
	// Command starts a host's process. A Spec is appended to it, as JSON.
	// The process must end when its stdin does.
	Command []string
	// Dir takes the certificates, and a folder for each host.
	Dir string
	// EmbeddedEtcd leaves out the host Etcd, whose work the gate then does.
	EmbeddedEtcd bool
	// Faults are those that Disturb deals out. Some need a second gate, or three members of etcd.
	Faults []string
	// Namespaces gives each host a network namespace. Otherwise they share
	// loopback, and each link is a relay.
	Namespaces bool
	// Lease is the nodes', around which the faults' lengths are drawn.
	Lease time.Duration
	// Patience is how long a process may take to end.
	Patience time.Duration

	// Log gets the processes' stderr, a line at a time and from many goroutines.
	Log io.Writer
	// Failed is told of a process that ends by itself, or does not end when asked.
	Failed func(error)
}

// Spec tells a process its place in the fleet.
type Spec struct {
	Host       Host
	Certs, Dir string
	// Listen is its own address, and Advertise the one at which the gate reaches a node.
	Listen, Advertise string
	// Gate and Etcd are where it reaches those, or for the host Etcd where its members listen.
	// For a gate that embeds etcd, EtcdListen is set in place of Etcd.
	Gate, EtcdListen string
	Etcd             []string
	// Peers are where etcd's members hear from each other.
	Peers []string
	// Standby says that there are two gates.
	Standby bool
}

// A network joins the hosts. Its faults last until heal is called.
type network interface {
	// address is where a host listens at one of its doors, and route where another dials that.
	address(host Host, door int) string
	route(from, to Host, door int) (string, error)
	// serveFrom has the nodes' answers go to this gate.
	serveFrom(gate Host)
	// prefix goes before a command that is to run on a host.
	prefix(Host) []string

	// cut stops all that one host sends to another.
	cut(from, to Host) (heal func() error, err error)
	// reset breaks the connections that one host has made to another.
	reset(from, to Host) (heal func() error, err error)
	close()
}

// Cluster is a running fleet.
type Cluster struct {
	Options
	network   network
	processes map[Host]*process
	serving   atomic.Value // the Host of the gate that took over last
}

// Start starts every process, and does not wait for any to be ready.
func Start(options Options) (_ *Cluster, err error) {
	if err := checkSystem(); err != nil {
		return nil, err
	}
	c := &Cluster{Options: options, processes: map[Host]*process{}}
	c.serving.Store(Gate)
	if err := fleet.WriteCerts(filepath.Join(c.Dir, "certs")); err != nil {
		return nil, err
	}
	if c.Namespaces {
		c.network, err = newNamespaces(c.hosts())
	} else {
		c.network, err = newRelays()
	}
	if err != nil {
		return nil, err
	}
	for _, host := range c.hosts() {
		if err := c.add(host); err != nil {
			c.Close()
			return nil, fmt.Errorf("start %s: %w", host, err)
		}
	}
	return c, nil
}

// allHosts are in the order in which they start.
var allHosts = append([]Host{Etcd, Gate, SecondGate}, Nodes...)

func (o Options) hosts() []Host {
	return slices.DeleteFunc(slices.Clone(allHosts), func(host Host) bool { return host == Etcd && o.EmbeddedEtcd || host == SecondGate && !o.hasStandby() })
}

func (o Options) hasStandby() bool {
	return slices.ContainsFunc(o.Faults, func(name string) bool { return strings.HasPrefix(name, "replace_") })
}

// maxMembers is how many etcd can have. Each has a door of the host Etcd for clients, and one for its peers.
const maxMembers = 3

func (o Options) members() int {
	if slices.Contains(o.Faults, "cut_etcd_member") {
		return maxMembers
	}
	return 1
}

// IsGate reports whether h is either gate.
func (h Host) IsGate() bool { return h == Gate || h == SecondGate }

// TookOver is to be called as soon as a gate has the fleet.
func (c *Cluster) TookOver(gate Host) {
	if c.serving.Swap(gate) != gate {
		c.network.serveFrom(gate)
	}
}

// Serving returns the gate that took over last.
func (c *Cluster) Serving() Host { return c.serving.Load().(Host) }

func (c *Cluster) add(host Host) error {
	spec, err := c.spec(host)
	if err != nil {
		return err
	}
	if err := os.Mkdir(spec.Dir, 0o700); err != nil {
		return err
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	p := &process{
		cluster: c, host: host, argv: slices.Concat(c.network.prefix(host), c.Command, []string{string(encoded)}),
		env: append(os.Environ(), "TMPDIR="+spec.Dir), // A process that is killed leaves its temporary files.
	}
	c.processes[host] = p
	return p.start()
}

func (c *Cluster) spec(host Host) (spec Spec, err error) {
	spec = Spec{Host: host, Certs: filepath.Join(c.Dir, "certs"), Dir: c.DirOf(host), Listen: c.network.address(host, 0), Standby: c.hasStandby()}
	route := func(from, to Host, door int) string {
		address, failure := c.network.route(from, to, door)
		err = cmp.Or(err, failure)
		return address
	}
	for member := range c.members() {
		switch {
		case host == Etcd:
			spec.Etcd, spec.Peers = append(spec.Etcd, c.network.address(Etcd, member)), append(spec.Peers, c.network.address(Etcd, maxMembers+member))
		case host == Gate && c.EmbeddedEtcd:
			spec.EtcdListen = c.network.address(Etcd, 0)
		default:
			spec.Etcd = append(spec.Etcd, route(host, Etcd, member))
		}
	}
	if slices.Contains(Nodes, host) {
		spec.Advertise, spec.Gate = route(Gate, host, 0), route(host, Gate, 0)
	}
	return spec, err
}

// DirOf is the folder in which a host keeps its files.
func (c *Cluster) DirOf(host Host) string { return filepath.Join(c.Dir, string(host)) }

// LastWords are the last warnings and errors that a host has printed.
func (c *Cluster) LastWords(host Host) string { return c.processes[host].lastWords() }

// GateFreezes rises at each freeze and thaw of a gate.
func (c *Cluster) GateFreezes() (count int64, frozen bool) {
	for host, p := range c.processes {
		if n := p.freezes.Load(); host.IsGate() {
			count, frozen = count+n, frozen || n%2 == 1
		}
	}
	return count, frozen
}

// Runs reports whether the process with this id is one of the hosts', and has not been killed.
func (c *Cluster) Runs(pid int64) bool {
	for _, p := range c.processes {
		if pid != 0 && p.pid.Load() == pid {
			return true
		}
	}
	return false
}

// Close stops the processes as their owners would, and removes the network. No
// fault may be under way.
func (c *Cluster) Close() {
	for _, host := range slices.Backward(c.hosts()) {
		if p := c.processes[host]; p != nil {
			p.stop()
		}
	}
	c.network.close()
}

// healAll joins the ends of several faults.
func healAll(heals ...func() error) func() error {
	return func() (err error) {
		for _, heal := range heals {
			err = errors.Join(err, heal())
		}
		return err
	}
}
