package sqlitestore

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// Errors to match with errors.Is. After ErrCorrupt or ErrNewer a Store refuses
// every call; ErrFull and ErrBusy pass with their cause.
var (
	ErrCorrupt = errors.New("the store is corrupt")
	ErrNewer   = sqlstore.ErrNewer
	ErrFull    = store.ErrFull
	ErrBusy    = sqlstore.ErrBusy
	ErrClosed  = sqlstore.ErrClosed
)

// Explain implements sqlstore.Database.
func (d *database) Explain(err error) error {
	if errors.Is(err, store.ErrKeyConflict) {
		damage := d.checkWholePages()
		if damage == nil {
			return err
		}
		err = damage
	}
	if err == nil {
		return nil
	}
	if broken := d.broken.Load(); broken != nil {
		return *broken
	}
	switch code := resultCode(err); {
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	case code == sqlite3.SQLITE_FULL, cannotGrowIndex(err), errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("%s: %w: %w; free space on its disk, or raise the store's size limit", d.path, ErrFull, err)
	case code == sqlite3.SQLITE_IOERR:
		return fmt.Errorf("%s: %w; check that its disk is local, sound and not full", d.path, err)
	case isBusy(err):
		return fmt.Errorf("%s: %w: it has been locked for %v; end the process that is stuck with it open", d.path, ErrBusy, sqlstore.BusyTimeout)
	}
	switch {
	case errors.Is(err, ErrCorrupt):
		err = fmt.Errorf("%s: %w; restore it, or move %s away and restart. That forgets the grants and "+
			"idempotency keys, so first make sure that no caller is still retrying an input", d.path, err, d.sibling("*"))
	case errors.Is(err, ErrNewer):
		err = fmt.Errorf("%s: %w; upgrade, or use another state directory", d.path, err)
	default:
		return fmt.Errorf("%s: %w", d.path, err)
	}
	d.broken.CompareAndSwap(nil, &err)
	return err
}

// resultCode returns SQLite's primary result code, or 0 for another's error.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// cannotGrowIndex reports how a full disk shows when the log's index is created.
func cannotGrowIndex(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
}

func isBusy(err error) bool {
	return resultCode(err) == sqlite3.SQLITE_BUSY || errors.Is(err, ErrBusy)
}
