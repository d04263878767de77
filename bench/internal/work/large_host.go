package work

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/bench/internal/canned"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/postgresstore"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// HostVerb makes this program a gate or a node of a large fleet, with the argument of PlayHost.
const HostVerb = "host"

// callers is how many inputs are under way at once. They go round all the sessions.
const callers = 96

type hostSpec struct {
	Node                      bool
	Certs, StoreDir, Postgres string
	Etcd                      []string
	Sessions                  int
}

// order is one thing for a gate to do.
type order struct {
	// Open opens the sessions.
	Open bool
	// Click has the callers click for so long.
	Click time.Duration
	Keyed bool
	// Repeat is for the standby, and has the last gate's answer.Keys.
	Repeat int64
}

type answer struct {
	Spell
	// Keys is how many the gate has used.
	Keys, Held, StoreBytes int64
}

// PlayHost runs until stdin ends.
func PlayHost(ctx context.Context, encodedSpec string) error {
	var spec hostSpec
	if err := json.Unmarshal([]byte(encodedSpec), &spec); err != nil {
		return err
	}
	config := deskhand.Config{Policy: clicksOnly, Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	if spec.Node {
		return spec.playNode(ctx, config)
	}
	return spec.playGate(ctx, config)
}

func (spec hostSpec) playNode(ctx context.Context, config deskhand.Config) error {
	capture, err := canned.SmallCapture()
	if err != nil {
		return err
	}
	config.Driver = driverio.Config{InProcess: func(_ context.Context, args, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
		return canned.Run(args, capture, stdin, stdout)
	}}
	node, err := fleet.Join(ctx, config, fleet.NodeOptions{Certs: spec.Certs, Join: spec.Etcd, Capacity: spec.Sessions/largeFleetNodes + 1, Lease: Lease})
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, node.Close())
}

type largeGate struct {
	sessions int64
	*deskhand.Engine
	store interface {
		deskhand.Store
		Usage(ctx context.Context) (used, limit int64, err error)
		Close() error
	}
	turn, keys atomic.Int64
}

func (spec hostSpec) playGate(ctx context.Context, config deskhand.Config) (err error) {
	g := &largeGate{sessions: int64(spec.Sessions)}
	if spec.Postgres != "" {
		g.store, err = postgresstore.Open(ctx, spec.Postgres, postgresstore.Options{KeyFile: filepath.Join(spec.StoreDir, "postgres.key")})
	} else {
		g.store, err = sqlitestore.Open(ctx, spec.StoreDir, sqlitestore.Options{})
	}
	if err != nil {
		return err
	}
	defer g.store.Close()
	gate, err := fleet.OpenGate(ctx, fleet.GateOptions{Certs: spec.Certs, Listen: "127.0.0.1:0", Etcd: spec.Etcd, Standby: true, Logger: config.Logger})
	if err != nil {
		return err
	}
	defer gate.Close()
	config.Fleet, config.Store = gate, g.store
	if g.Engine, err = deskhand.New(config); err != nil {
		return err
	}
	defer g.Close()
	for orders := json.NewDecoder(os.Stdin); err == nil; {
		var o order
		var a answer
		if orders.Decode(&o) != nil {
			return nil //nolint:nilerr // The job is over.
		}
		if a, err = g.obey(ctx, o); err == nil {
			err = json.NewEncoder(os.Stdout).Encode(a)
		}
	}
	return err
}

func (g *largeGate) obey(ctx context.Context, o order) (a answer, err error) {
	err = await(ctx, "the nodes", func() bool {
		return !o.Open && o.Repeat == 0 || len(slices.DeleteFunc(g.Nodes(), func(n messages.NodeInfo) bool { return n.State != messages.NodeReady })) == largeFleetNodes
	})
	switch {
	case err != nil:
		return a, err
	case o.Open:
		return a, g.open(ctx)
	case o.Repeat > 0:
		return a, g.carryOn(ctx, o.Repeat)
	}
	a.Spell = g.clickFor(ctx, o.Click, o.Keyed)
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	a.Keys, a.Held = g.keys.Load(), int64(sample[0].Value.Uint64()+sample[1].Value.Uint64())
	a.StoreBytes, _, err = g.store.Usage(ctx)
	return a, err
}

func (g *largeGate) sessionID(n int64) string {
	return fmt.Sprintf("desktop-%026d", n%g.sessions)
}

func (g *largeGate) open(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(callers / 4)
	for n := range g.sessions {
		group.Go(func() error {
			s, err := g.Session(g.sessionID(n))
			if err == nil {
				_, err = s.Do(ctx, captureOf(canned.PID, canned.WindowID))
			}
			return err
		})
	}
	return group.Wait()
}

// click makes the nth input. Its key is like the Python client's: the desktop's id, and 32 digits in no order.
func (g *largeGate) click(ctx context.Context, n int64, keyed bool) (messages.Result, error) {
	s, err := g.FindSession(g.sessionID(n))
	if err != nil {
		return messages.Result{}, err
	}
	action := deskhand.Action{Kind: messages.Click, Element: new(canned.Clicked)}
	if keyed {
		action.IdempotencyKey = fmt.Sprintf("%s/%.16x", s.ID(), sha256.Sum256(fmt.Append(nil, n)))
	}
	return s.Do(ctx, action)
}

func (g *largeGate) clickFor(ctx context.Context, length time.Duration, keyed bool) Spell {
	counter := &g.turn
	if keyed {
		counter = &g.keys
	}
	var failures atomic.Int64
	var group sync.WaitGroup
	began, cpu, first := time.Now(), cpuTime(), counter.Load()
	for range callers {
		group.Go(func() {
			for time.Since(began) < length {
				if res, err := g.click(ctx, counter.Add(1), keyed); (err != nil || res.Replayed) && failures.Add(1) == 1 {
					fmt.Fprintln(os.Stderr, res.Text(), err)
				}
			}
		})
	}
	group.Wait()
	return Spell{int(counter.Load() - first), int(failures.Load()), time.Since(began), cpuTime() - cpu}
}

// carryOn checks that a standby has every session, and the first and the last keys, and lands an input.
func (g *largeGate) carryOn(ctx context.Context, keys int64) error {
	for n := range g.sessions {
		if _, err := g.FindSession(g.sessionID(n)); err != nil {
			return err
		}
	}
	for _, n := range []int64{1, keys} {
		if res, _ := g.click(ctx, n, true); !res.Replayed || !res.OK {
			return fmt.Errorf("after the takeover, a repeat got: %s", res.Text())
		}
	}
	s, err := g.FindSession(g.sessionID(keys + 1))
	if err == nil {
		_, err = s.Do(ctx, captureOf(canned.PID, canned.WindowID))
	}
	if err == nil {
		_, err = g.click(ctx, keys+1, true)
	}
	return err
}
