package work

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/internal/etcdserver"
	"github.com/deskhand-engine/deskhand/internal/pgserver"
)

const (
	largeFleetNodes = 3
	// turns is how often unkeyed and keyed inputs each have the fleet, and readings how often sizes are taken.
	turns, readings = 7, 30
)

// LargeSample is what a LargeFleet found.
type LargeSample struct {
	// Unkeyed and Keyed took turns, and Run followed.
	Unkeyed, Keyed []Spell
	Run            Spell
	// EtcdBytes is the size of its database, and GateBytes the gate's live heap and stacks, throughout Run.
	EtcdBytes, GateBytes []int64
	StoreBytes           int64
	// Takeover is from the gate's death until an input has landed through the standby.
	Takeover time.Duration
}

// Spell is a time of clicking.
type Spell struct {
	Inputs, Errors int
	// CPU is the gate's, which the callers share.
	Wall, CPU time.Duration
}

// Rate is the inputs a second.
func (s Spell) Rate() float64 { return float64(s.Inputs) / s.Wall.Seconds() }

// CPUEach is the nanoseconds for one input.
func (s Spell) CPUEach() float64 { return float64(s.CPU) / float64(s.Inputs) }

// Total adds spells up.
func Total(spells []Spell) (sum Spell) {
	for _, s := range spells {
		sum = Spell{sum.Inputs + s.Inputs, sum.Errors + s.Errors, sum.Wall + s.Wall, sum.CPU + s.CPU}
	}
	return sum
}

// Duration is about how long a Job takes that is meant to be long, and otherwise 0.
func (j Job) Duration() time.Duration {
	if j.Kind != LargeFleet {
		return 0
	}
	return time.Duration(j.Count)*time.Second + 2*turns*j.turnTime()
}

// turnTime is 5 s for 10,000 sessions.
func (j Job) turnTime() time.Duration { return time.Duration(j.Sessions) * time.Second / 2000 }

// largeFleet has etcd in this process, and PostgreSQL, two gates and the nodes each in their own.
func (j Job) largeFleet(ctx context.Context) (s Sample, err error) {
	spec := hostSpec{Certs: filepath.Join(j.Scratch, "certs"), StoreDir: j.Scratch, Sessions: j.Sessions}
	if err := fleet.WriteCerts(spec.Certs); err != nil {
		return s, err
	}
	etcd, err := etcdserver.Start(ctx, etcdserver.Options{Certs: spec.Certs, Dir: j.Scratch, Listen: []string{"127.0.0.1:0"}})
	if err != nil {
		return s, err
	}
	defer etcd.Close()
	if spec.Etcd = etcd.Addresses(); j.Client == FleetPostgres {
		postgres, err := pgserver.Start(ctx)
		if err != nil {
			return s, err
		}
		defer postgres.Close()
		spec.Postgres = postgres.URL
	}
	var hosts []*host
	defer func() {
		for _, h := range hosts {
			h.stop()
		}
	}()
	start := func(node bool) *host {
		spec.Node = node
		h, failure := startHost(ctx, spec)
		if err = errors.Join(err, failure); failure == nil {
			hosts = append(hosts, h)
		}
		return h
	}
	gate := start(false)
	for range largeFleetNodes {
		start(true)
	}
	if err == nil {
		_, err = gate.ask(order{Open: true})
	}
	standby := start(false)
	if err == nil {
		s.Large, err = j.drive(gate, standby, etcd)
	}
	return s, err
}

func (j Job) drive(gate, standby *host, etcd *etcdserver.Cluster) (*LargeSample, error) {
	s := new(LargeSample)
	for turn := range 2 * turns {
		keyed := turn%4 == 1 || turn%4 == 2 // Each goes first in every other pair.
		got, err := gate.ask(order{Click: j.turnTime(), Keyed: keyed})
		switch {
		case err != nil:
			return nil, err
		case keyed:
			s.Keyed = append(s.Keyed, got.Spell)
		default:
			s.Unkeyed = append(s.Unkeyed, got.Spell)
		}
	}
	var last answer
	for range readings {
		var err error
		if last, err = gate.ask(order{Click: time.Duration(j.Count) * time.Second / readings, Keyed: true}); err != nil {
			return nil, err
		}
		s.Run, s.StoreBytes = Total([]Spell{s.Run, last.Spell}), last.StoreBytes
		s.EtcdBytes, s.GateBytes = append(s.EtcdBytes, etcd.Size()), append(s.GateBytes, last.Held)
	}
	killed := time.Now()
	if err := gate.process.Process.Kill(); err != nil {
		return nil, err
	}
	_, err := standby.ask(order{Repeat: last.Keys})
	s.Takeover = time.Since(killed)
	return s, err
}

// host is the process of a gate or a node.
type host struct {
	process *exec.Cmd
	orders  io.WriteCloser
	answers *json.Decoder
}

func startHost(ctx context.Context, spec hostSpec) (*host, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	h := &host{process: exec.CommandContext(ctx, self, HostVerb, string(encoded))}
	h.process.Stderr = os.Stderr
	if h.orders, err = h.process.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := h.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	h.answers = json.NewDecoder(stdout)
	return h, h.process.Start()
}

func (h *host) ask(o order) (a answer, err error) {
	if err = json.NewEncoder(h.orders).Encode(o); err == nil {
		err = h.answers.Decode(&a)
	}
	if err != nil {
		return a, fmt.Errorf("a gate did not answer: %w", err)
	}
	return a, nil
}

// stop kills the process, which has no children and no files but in the job's folder.
func (h *host) stop() {
	_ = h.process.Process.Kill() // One has been killed already.
	_ = h.process.Wait()
}
