package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/node"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/logqueue"
)

// NodeOptions configure a Node.
type NodeOptions struct {
	// Certs is the folder that WriteCerts filled, or the folder "node" in it.
	Certs string
	// Join lists the fleet's etcd as HOST:PORT; see Gate.JoinAddresses.
	Join []string
	// Listen is where the node hears from the gate. Default: any free port of 127.0.0.1.
	Listen string
	// Advertise is the address at which the gate reaches Listen. Default: Listen.
	Advertise string
	// Gate is the address at which this node reaches the gate. Default: the one that the gate advertises.
	Gate string

	// Name is up to 64 letters, digits, dots, dashes and underscores. Default: the host's name.
	Name string
	// Labels are what SessionOptions.Labels choose by. Their names and values are like Name.
	Labels map[string]string
	// Capacity is how many sessions the node takes. Default: 16.
	Capacity int
	// Lease is how long the node may be out of touch before it stops input, from
	// 2 s to 10 minutes. Default: 5 s.
	Lease time.Duration
	// Keep is how long it may be out of touch before it is given up, with its
	// desktops. Default: 15 minutes.
	Keep time.Duration
}

var word = regexp.MustCompile(`^[\w.-]{1,64}$`)

func (o NodeOptions) withDefaults() (NodeOptions, error) {
	if o.Name == "" {
		if host, _ := os.Hostname(); word.MatchString(host) {
			o.Name = host
		}
	}
	o.Name, o.Listen = cmp.Or(o.Name, "node"), cmp.Or(o.Listen, "127.0.0.1:0")
	o.Capacity, o.Lease = cmp.Or(o.Capacity, 16), cmp.Or(o.Lease, 5*time.Second)
	o.Keep = cmp.Or(o.Keep, 15*time.Minute)
	const wordRule = "1 to 64 letters, digits, dots, dashes and underscores"
	for name, value := range o.Labels {
		if !word.MatchString(name) || !word.MatchString(value) {
			return o, fmt.Errorf("the label %q=%q must have a name and a value of %s", name, value, wordRule)
		}
	}
	switch {
	case !word.MatchString(o.Name):
		return o, fmt.Errorf("the node's name %q must be %s", o.Name, wordRule)
	case len(o.Join) == 0:
		return o, errors.New("a node needs the address of the fleet's etcd, which the gate prints when it starts")
	case o.Capacity < 0:
		return o, errors.New("a node's capacity cannot be negative")
	case o.Lease < 2*time.Second || o.Lease > 10*time.Minute:
		return o, fmt.Errorf("a lease of %v is not between 2s and 10m", o.Lease)
	case o.Keep < o.Lease:
		return o, fmt.Errorf("a node must be kept for at least its lease of %v, not %v", o.Lease, o.Keep)
	}
	err := errors.Join(checkListen(o.Listen, o.Advertise), checkAddresses(o.Join...))
	if o.Gate != "" {
		err = errors.Join(err, checkAddresses(o.Gate))
	}
	return o, err
}

// Node is this machine as a part of a fleet.
type Node struct {
	node    *node.Node
	address string
	close   func() error
}

// Join starts a node, and keeps trying to reach etcd until ctx ends. ctx bounds
// only the start.
//
// config says how the node runs drivers and desktops. Approvals, grants, the
// journal and agents are the gate's, so Approver, Store, Agents and Fleet are not
// used. Of Policy only Deny counts, beside the gate's own.
func Join(ctx context.Context, config deskhand.Config, opts NodeOptions) (*Node, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, invalid(err)
	}
	id, err := certs.Load(opts.Certs, certs.Node)
	if err != nil {
		return nil, invalid(err)
	}
	logs := new(logqueue.Queue) // A handler that blocks must not cost the node its lease.
	log := logs.Wrap(cmp.Or(config.Logger, slog.New(slog.DiscardHandler)))
	config.Approver, config.Agents, config.Fleet, config.Policy = nil, nil, nil, approval.Policy{Deny: config.Policy.Deny}

	endpoint, err := link.Listen(link.Options{Listen: opts.Listen, Advertise: opts.Advertise, AnswerAt: opts.Gate, TLS: id.TLS(certs.Gate), Log: log})
	if err != nil {
		return nil, err
	}
	client, err := etcd.Connect(opts.Join, id.TLS(certs.Etcd))
	if err != nil {
		endpoint.Close()
		return nil, err
	}
	running, err := node.Start(ctx, node.Options{
		Engine: config, Endpoint: endpoint, Intents: records.Intents{Client: client.Client, Secret: id.Secret}, Log: log,
		Record: records.Node{
			Name: opts.Name, Address: endpoint.Address(), Labels: maps.Clone(opts.Labels), Capacity: opts.Capacity, Lease: opts.Lease, Keep: opts.Keep, Wire: link.Version,
		},
	})
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	return &Node{running, endpoint.ListenAddress(), sync.OnceValue(func() error {
		defer logs.Flush()
		defer client.Close()
		return running.Close()
	})}, nil
}

// ID is the node's name and a suffix. A node that was given up joins again under a new one.
func (n *Node) ID() string { return n.node.ID() }

// Address is where the node listens.
func (n *Node) Address() string { return n.address }

// Close ends the node's desktops, and leaves the fleet. To lose none, drain the
// node first. It may be called more than once.
func (n *Node) Close() error { return n.close() }
