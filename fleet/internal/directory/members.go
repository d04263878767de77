package directory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	pollTime = 200 * time.Millisecond
	// tidyBeats is how often a node is searched for sessions that the gate has closed.
	tidyBeats = 20
)

// member is a node as the gate knows it.
type member struct {
	id      string
	conn    atomic.Pointer[link.Conn] // nil if the node is incompatible
	silent  atomic.Bool
	greeted chan struct{} // closed once it has answered, or never will
	hangUp  context.CancelFunc

	// These are under Directory.mu.
	record   records.Member
	sessions map[string]string // the ids of those that it holds, or is opening or closing, by scope
}

// state is called with Directory.mu held.
func (m *member) state() (_ messages.NodeState, reason string) {
	switch r := &m.record; {
	case r.Unreadable != nil:
		return messages.NodeIncompatible, r.Unreadable.Error()
	case r.Wire != link.Version:
		return messages.NodeIncompatible, fmt.Sprintf("it speaks version %d of the fleet's protocol, and the gate speaks %d; run one release on all machines", r.Wire, link.Version)
	case !m.conn.Load().IsUp():
		return messages.NodeUnreachable, "it does not answer at " + r.Address + ", or its answers do not reach the gate"
	case !r.Alive:
		return messages.NodeUnreachable, "it does not reach etcd, so it takes no input"
	case r.Draining:
		return messages.NodeDraining, ""
	}
	return messages.NodeReady, ""
}

func (d *Directory) allMembers() []*member {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.members))
}

// poll reads the members, and gives up each that has lost its lease and has also
// fallen silent. So trouble with etcd alone costs no desktop.
func (d *Directory) poll(ctx context.Context) error {
	select {
	case d.polling <- struct{}{}:
		defer func() { <-d.polling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	found, err := d.records.Members(ctx)
	if err != nil {
		return err
	}
	dead := slices.DeleteFunc(d.allMembers(), func(m *member) bool { return found[m.id].Alive || !m.silent.Load() })
	for _, m := range dead {
		if err := d.records.GiveUp(ctx, m.id); err != nil {
			return err
		}
	}
	if len(dead) > 0 {
		if found, err = d.records.Members(ctx); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.update(found)
	return nil
}

// update is called with the lock held.
func (d *Directory) update(found map[string]records.Member) {
	for id, m := range d.members {
		if _, ok := found[id]; !ok {
			d.lose(m)
		}
	}
	for id, record := range found {
		if m := d.members[id]; m != nil {
			m.record = record
		} else {
			d.admit(record)
		}
	}
}

func (d *Directory) admit(record records.Member) {
	ctx, hangUp := context.WithCancel(d.open)
	m := &member{id: record.ID, record: record, greeted: make(chan struct{}), hangUp: hangUp, sessions: map[string]string{}}
	for _, s := range d.sessions {
		if s.placement != nil && s.placement.node == m.id {
			m.sessions[s.placement.scope] = s.id
		}
	}
	d.members[m.id] = m
	if state, reason := m.state(); state == messages.NodeIncompatible {
		d.log.Error("a node cannot be used", "node", m.id, "reason", reason)
		m.silent.Store(true)
		close(m.greeted)
		return
	}
	d.running.Go(func() { d.keepInTouch(ctx, m, record.Node) })
}

func (d *Directory) lose(m *member) {
	delete(d.members, m.id)
	m.hangUp()
	m.conn.Load().Close()
	if len(m.sessions) == 0 {
		d.log.Info("a node has gone", "node", m.id)
		return
	}
	d.log.Warn("a node is lost, with its desktops", "node", m.id, "sessions", len(m.sessions))
	for _, id := range m.sessions {
		d.host.Publish(messages.Event{Kind: messages.EventState, Session: id, State: messages.StateFailed, Reason: wire.Lost(m.id).Error()})
	}
}

// keepInTouch replaces each connection that ends, and counts the node's silence
// across them. It leaves the last one open, for the calls that a close cuts short.
func (d *Directory) keepInTouch(ctx context.Context, m *member, node records.Node) {
	beats := time.NewTicker(link.Beat(node.Lease))
	defer beats.Stop()
	greet := sync.OnceFunc(func() { close(m.greeted) })
	for silent := 0; ctx.Err() == nil; {
		conn := d.endpoint.Dial(m.id, node.Address, link.Epoch(d.lastEpoch.Add(1)), node.Lease, handler{d})
		m.conn.Store(conn)
		// One that never came up is replaced only at a beat, or a refusal would make this spin.
		up, ended := conn.Up(), (<-chan struct{})(nil)
		for heard, open := uint64(0), true; open; {
			select {
			case <-up:
				up, ended = nil, conn.Done()
				greet()
				d.log.Info("a node is in touch", "node", m.id, "address", node.Address)
				d.running.Go(func() { d.keepTidy(ctx, m, conn, tidyBeats*link.Beat(node.Lease)) })
			case <-ended:
				d.log.Warn("a node is out of touch", "node", m.id, "address", node.Address)
				open = false
			case <-beats.C:
				if silent++; conn.Heard() != heard {
					heard, silent = conn.Heard(), 0
				}
				m.silent.Store(silent >= link.SilentBeats)
				open = ended != nil || !conn.HasEnded()
			case <-ctx.Done():
				return
			}
		}
	}
}

// keepTidy ends the sessions that were closed, or never fully opened, while their node was out of reach.
func (d *Directory) keepTidy(ctx context.Context, m *member, conn *link.Conn, interval time.Duration) {
	for {
		answer, _ := wire.Call(ctx, conn, wire.KindList, struct{}{}) // After a failure it lists none.
		d.mu.Lock()
		strays := slices.DeleteFunc(answer.Held, func(held wire.Held) bool { return m.sessions[held.Scope] != "" })
		d.mu.Unlock()
		var closing errgroup.Group
		closing.SetLimit(maxAtOnce)
		for _, stray := range strays {
			closing.Go(func() error {
				_, err := wire.Call(ctx, conn, wire.KindCommand, wire.Command{Session: stray, Command: port.Command{Op: port.Close}})
				return err
			})
		}
		_ = closing.Wait() // The next round tries again.
		select {
		case <-time.After(interval):
		case <-conn.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// Nodes implements port.Directory.
func (d *Directory) Nodes() []messages.NodeInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	infos := make([]messages.NodeInfo, 0, len(d.members))
	for _, m := range d.members {
		r := &m.record
		info := messages.NodeInfo{ID: r.ID, Name: r.Name, Address: r.Address, Labels: maps.Clone(r.Labels), Capacity: r.Capacity}
		info.State, info.Reason = m.state()
		info.Sessions = append([]string{}, slices.Sorted(maps.Values(m.sessions))...)
		infos = append(infos, info)
	}
	slices.SortFunc(infos, func(a, b messages.NodeInfo) int { return strings.Compare(a.ID, b.ID) })
	return infos
}

// Drain implements port.Directory.
func (d *Directory) Drain(ctx context.Context, node string, drain bool) error {
	if !d.enter() {
		return context.Cause(d.open)
	}
	defer d.running.Done()
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	named := slices.DeleteFunc(d.Nodes(), func(n messages.NodeInfo) bool { return n.ID != node && n.Name != node })
	if len(named) == 0 {
		return fmt.Errorf("node %q: %w", node, port.ErrNotFound)
	}
	for _, n := range named {
		if err := d.records.Drain(ctx, n.ID, drain); err != nil {
			return fmt.Errorf("mark node %s in etcd: %w", n.ID, err)
		}
	}
	return d.poll(ctx)
}
