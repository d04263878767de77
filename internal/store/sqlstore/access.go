package sqlstore

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/store"
)

// AccessRules returns the bars and the named tokens, oldest first, as of every
// process's latest change.
func (s *Store) AccessRules(ctx context.Context) (rules []store.AccessRule, err error) {
	err = s.read(ctx, func(ctx context.Context, q Querier) (err error) {
		rules, err = all(ctx, q, scanAccessRule, "SELECT kind, name, key_owner, digest, reason, created FROM access_rules ORDER BY id")
		return err
	})
	return rules, err
}

func scanAccessRule(from scanner) (rule store.AccessRule, err error) {
	var created int64
	err = from.Scan(&rule.Kind, &rule.Name, &rule.Owner, &rule.Digest, &rule.Reason, &created)
	rule.Created = fromNanos(created)
	return rule, err
}

// AddAccessRule changes nothing, and reports false, if the kind and name are taken.
func (s *Store) AddAccessRule(ctx context.Context, rule store.AccessRule) (bool, error) {
	added, err := s.exec(ctx, Durably, "INSERT INTO access_rules (kind, name, key_owner, digest, reason, created) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		rule.Kind, rule.Name, rule.Owner, rule.Digest, rule.Reason, toNanos(rule.Created))
	return err == nil && added > 0, err
}

// RemoveAccessRule reports whether there was one.
func (s *Store) RemoveAccessRule(ctx context.Context, kind, name string) (bool, error) {
	removed, err := s.exec(ctx, Durably, "DELETE FROM access_rules WHERE kind = ? AND name = ?", kind, name)
	return err == nil && removed > 0, err
}
