package sqlstore

import (
	"context"

	"github.com/deskhand-engine/deskhand/messages"
)

// Grants returns the stored grants, oldest first, as of every process's latest
// change.
func (s *Store) Grants(ctx context.Context) (grants []messages.Grant, err error) {
	err = s.read(ctx, func(ctx context.Context, q Querier) (err error) {
		grants, err = all(ctx, q, scanGrant, "SELECT owner, key, app, session, created FROM grants ORDER BY id")
		return err
	})
	return grants, err
}

func scanGrant(from scanner) (grant messages.Grant, err error) {
	var created int64
	err = from.Scan(&grant.Owner, &grant.Key, &grant.App, &grant.Session, &created)
	grant.Created = fromNanos(created)
	return grant, err
}

// Grant stores a grant. There is one entry for each owner, key and app.
func (s *Store) Grant(ctx context.Context, grant messages.Grant) error {
	_, err := s.exec(ctx, Durably, "INSERT INTO grants (owner, key, app, session, created) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		grant.Owner, grant.Key, grant.App, grant.Session, toNanos(grant.Created))
	return err
}

// Revoke removes the grant for exactly this owner, key and app, and reports
// whether there was one.
func (s *Store) Revoke(ctx context.Context, owner, key, app string) (bool, error) {
	removed, err := s.exec(ctx, Durably, "DELETE FROM grants WHERE owner = ? AND key = ? AND app = ?", owner, key, app)
	return err == nil && removed > 0, err
}
