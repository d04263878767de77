package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A fault is one row of the table. In its hosts, anyNode stands for the node that is drawn,
// and Gate for the one that serves.
type fault struct {
	name  string
	begin func(*strike, []Host) error
	hosts []Host
}

const anyNode Host = "node"

var faults = []fault{
	{"kill_node", (*strike).kill, []Host{anyNode}},
	{"kill_gate", (*strike).kill, []Host{Gate}},
	{"kill_etcd", (*strike).kill, []Host{Etcd}},
	{"freeze_node", (*strike).freeze, []Host{anyNode}},
	{"freeze_gate", (*strike).freeze, []Host{Gate}},
	{"freeze_etcd", (*strike).freeze, []Host{Etcd}},

	{"replace_killed_gate", outlastGate((*strike).kill), []Host{Gate}},
	{"replace_frozen_gate", outlastGate((*strike).freeze), []Host{Gate}},
	{"replace_cut_gate", outlastGate((*strike).cut), []Host{Gate, Etcd}},

	{"fill_store", order(FillStore), []Host{Gate}},
	{"fill_etcd", order(fillEtcd), []Host{Etcd}},
	{"cut_etcd_member", order(cutMember), []Host{Etcd}},

	{"isolate_gate", (*strike).isolateGate, []Host{Gate}},
	{"isolate_node", (*strike).cut, []Host{anyNode, Gate, Etcd}},
	{"cut_gate_and_node", (*strike).cut, []Host{Gate, anyNode}},
	{"cut_node_and_etcd", (*strike).cut, []Host{anyNode, Etcd}},
	{"cut_gate_and_etcd", (*strike).cut, []Host{Gate, Etcd}},
	{"cut_gate_to_node", (*strike).cutOneWay, []Host{Gate, anyNode}},
	{"cut_node_to_gate", (*strike).cutOneWay, []Host{anyNode, Gate}},
	{"cut_node_to_etcd", (*strike).cutOneWay, []Host{anyNode, Etcd}},
	{"cut_etcd_to_node", (*strike).cutOneWay, []Host{Etcd, anyNode}},

	{"reset_gate_to_node", (*strike).reset, []Host{Gate, anyNode}},
	{"reset_node_to_gate", (*strike).reset, []Host{anyNode, Gate}},
	{"reset_node_to_etcd", (*strike).reset, []Host{anyNode, Etcd}},

	{"delay_gate_to_node", (*strike).delay, []Host{Gate, anyNode}},
	{"delay_node_to_gate", (*strike).delay, []Host{anyNode, Gate}},
	{"delay_node_to_etcd", (*strike).delay, []Host{anyNode, Etcd}},
	{"delay_gate_to_etcd", (*strike).delay, []Host{Gate, Etcd}},
	{"delay_past_reset", (*strike).delayPastReset, []Host{Gate, anyNode}},
}

// Faults names the faults that a cluster with these options can suffer.
func Faults(embeddedEtcd, namespaces bool) (names []string) {
	for _, f := range faults {
		needsOwnEtcd := slices.Contains(f.hosts, Etcd) && !slices.Contains(f.hosts, anyNode) || strings.HasPrefix(f.name, "replace_")
		needsRelays := strings.HasPrefix(f.name, "delay_") // nftables delays nothing.
		if (!needsOwnEtcd || !embeddedEtcd) && (!needsRelays || !namespaces) {
			names = append(names, f.name)
		}
	}
	return names
}

// errBusy means that a process is already dead or frozen.
var errBusy = errors.New("another fault has the process")

// Disturb deals out the faults until ctx ends, each once before any comes
// again, and returns with all of them healed. Between two it waits calm on
// average, but one in four begins while the last is still under way.
func (c *Cluster) Disturb(ctx context.Context, random *rand.Rand, calm time.Duration, struck func(name string)) error {
	deck := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !slices.Contains(c.Faults, f.name) })
	underWay, ctx := errgroup.WithContext(ctx)
	for n := 0; ctx.Err() == nil; n++ {
		if n%len(deck) == 0 {
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		f, node := deck[n%len(deck)], Nodes[random.IntN(len(Nodes))]
		// It goes unnoticed, or ends about when a connection does, or the lease does, or well after.
		length := time.Duration([]float64{0.3, 0.85, 1.2, 2}[random.IntN(4)] * float64(c.Lease))
		underWay.Go(func() error { return (&strike{Cluster: c, ctx: ctx, length: length}).run(f, node, struck) })
		pause := length + time.Duration(2*random.Float64()*float64(calm))
		if random.IntN(4) == 0 {
			pause = time.Duration(random.Float64() * float64(length))
		}
		sleep(ctx, pause)
	}
	return underWay.Wait()
}

// A strike is one fault, from its beginning until it has healed.
type strike struct {
	*Cluster
	ctx    context.Context
	length time.Duration
	heals  []func() error
}

func (s *strike) run(f fault, node Host, struck func(string)) error {
	hosts := slices.Clone(f.hosts)
	if at := slices.Index(hosts, anyNode); at >= 0 {
		hosts[at] = node
	}
	if at := slices.Index(hosts, Gate); at >= 0 {
		hosts[at] = s.Serving()
	}
	began := time.Now()
	err := f.begin(s, hosts)
	if errors.Is(err, errBusy) {
		return nil
	}
	if err == nil {
		struck(f.name)
		sleep(s.ctx, s.length-time.Since(began))
	}
	if err := errors.Join(err, healAll(s.heals...)()); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (s *strike) keep(heal func() error, err error) error {
	if err == nil {
		s.heals = append(s.heals, heal)
	}
	return err
}

func (s *strike) kill(hosts []Host) error   { return s.signal(hosts[0], (*process).kill) }
func (s *strike) freeze(hosts []Host) error { return s.signal(hosts[0], (*process).freeze) }

func (s *strike) signal(host Host, begin func(*process) func() error) error {
	p := s.processes[host]
	if !p.busy.TryLock() {
		return errBusy
	}
	s.heals = append(s.heals, begin(p), infallible(p.busy.Unlock))
	return nil
}

// gateLease is the fleet's own, after which a standby takes over.
const gateLease = 5 * time.Second

// outlastGate makes a fault so long that the other gate takes over.
func outlastGate(begin func(*strike, []Host) error) func(*strike, []Host) error {
	return func(s *strike, hosts []Host) error {
		s.length += gateLease + time.Second
		return begin(s, hosts)
	}
}

// The lines that a process may read on its stdin. Heal ends the fault that another began.
const (
	FillStore = "fill-store"
	fillEtcd  = "fill-etcd"
	cutMember = "cut-member"
	Heal      = "heal"
)

func order(line string) func(*strike, []Host) error {
	return func(s *strike, hosts []Host) error {
		s.length += s.Lease // It takes a while to bite.
		return s.signal(hosts[0], func(p *process) func() error { return p.order(line) })
	}
}

// isolateGate cuts the gate's machine off from every node, and so an embedded etcd too.
func (s *strike) isolateGate(hosts []Host) error {
	err := s.cut(append(hosts, Nodes...))
	if s.EmbeddedEtcd {
		err = errors.Join(err, s.cut(append([]Host{Etcd}, Nodes...)))
	}
	return err
}

// cut parts the first host from the others.
func (s *strike) cut(hosts []Host) (err error) {
	for _, other := range hosts[1:] {
		err = errors.Join(err, s.keep(s.network.cut(hosts[0], other)), s.keep(s.network.cut(other, hosts[0])))
	}
	return err
}

func (s *strike) cutOneWay(hosts []Host) error { return s.keep(s.network.cut(hosts[0], hosts[1])) }
func (s *strike) reset(hosts []Host) error     { return s.keep(s.network.reset(hosts[0], hosts[1])) }

func (s *strike) delay(hosts []Host) error {
	s.heals = append(s.heals, s.network.(*relays).delay(hosts[0], hosts[1], s.length/4))
	return nil
}

// delayPastReset has commands arrive after the gate has given them up, at a node
// that does not know of it yet. Only the fence can stop those.
func (s *strike) delayPastReset(hosts []Host) error {
	heal := s.network.(*relays).delay(hosts[0], hosts[1], s.Lease*2/5)
	sleep(s.ctx, s.Lease/5)
	s.heals = append(s.heals, heal)
	return s.reset(hosts)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
