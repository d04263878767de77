package sqlitestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// retry repeats attempt while another process is in its way.
func retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(sqlstore.BusyTimeout)
	for {
		err := attempt()
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(time.Millisecond + rand.N(4*time.Millisecond)): //nolint:gosec // jitter
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// usable returns the reason that no call may go ahead, if there is one.
func (d *database) usable() error {
	if broken := d.broken.Load(); broken != nil {
		return *broken
	}
	// SQLite would carry on in a file that no other process can find.
	now, err := os.Stat(d.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(d.file, now) {
		return fmt.Errorf("%w: it was removed or replaced while in use", ErrCorrupt)
	}
	return err
}

// Read implements sqlstore.Database.
func (d *database) Read(ctx context.Context, query sqlstore.Work) error {
	return retry(ctx, func() error {
		if err := d.usable(); err != nil {
			return err
		}
		if _, err := readFormat(ctx, d.readers); err != nil {
			return err
		}
		return query(ctx, d.readers)
	})
}

// Write implements sqlstore.Database.
func (d *database) Write(ctx context.Context, durability sqlstore.Durability, change sqlstore.Work) error {
	err := retry(ctx, func() error { return d.transact(ctx, durability, change) })
	if resultCode(err) == sqlite3.SQLITE_FULL {
		_ = d.exec("PRAGMA wal_checkpoint(TRUNCATE)") // It makes room for the next write, which shows its failure.
	}
	return err
}

func (d *database) transact(ctx context.Context, durability sqlstore.Durability, change sqlstore.Work) (err error) {
	if err := d.usable(); err != nil {
		return err
	}
	if durability != d.durability && d.logged { // Without a log, a lazy commit could damage the file.
		level := "NORMAL"
		if durability == sqlstore.Durably {
			level = "FULL"
		}
		if err := d.exec("PRAGMA synchronous = " + level); err != nil {
			return err
		}
		d.durability = durability
	}
	if err := d.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = d.exec("ROLLBACK") // after some failures SQLite has done it already
		}
	}()
	ctx = context.WithoutCancel(ctx)
	if _, err := readFormat(ctx, d.writer); err != nil {
		return err
	}
	if err := change(ctx, d.writer); err != nil {
		return err
	}
	return d.exec("COMMIT")
}

func (d *database) exec(script string) error {
	_, err := d.conn.ExecContext(context.Background(), script)
	return err
}
