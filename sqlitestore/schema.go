package sqlitestore

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

const (
	applicationID = 0x4465736b // "Desk"
	pageBytes     = 4096
	maxReaders    = 4
	// maxCheckedPages keeps the check of a file to about a second. Damage in a
	// larger one shows when it is read.
	maxCheckedPages = 64 << 20 / pageBytes
)

// connect never creates the file, which would have the wrong mode.
func connect(path string) (*sql.DB, error) {
	settings := url.Values{"mode": {"rw"}, "_pragma": {
		"busy_timeout(20)", // retry does the long wait, which a context can end
		"synchronous(FULL)",
		"fullfsync(1)",
		// A checkpoint needs room of its own, so a log that has filled a small disk
		// can never be emptied. It is kept to 128 KiB, where SQLite allows 4 MiB.
		"wal_autocheckpoint(32)",
		"journal_size_limit(262144)",
		"temp_store(MEMORY)",
	}}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxReaders + 1)
	db.SetMaxIdleConns(maxReaders + 1)
	return db, nil
}

// initialize lays the schema in an empty file.
func initialize(ctx context.Context, path string, remote bool) error {
	db, err := connect(path)
	if err != nil {
		return err
	}
	defer db.Close()
	script := fmt.Sprintf("PRAGMA page_size = %d; BEGIN; PRAGMA application_id = %d; %s COMMIT", pageBytes, applicationID, migrationsFrom(0))
	if !remote {
		script += "; PRAGMA journal_mode = WAL"
	}
	_, err = db.ExecContext(ctx, script)
	return err
}

// chooseJournal reports whether the file has a write-ahead log. The log's index is
// shared memory, which a network file system does not keep the same for all its
// clients, so there the file gets a rollback journal. It never changes back,
// since to the file server itself the folder is a local one.
func chooseJournal(ctx context.Context, q sqlstore.Querier, remote bool) (logged bool, err error) {
	query, mode := "PRAGMA journal_mode", ""
	if remote {
		query += " = DELETE"
	}
	if err := q.QueryRowContext(ctx, query).Scan(&mode); err != nil {
		return false, err
	}
	if remote && mode == "wal" {
		return false, ErrBusy
	}
	return mode == "wal", nil
}

// verify checks that the file is ours, in a format that we read, and sound.
func verify(ctx context.Context, q sqlstore.Querier) error {
	var id int
	if err := q.QueryRowContext(ctx, "PRAGMA application_id").Scan(&id); err != nil {
		return err
	}
	if id != applicationID {
		return fmt.Errorf("%w: it is another program's database", ErrCorrupt)
	}
	if _, err := readFormat(ctx, q); err != nil {
		return err
	}
	var pages int64
	if err := q.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err != nil || pages > maxCheckedPages {
		return err
	}
	var finding string
	if err := q.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&finding); err != nil {
		return err
	}
	if finding != "ok" {
		return fmt.Errorf("%w: %s", ErrCorrupt, strings.Join(strings.Fields(finding), " "))
	}
	return nil
}

// readFormat returns the file's format, or an error if this release cannot use
// it. It precedes every call, as a newer release may migrate the file while
// this one has it open.
func readFormat(ctx context.Context, q sqlstore.Querier) (format int, err error) {
	err = q.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format)
	switch {
	case err != nil:
		return 0, err
	case format > currentFormat:
		return 0, fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", ErrNewer, format, currentFormat)
	case format < 1:
		return 0, fmt.Errorf("%w: it has no schema version", ErrCorrupt)
	}
	return format, nil
}
