package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// database implements sqlstore.Database.
type database struct {
	path    string
	remote  bool        // path is on a network file system
	logged  bool        // it has a write-ahead log
	file    fs.FileInfo // what path named at Open
	secret  []byte
	pool    *sql.DB
	readers *prepared
	broken  atomic.Pointer[error] // once set, the answer to every call

	// These belong to Write and Close.
	conn       *sql.Conn
	writer     *prepared
	durability sqlstore.Durability // of the writer's commits now
	owner      *owner
}

func (d *database) open(ctx context.Context, maxBytes int64) (err error) {
	if d.file, err = os.Stat(d.path); err != nil {
		return err
	}
	if d.pool, err = connect(d.path); err != nil {
		return err
	}
	if err = retry(ctx, func() error { return verify(ctx, d.pool) }); err != nil {
		return err
	}
	d.readers, d.durability = &prepared{on: d.pool}, sqlstore.Durably
	return retry(ctx, func() (err error) {
		if d.conn == nil {
			if d.conn, err = d.pool.Conn(ctx); err != nil {
				return err
			}
			d.writer = &prepared{on: d.conn}
		}
		if d.logged, err = chooseJournal(ctx, d.conn, d.remote); err != nil {
			return err
		}
		// The size limit comes second, so that a full store can still be migrated.
		if err := d.migrate(ctx); err != nil {
			return err
		}
		return d.exec(fmt.Sprintf("PRAGMA max_page_count = %d", max(1, maxBytes/pageBytes)))
	})
}

// Size implements sqlstore.Database.
func (*database) Size(ctx context.Context, q sqlstore.Querier) (int64, error) {
	var pages int64
	err := q.QueryRowContext(ctx, "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count").Scan(&pages)
	return pages * pageBytes, err
}

// Close implements sqlstore.Database.
func (d *database) Close() error {
	d.broken.Store(new(ErrClosed))
	var errs []error
	if d.conn != nil {
		d.writer.close()
		errs = append(errs, d.conn.Close())
	}
	if d.pool != nil {
		errs = append(errs, d.pool.Close())
	}
	if d.owner != nil {
		errs = append(errs, d.owner.release())
	}
	d.conn, d.owner = nil, nil
	return errors.Join(errs...)
}

// sibling returns the path of another of the store's files.
func (d *database) sibling(suffix string) string {
	return filepath.Join(filepath.Dir(d.path), "state."+suffix)
}
