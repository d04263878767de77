package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/internal/faultlink"
	"github.com/deskhand-engine/deskhand/messages"
)

// NodeVerb makes this program a fleet's node, with the arguments of PlayNode.
const NodeVerb = "node"

// Lease is a node's by default.
const Lease = 5 * time.Second

// slowLinkRate is 100 Mbit/s, at which captures fill their connection and leave the cores free.
const slowLinkRate = 100e6 / 8

// smallFleet is a gate with its embedded etcd in this process, and one node in another.
type smallFleet struct {
	gate  *fleet.Gate
	node  *exec.Cmd
	leave io.Closer
	relay *faultlink.Relay // nil unless the link is slow
}

func (j Job) startFleet(ctx context.Context) (f *smallFleet, err error) {
	certs := filepath.Join(j.Scratch, "certs")
	if err := fleet.WriteCerts(certs); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f = &smallFleet{}
	f.gate, err = fleet.OpenGate(ctx, fleet.GateOptions{Certs: certs, Listen: "127.0.0.1:0", EtcdDir: filepath.Join(j.Scratch, "etcd")})
	if err != nil {
		return nil, err
	}
	answerAt := f.gate.Address()
	if j.Client == FleetSlowLink {
		if f.relay, err = faultlink.Listen(answerAt, &faultlink.Path{Rate: slowLinkRate}, new(faultlink.Path)); err != nil {
			return nil, errors.Join(err, f.gate.Close())
		}
		answerAt = f.relay.Address()
	}
	f.node = exec.Command(self, slices.Concat([]string{NodeVerb, certs, f.gate.JoinAddresses()[0], answerAt}, j.Driver)...)
	f.node.Stderr = os.Stderr
	if f.leave, err = f.node.StdinPipe(); err == nil {
		err = f.node.Start()
	}
	if err != nil {
		return nil, errors.Join(err, f.gate.Close())
	}
	return f, nil
}

func (f *smallFleet) close() {
	_ = f.leave.Close()
	_ = f.node.Wait() // One job kills it.
	_ = f.gate.Close()
	if f.relay != nil {
		f.relay.Close()
	}
}

// PlayNode holds sessions until stdin ends. args are the folder of the
// certificates, the addresses of etcd and of the gate, and the driver's command line.
func PlayNode(ctx context.Context, args []string) error {
	config := deskhand.Config{Driver: driverio.Config{Command: args[3:]}}
	node, err := fleet.Join(ctx, config, fleet.NodeOptions{Certs: args[0], Join: args[1:2], Gate: args[2], Capacity: 1000, Lease: Lease})
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, node.Close())
}

func (e *engine) hasReadyNode() bool {
	return slices.ContainsFunc(e.Nodes(), func(n messages.NodeInfo) bool { return n.State == messages.NodeReady })
}

func await(ctx context.Context, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; !holds(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
	}
	return nil
}

// besideCaptures times one session's clicks while all the others capture without a pause.
func (j Job) besideCaptures(ctx context.Context) (s Sample, err error) {
	e, err := j.newEngine(ctx)
	if err != nil {
		return s, err
	}
	defer e.close()
	sessions, err := e.openCaptured(ctx, j.Sessions)
	if err != nil {
		return s, err
	}
	clicking, stop := context.WithCancel(ctx)
	defer stop()
	var others errgroup.Group
	captures := make([][]time.Duration, len(sessions)-1)
	for i, other := range sessions[1:] {
		others.Go(func() error {
			for more := true; more; more = clicking.Err() == nil {
				began := time.Now()
				if err := other.capture(ctx); err != nil {
					return err
				}
				captures[i] = append(captures[i], time.Since(began))
			}
			return nil
		})
	}
	s, err = j.repeat(func() error { return sessions[0].click(ctx) })
	stop()
	err = errors.Join(err, others.Wait())
	s.Beside = slices.Concat(captures...)
	return s, err
}

// deadNode kills a node. Times has when the gate gave it up, and Beside when
// the gate stopped sending to it.
func (j Job) deadNode(ctx context.Context) (s Sample, err error) {
	e, err := j.newEngine(ctx)
	if err != nil {
		return s, err
	}
	defer e.close()
	sessions, err := e.openCaptured(ctx, 1)
	if err != nil {
		return s, err
	}
	time.Sleep(rand.N(Lease / 2)) // A node may die at any point between two renewals.
	killed := time.Now()
	if err := e.fleet.node.Process.Kill(); err != nil {
		return s, err
	}
	err = await(ctx, "the gate to miss its node", func() bool { return !e.hasReadyNode() })
	s.Beside = append(s.Beside, time.Since(killed))
	err = errors.Join(err, await(ctx, "node_lost", func() bool { return errors.Is(sessions[0].click(ctx), messages.CodeNodeLost) }))
	s.Times = append(s.Times, time.Since(killed))
	return s, err
}
