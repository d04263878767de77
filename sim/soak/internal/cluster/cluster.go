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
	"time"

	"github.com/deskhand-engine/deskhand/fleet"
)

// Host names one machine of the fleet, and its one process.
type Host string

// The hosts that are not nodes.
const (
	Gate Host = "gate"
	Etcd Host = "etcd"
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
	// Gate and Etcd are where it reaches those. For a gate that embeds etcd, EtcdListen is set in place of Etcd.
	Gate, Etcd, EtcdListen string
}

// A network joins the hosts. Its faults last until heal is called.
type network interface {
	// address is where a host listens, and route where another dials it.
	address(Host) string
	route(from, to Host) (string, error)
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
}

// Start starts every process, and does not wait for any to be ready.
func Start(options Options) (_ *Cluster, err error) {
	if err := checkSystem(); err != nil {
		return nil, err
	}
	c := &Cluster{Options: options, processes: map[Host]*process{}}
	if err := fleet.WriteCerts(filepath.Join(c.Dir, "certs")); err != nil {
		return nil, err
	}
	if c.Namespaces {
		c.network, err = newNamespaces(c.EmbeddedEtcd)
	} else {
		c.network, err = newRelays()
	}
	if err != nil {
		return nil, err
	}
	for _, host := range hosts(c.EmbeddedEtcd) {
		if err := c.add(host); err != nil {
			c.Close()
			return nil, fmt.Errorf("start %s: %w", host, err)
		}
	}
	return c, nil
}

// hosts are in the order in which they start.
func hosts(embeddedEtcd bool) []Host {
	if embeddedEtcd {
		return append([]Host{Gate}, Nodes...)
	}
	return append([]Host{Etcd, Gate}, Nodes...)
}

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
	spec = Spec{Host: host, Certs: filepath.Join(c.Dir, "certs"), Dir: c.DirOf(host), Listen: c.network.address(host)}
	route := func(from, to Host) string {
		address, failure := c.network.route(from, to)
		err = cmp.Or(err, failure)
		return address
	}
	switch {
	case host == Etcd:
	case host == Gate && c.EmbeddedEtcd:
		spec.EtcdListen = c.network.address(Etcd)
	case host == Gate:
		spec.Etcd = route(host, Etcd)
	default:
		spec.Advertise, spec.Gate, spec.Etcd = route(Gate, host), route(host, Gate), route(host, Etcd)
	}
	return spec, err
}

// DirOf is the folder in which a host keeps its files.
func (c *Cluster) DirOf(host Host) string { return filepath.Join(c.Dir, string(host)) }

// LastWords are the last warnings and errors that a host has printed.
func (c *Cluster) LastWords(host Host) string { return c.processes[host].lastWords() }

// GateFreezes is odd while the gate is frozen, and rises at each freeze and thaw.
func (c *Cluster) GateFreezes() int64 { return c.processes[Gate].freezes.Load() }

// Close stops the processes as their owners would, and removes the network. No
// fault may be under way.
func (c *Cluster) Close() {
	for _, host := range slices.Backward(hosts(c.EmbeddedEtcd)) {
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
