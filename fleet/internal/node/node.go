// Package node runs an engine's sessions for a fleet's gate.
package node

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	retryDelay = 100 * time.Millisecond
	// leaveTimeout bounds the last words to etcd. Without them the lease runs out.
	leaveTimeout = 2 * time.Second
)

// Options are all that a Node is given. It closes none of it but Endpoint.
type Options struct {
	Engine   actors.Config
	Endpoint *link.Endpoint
	Intents  records.Intents
	// Record is published, with an ID of the node's making.
	Record records.Node
	Log    *slog.Logger
}

// Node is a running node.
type Node struct {
	opts    Options
	engine  *actors.Engine
	lease   *lease
	store   *fencedStore
	stop    context.CancelFunc
	running sync.WaitGroup

	// These change each time that it joins.
	service    atomic.Pointer[service]
	membership *records.Membership // keepLease has it until Close
}

// Start returns once the node has joined. It keeps trying until ctx ends.
func Start(ctx context.Context, opts Options) (_ *Node, err error) {
	n := &Node{opts: opts, lease: newLease(opts.Record.TTL())}
	n.store = newFencedStore(opts.Intents, n.lease, opts.Log)
	opts.Engine.Store = n.store
	if n.engine, err = actors.New(opts.Engine); err != nil {
		opts.Endpoint.Close()
		return nil, err
	}
	if err := n.join(ctx); err != nil {
		opts.Endpoint.Close()
		return nil, errors.Join(err, n.engine.Close())
	}
	ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	events := n.engine.Subscribe(ctx)
	n.running.Go(func() { n.forward(events) })
	n.running.Go(func() { n.keepLease(ctx) })
	n.running.Go(func() { n.store.keepSaving(ctx) })
	return n, nil
}

// ID is the node's present id.
func (n *Node) ID() string { return n.service.Load().id }

func (n *Node) join(ctx context.Context) error {
	record := n.opts.Record
	record.ID = record.Name + "-" + strings.ToLower(rand.Text()[:6])
	s := &service{id: record.ID, engine: n.engine, sessions: map[string]*session{}}
	n.service.Store(s)
	n.opts.Endpoint.Accept(record.ID, record.Lease, s)
	for warned := false; ; warned = true {
		attempt, cancel := context.WithTimeout(ctx, record.Lease)
		sent := time.Now()
		membership, err := records.Join(attempt, n.opts.Intents.Client, record)
		cancel()
		switch {
		case err == nil:
			n.membership = membership
			n.lease.renewed(sent)
			return nil
		case errors.Is(err, records.ErrNewer):
			return err
		case !sleep(ctx, retryDelay):
			return errors.Join(err, ctx.Err())
		case !warned:
			n.opts.Log.Warn("cannot join the fleet yet; still trying", "err", etcd.Explain(ctx, n.opts.Intents.Client, err))
		}
	}
}

// keepLease renews the lease eight times in its length. Being cut off ends no
// desktop. Only the word that the gate has given the node up does.
func (n *Node) keepLease(ctx context.Context) {
	length, log := n.lease.length, n.opts.Log
	for pause, cutOff := length/8, false; sleep(ctx, pause); {
		attempt, cancel := context.WithTimeout(ctx, length/2)
		sent := time.Now()
		err := n.membership.Renew(attempt)
		cancel()
		pause = length / 8
		switch held, _ := n.lease.check(); {
		case err == nil:
			n.lease.renewed(sent)
			if cutOff {
				log.Info("the node reaches etcd again")
			}
			cutOff = false
		case errors.Is(err, records.ErrLost):
			n.rejoin(ctx)
			cutOff = false
		default:
			if held == nil && !cutOff && ctx.Err() == nil {
				log.Warn(errCutOff.Error(), "err", err)
				cutOff = true
			}
			pause = retryDelay
		}
	}
}

func (n *Node) rejoin(ctx context.Context) {
	lost, log := n.service.Load(), n.opts.Log
	log.Warn("the gate has given this node up, so its desktops end", "node", lost.id, "sessions", len(lost.all()))
	n.opts.Endpoint.Accept("", 0, nil)
	lost.end()
	if err := n.join(ctx); err == nil {
		log.Info("joined the fleet again", "node", n.ID())
	} else if ctx.Err() == nil {
		log.Error("cannot join the fleet again", "err", err)
		sleep(ctx, time.Minute) // Only an upgrade, or the older gate's return, can mend it.
	}
}

// forward passes on what only a node can know. The gate itself announces calls and closes.
func (n *Node) forward(events <-chan messages.Event) {
	send := func(event messages.Event) bool {
		m, err := wire.Encode(wire.KindEvent, event)
		return err == nil && n.opts.Endpoint.Accepted().Notify(m)
	}
	missed := 0
	for event := range events {
		if event.Kind == messages.EventAction || event.State == messages.StateClosed {
			continue
		}
		if missed > 0 && send(messages.Event{Kind: messages.EventMissed, Missed: missed}) {
			missed = 0
		}
		if !send(event) {
			missed += max(1, event.Missed)
		}
	}
}

// Close ends the node's desktops, and leaves the fleet.
func (n *Node) Close() error {
	n.opts.Endpoint.Close()
	err := n.engine.Close()
	n.stop()
	n.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if unsaid := errors.Join(n.store.flush(ctx), n.membership.Leave(ctx)); unsaid != nil {
		n.opts.Log.Warn("could not tell etcd that the node has left; its lease will run out", "err", unsaid)
	}
	return err
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
