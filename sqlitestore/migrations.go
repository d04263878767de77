package sqlitestore

import (
	"context"
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// migrations[n] takes a store from format n to format n+1, and a new store runs
// them all. To change the schema, append one. Never edit one that was released.
// Package sqlstore says what the columns mean, and postgresstore has the same ones.
var migrations = [...]string{
	// Format 1.
	`CREATE TABLE journal (
		id              INTEGER PRIMARY KEY,
		time            INTEGER NOT NULL,
		kind            TEXT NOT NULL,
		session         TEXT NOT NULL,
		action          TEXT NOT NULL,
		approval_key    TEXT NOT NULL,
		app             TEXT NOT NULL,
		idempotency_key TEXT NOT NULL,
		answer          TEXT NOT NULL,
		outcome         TEXT NOT NULL,
		ok              INTEGER NOT NULL,
		code            TEXT NOT NULL,
		effect          TEXT NOT NULL,
		may_still_land  INTEGER NOT NULL,
		owner           TEXT NOT NULL,
		digest          BLOB
	) STRICT;
	CREATE UNIQUE INDEX claims ON journal (idempotency_key) WHERE digest IS NOT NULL;
	CREATE INDEX claims_by_age ON journal (time) WHERE digest IS NOT NULL;
	CREATE INDEX unclaimed ON journal (id) WHERE digest IS NULL;
	CREATE TABLE grants (
		id      INTEGER PRIMARY KEY,
		key     TEXT NOT NULL,
		app     TEXT NOT NULL,
		session TEXT NOT NULL,
		created INTEGER NOT NULL,
		UNIQUE (key, app)
	) STRICT;`,

	// Format 2. An entry names its call or turn.
	`ALTER TABLE journal ADD COLUMN call_id TEXT NOT NULL DEFAULT '';`,

	// Format 3. Keys and grants belong to an owner. The journal's column is
	// key_owner, because its owner column names a process.
	`ALTER TABLE journal ADD COLUMN key_owner TEXT NOT NULL DEFAULT '';
	DROP INDEX claims;
	CREATE UNIQUE INDEX claims ON journal (key_owner, idempotency_key) WHERE digest IS NOT NULL;
	CREATE TABLE owned_grants (
		id      INTEGER PRIMARY KEY,
		key     TEXT NOT NULL,
		app     TEXT NOT NULL,
		session TEXT NOT NULL,
		created INTEGER NOT NULL,
		owner   TEXT NOT NULL DEFAULT '',
		UNIQUE (owner, key, app)
	) STRICT;
	INSERT INTO owned_grants (id, key, app, session, created) SELECT id, key, app, session, created FROM grants;
	DROP TABLE grants;
	ALTER TABLE owned_grants RENAME TO grants;`,

	// Format 4. A chat request is not run again after a restart.
	`CREATE TABLE chats (
		id         TEXT PRIMARY KEY,
		key_owner  TEXT NOT NULL,
		key        TEXT NOT NULL,
		digest     BLOB NOT NULL,
		updated    INTEGER NOT NULL,
		owner      TEXT NOT NULL,
		unanswered INTEGER NOT NULL,
		outcome    TEXT NOT NULL,
		code       TEXT NOT NULL,
		call_id    TEXT NOT NULL
	) STRICT;
	CREATE INDEX chats_by_key ON chats (key_owner, key, updated);
	CREATE INDEX chats_by_digest ON chats (key_owner, digest, updated) WHERE unanswered;
	CREATE INDEX chats_by_age ON chats (updated);`,

	// Format 5. Named conversations survive a restart.
	`CREATE TABLE conversations (
		id    INTEGER PRIMARY KEY,
		agent TEXT NOT NULL,
		name  TEXT NOT NULL,
		state BLOB NOT NULL,
		UNIQUE (agent, name)
	) STRICT;`,

	// Format 6. Bars and named tokens.
	`CREATE TABLE access_rules (
		id        INTEGER PRIMARY KEY,
		kind      TEXT NOT NULL,
		name      TEXT NOT NULL,
		key_owner TEXT NOT NULL,
		digest    TEXT NOT NULL,
		reason    TEXT NOT NULL,
		created   INTEGER NOT NULL,
		UNIQUE (kind, name)
	) STRICT;`,

	// Format 7. Sessions' history. The body comes last, so that a scan passes over pictures.
	`CREATE TABLE history (
		id      INTEGER PRIMARY KEY,
		kind    TEXT NOT NULL,
		key     TEXT NOT NULL,
		session TEXT NOT NULL,
		time    INTEGER NOT NULL,
		size    INTEGER NOT NULL,
		body    BLOB NOT NULL,
		UNIQUE (kind, key)
	) STRICT;
	CREATE INDEX history_by_session ON history (session, kind, time);
	CREATE INDEX history_by_kind ON history (kind, time);
	CREATE INDEX history_by_age ON history (time, size);`,
}

// currentFormat is the format that this release writes. SQLite keeps a file's
// format as its user_version.
const currentFormat = len(migrations)

// migrationsFrom returns the statements that take a format to the current one.
func migrationsFrom(format int) string {
	return fmt.Sprintf("%s\nPRAGMA user_version = %d;", strings.Join(migrations[format:], "\n"), currentFormat)
}

// migrate brings the file to the current format in one transaction, so a crash
// or a failure leaves it in the format that it had.
func (d *database) migrate(ctx context.Context) error {
	// A current store must open without waiting for another process's write.
	format, err := readFormat(ctx, d.writer)
	if err != nil || format == currentFormat {
		return err
	}
	return d.transact(ctx, sqlstore.Durably, func(context.Context, sqlstore.Querier) error {
		// Another process may have migrated the file before we got the write lock.
		format, err := readFormat(ctx, d.writer)
		if err != nil {
			return err
		}
		return d.exec(migrationsFrom(format))
	})
}
