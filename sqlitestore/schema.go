package sqlitestore

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

const (
	schemaVersion = 1
	applicationID = 0x4465736b // "Desk"
	pageBytes     = 4096
	maxReaders    = 4
)

// Times are Unix nanoseconds. An entry's owner names the Store that still owes
// its outcome. An entry holds its idempotency key for as long as it has a digest.
const schema = `
CREATE TABLE journal (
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
) STRICT;
`

// connect never creates the file, which would have the wrong mode.
func connect(path string) (*sql.DB, error) {
	settings := url.Values{"mode": {"rw"}, "_pragma": {
		"busy_timeout(20)", // retry does the long wait, which a context can end
		"synchronous(FULL)",
		"fullfsync(1)",
		"journal_size_limit(8388608)",
		"temp_store(MEMORY)",
	}}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxReaders + 1)
	return db, nil
}

// initialize lays the schema in an empty file.
func initialize(ctx context.Context, path string) error {
	db, err := connect(path)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, fmt.Sprintf(
		"PRAGMA page_size = %d; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT; PRAGMA journal_mode = WAL",
		pageBytes, applicationID, schemaVersion, schema))
	return err
}

// A querier is the pool or the writer.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// verify checks that the file is ours, of this version and sound.
func verify(ctx context.Context, q querier) error {
	var id int
	if err := q.QueryRowContext(ctx, "PRAGMA application_id").Scan(&id); err != nil {
		return err
	}
	if id != applicationID {
		return fmt.Errorf("%w: it is another program's database", ErrCorrupt)
	}
	if err := checkVersion(ctx, q); err != nil {
		return err
	}
	var verdict string
	if err := q.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %s", ErrCorrupt, strings.Join(strings.Fields(verdict), " "))
	}
	return nil
}

// checkVersion precedes every call, as a newer release may migrate the file
// while this one has it open.
func checkVersion(ctx context.Context, q querier) error {
	var version int
	switch err := q.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil:
		return err
	case version > schemaVersion:
		return fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", ErrNewer, version, schemaVersion)
	case version < 1:
		return fmt.Errorf("%w: it has no schema version", ErrCorrupt)
	}
	return nil
}
