package runner

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"
)

// lockStore makes the store unavailable to every session for a time, and
// reports whether it did.
func (r *run) lockStore(length time.Duration) bool {
	if !r.storeOutage.begin(length) {
		return false
	}
	if r.Mode == InProcess {
		return true
	}
	unlock, err := lockSQLite(filepath.Join(r.storeDir(), "state.db"))
	if err != nil { // The engine was writing.
		return false
	}
	r.watchers.Go(func() {
		r.storeOutage.wait()
		unlock()
	})
	return true
}

// lockSQLite takes the file's write lock, as another program might.
func lockSQLite(path string) (unlock func(), err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(context.Background(), "PRAGMA busy_timeout = 100; BEGIN IMMEDIATE"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return func() { _ = db.Close() }, nil // Closing the connection ends its transaction.
}
