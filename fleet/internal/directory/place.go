package directory

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// placement is where a session is, for good.
type placement struct {
	node string
	// scope is unique to it, and owns its grants.
	scope string
}

// candidate is what placing needs to know of a node.
type candidate struct {
	id     string
	state  messages.NodeState
	labels map[string]string
	free   int
}

// choose picks the ready node with these labels that has the most free places.
func choose(nodes []candidate, labels map[string]string) (string, error) {
	var best candidate
	var matching, ready int
	for _, n := range nodes {
		if !hasLabels(n.labels, labels) {
			continue
		}
		matching++
		if n.state != messages.NodeReady {
			continue
		}
		ready++
		if n.free > best.free || n.free == best.free && n.id < best.id {
			best = n
		}
	}
	which := "node"
	if len(labels) > 0 {
		which += " with the labels " + showLabels(labels)
	}
	switch {
	case best.free > 0:
		return best.id, nil
	case ready > 0:
		return "", wire.NotSent(messages.CodeOverloaded, "every ready %s is full; close some sessions, or add a node", which)
	case matching > 0:
		return "", wire.NotSent(messages.CodeDriverUnavailable, "no %s is ready for a new session; see 'engine fleet nodes'", which)
	}
	return "", wire.NotSent(messages.CodeDriverUnavailable, "the fleet has no %s; add one with 'engine node --join'", which)
}

func hasLabels(has, wanted map[string]string) bool {
	for name, value := range wanted {
		if own, ok := has[name]; !ok || own != value {
			return false
		}
	}
	return true
}

func showLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return fmt.Sprintf("%.200q", strings.Join(pairs, ","))
}

// place opens s on a node and records that. After a failure s is as it was, and
// keepTidy ends whatever the node has opened.
func (s *session) place(ctx context.Context) error {
	d := s.directory
	d.mu.Lock()
	given := s.options
	d.mu.Unlock()
	options, err := d.host.Complete(given)
	if err != nil {
		return err
	}
	p, err := d.reserve(s.id, options.Labels)
	if err != nil {
		return err
	}
	reply := s.deliver(ctx, p, wire.Command{Open: true, Command: port.Command{Op: port.Configure, Options: &options}})
	if res := reply.Result; !res.OK {
		d.release(p)
		if res.Code == messages.CodeTransportOutcomeUnknown || res.Code == messages.CodeNodeLost {
			return unreachable(p.node)
		}
		if ctx.Err() != nil {
			return ended(ctx)
		}
		return &messages.Error{Outcome: messages.NotSent, Code: res.Code, Message: res.Message, Cause: res.Cause}
	}
	s.opened = time.Now()
	err = s.save(ctx, p, &options)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.stale = append(d.stale, p.scope)
		d.releaseLocked(p)
		return err
	}
	s.placement = p
	return nil
}

// save is called with s.changing held.
func (s *session) save(ctx context.Context, p *placement, options *port.Options) error {
	bounded, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	err := s.directory.records.SaveSession(bounded, records.Session{ID: s.id, Scope: p.scope, Node: p.node, Owner: options.Owner, Note: options.Note, Grants: s.grants, Opened: s.opened})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ended(ctx)
	}
	return wire.NotSent(messages.CodeStoreError, "the session could not be recorded in the fleet's etcd: %v", err)
}

// reserve takes a place on a node.
func (d *Directory) reserve(id string, labels map[string]string) (*placement, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shortage != "" {
		return nil, wire.NotSent(messages.CodeStoreError, "no session can be opened, because %s", d.shortage)
	}
	nodes := make([]candidate, 0, len(d.members))
	for _, m := range d.members {
		if state, _ := m.state(""); !m.dead {
			nodes = append(nodes, candidate{m.id, state, m.record.Labels, m.record.Capacity - len(m.sessions)})
		}
	}
	node, err := choose(nodes, labels)
	if err != nil {
		return nil, err
	}
	p := &placement{node, strings.ToLower(rand.Text()[:16])}
	d.members[node].sessions[p.scope] = id
	return p, nil
}

func (d *Directory) release(p *placement) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.releaseLocked(p)
}

func (d *Directory) releaseLocked(p *placement) {
	if m := d.members[p.node]; m != nil {
		delete(m.sessions, p.scope)
	}
}
