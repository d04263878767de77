package settings

import (
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/messages"
)

// secretTable has no key for the value itself, so that the file never holds one.
func secretTable(s *messages.Secret) []Definition {
	return []Definition{
		{Key: "site", value: text(&s.Site)},
		{Key: "app", value: text(&s.App)},
		{Key: "any_field", value: boolean(&s.AnyField)},
		{Key: "env", value: text(&s.Env)},
		{Key: "file", value: path(&s.File)},
		{Key: "command", value: command(&s.Command)},
		{Key: "totp", value: boolean(&s.TOTP)},
		{Key: "owner", value: text(&s.Owner)},
	}
}

// readSecrets reads the file's secrets, and reports the place of each.
func (s *Settings) readSecrets(f *file) error {
	entries, err := f.pairs(f.secrets, strings.TrimSpace)
	if err != nil {
		return err
	}
	for _, named := range entries {
		entry := messages.Secret{Name: named.key}
		table, key := secretTable(&entry), secretsKey+"."+named.key
		pairs, err := f.pairs(named.node, normalKey)
		if err != nil {
			return err
		}
		values, err := f.known(pairs, table)
		if err != nil {
			return err
		}
		for _, d := range table {
			if g, set := values[d.Key]; set {
				if _, err := d.value.set(g); err != nil {
					return g.blame(key+"."+d.Key, err)
				}
			}
		}
		checked, err := secret.Checked([]messages.Secret{entry})
		if err != nil {
			return fmt.Errorf("%s: %w", named.where, err)
		}
		s.Secrets = append(s.Secrets, checked...)
		s.Report = append(s.Report, Entry{Key: key, Value: "for " + secret.Place(&checked[0]), Source: FromFile, Where: named.where})
	}
	return nil
}
