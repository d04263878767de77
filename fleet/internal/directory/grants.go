package directory

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/messages"
)

// SaveGrants implements port.Directory.
func (d *Directory) SaveGrants(ctx context.Context, id string) error {
	if !d.enter() {
		return context.Cause(d.open)
	}
	defer d.running.Done()
	d.mu.Lock()
	s := d.sessions[id]
	d.mu.Unlock()
	if s == nil {
		return nil
	}
	// An earlier save may have failed, or only seemed to.
	if err := s.saveGrants(ctx, true); err != nil && (s.open.Err() == nil || d.open.Err() != nil) { // A closed session has no grants.
		return wire.NotSent(messages.CodeStoreError, "the grant is revoked, but the next gate would restore it, so revoke it again: %v", err)
	}
	return nil
}

// saveGrants puts the session's grants in its record, for the next gate.
func (s *session) saveGrants(ctx context.Context, evenIfSame bool) error {
	d := s.directory
	return s.change(ctx, func() error {
		d.mu.Lock()
		p, options := s.placement, s.options
		d.mu.Unlock()
		if p == nil {
			return nil
		}
		grants, err := d.host.Grants(ctx, p.scope)
		if err != nil || slices.Equal(grants, s.grants) && !evenIfSame {
			return err
		}
		s.grants = grants
		return s.save(ctx, p, &options)
	})
}
