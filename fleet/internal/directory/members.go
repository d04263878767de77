package directory

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

const pollTime = 200 * time.Millisecond

// member is a node as the gate knows it.
type member struct {
	id      string
	conn    atomic.Pointer[link.Conn] // nil if the node is incompatible
	greeted chan struct{}             // closed once it has answered, or never will
	hangUp  context.CancelFunc

	// These are under Directory.mu.
	record records.Member
	// silence is how long it has not been heard, if that is long enough to count.
	silence time.Duration
	// vacated says that nothing, or another process, listens at its address now.
	vacated bool
	// dead says that its sessions are reported as lost. It may yet come back with them.
	dead     bool
	sessions map[string]string // the ids of those that it holds, or is opening or closing, by scope
}

// state is called with Directory.mu held. shortage is Directory's.
func (m *member) state(shortage string) (_ messages.NodeState, reason string) {
	switch r := &m.record; {
	case r.Unreadable != nil:
		return messages.NodeIncompatible, r.Unreadable.Error()
	case r.Wire != link.Version:
		return messages.NodeIncompatible, fmt.Sprintf("it speaks version %d of the fleet's protocol, and the gate speaks %d; run one release on all machines", r.Wire, link.Version)
	case !m.conn.Load().IsUp():
		return messages.NodeUnreachable, "it does not answer at " + r.Address + ", or its answers do not reach the gate"
	case shortage != "":
		return messages.NodeUnreachable, "it takes no input, because " + shortage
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

// overdue returns the nodes to give up: those that have lost their lease, and have
// been silent for as long as they are kept. One with no session is not waited for.
func (d *Directory) overdue(found map[string]records.Member) (ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, m := range d.members {
		if record, listed := found[id]; listed && !record.Alive && m.silence > 0 && (len(m.sessions) == 0 || m.silence >= m.record.Keep) {
			ids = append(ids, id)
		}
	}
	return ids
}

// poll reads the members, and gives up those that are overdue. So trouble with
// etcd alone costs no desktop.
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
	overdue := d.overdue(found)
	for _, id := range overdue {
		if err := d.records.GiveUp(ctx, id); err != nil {
			return err
		}
	}
	if len(overdue) > 0 {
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
			d.setDead(m, m.vacated && !record.Alive)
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
	if state, reason := m.state(""); state == messages.NodeIncompatible {
		d.log.Error("a node cannot be used", "node", m.id, "reason", reason)
		m.silence = math.MaxInt64
		close(m.greeted)
		return
	}
	d.running.Go(func() { d.keepInTouch(ctx, m, record.Node) })
}

func (d *Directory) lose(m *member) {
	delete(d.members, m.id)
	m.hangUp()
	m.conn.Load().Close()
	d.setDead(m, true)
}

func (d *Directory) setDead(m *member, dead bool) {
	switch {
	case dead == m.dead:
	case !dead:
		d.log.Info("a node that seemed dead is back", "node", m.id, "sessions", len(m.sessions))
	case len(m.sessions) == 0:
		d.log.Info("a node has gone", "node", m.id)
	default:
		d.log.Warn("a node is lost, with its desktops", "node", m.id, "sessions", len(m.sessions))
		for _, id := range m.sessions {
			d.host.Publish(messages.Event{Kind: messages.EventState, Session: id, State: messages.StateFailed, Reason: wire.Lost(m.id).Error()})
		}
	}
	m.dead = dead
}

// hasNode reports whether a node may yet say what became of its inputs.
func (d *Directory) hasNode(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.members[id] != nil && !d.members[id].dead
}

// Nodes implements port.Directory.
func (d *Directory) Nodes() []messages.NodeInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	infos := make([]messages.NodeInfo, 0, len(d.members))
	for _, m := range d.members {
		if m.dead {
			continue
		}
		r := &m.record
		info := messages.NodeInfo{ID: r.ID, Name: r.Name, Address: r.Address, Labels: maps.Clone(r.Labels), Capacity: r.Capacity}
		info.State, info.Reason = m.state(d.shortage)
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
