package sqlitestore

import (
	"context"

	"github.com/deskhand-engine/deskhand/messages"
)

// Grants returns the stored grants, oldest first, as of every process's latest
// change.
func (s *Store) Grants(ctx context.Context) ([]messages.Grant, error) {
	var grants []messages.Grant
	err := s.read(ctx, func() error {
		grants = nil
		rows, err := s.db.QueryContext(ctx, "SELECT owner, key, app, session, created FROM grants ORDER BY id")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var grant messages.Grant
			var created int64
			if err := rows.Scan(&grant.Owner, &grant.Key, &grant.App, &grant.Session, &created); err != nil {
				return err
			}
			grant.Created = fromNanos(created)
			grants = append(grants, grant)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, err
	}
	return grants, nil
}

// Grant stores a grant. There is one entry for each owner, key and app.
func (s *Store) Grant(ctx context.Context, grant messages.Grant) error {
	return s.write(ctx, durably, func() error {
		return s.exec("INSERT INTO grants (owner, key, app, session, created) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
			grant.Owner, grant.Key, grant.App, grant.Session, toNanos(grant.Created))
	})
}

// Revoke removes the grant for exactly this owner, key and app, and reports
// whether there was one.
func (s *Store) Revoke(ctx context.Context, owner, key, app string) (bool, error) {
	var removed int64
	err := s.write(ctx, durably, func() error {
		result, err := s.writer.ExecContext(context.WithoutCancel(ctx), "DELETE FROM grants WHERE owner = ? AND key = ? AND app = ?", owner, key, app)
		if err == nil {
			removed, err = result.RowsAffected()
		}
		return err
	})
	return err == nil && removed > 0, err
}
