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
)

// busyTimeout bounds each wait for another writer.
const busyTimeout = 10 * time.Second

// Whether a commit waits for the disk. Either kind survives a killed process.
const (
	durably = true
	lazily  = false
)

// retry repeats attempt while another process is in its way.
func retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(busyTimeout)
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
func (s *Store) usable() error {
	if broken := s.broken.Load(); broken != nil {
		return *broken
	}
	// SQLite would carry on in a file that no other process can find.
	now, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(s.file, now) {
		return fmt.Errorf("%w: it was removed or replaced while in use", ErrCorrupt)
	}
	return err
}

// read runs query, which uses the pool and never waits for a writer.
func (s *Store) read(ctx context.Context, query func() error) error {
	return s.explain(retry(ctx, func() error {
		if err := s.usable(); err != nil {
			return err
		}
		if _, err := readFormat(ctx, s.db); err != nil {
			return err
		}
		return query()
	}))
}

// write runs change, which uses the writer, in a transaction. ctx ends only the
// wait for it: an interrupted commit would leave the caller not knowing
// whether a key was claimed.
func (s *Store) write(ctx context.Context, durable bool, change func() error) error {
	if err := ctx.Err(); err != nil {
		return s.explain(err)
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-time.After(busyTimeout):
		return s.explain(ErrBusy)
	case <-ctx.Done():
		return s.explain(ctx.Err())
	}
	attempt := func() error { return s.transact(durable, change) }
	err := retry(ctx, attempt)
	if resultCode(err) == sqlite3.SQLITE_FULL {
		s.makeRoom()
		err = retry(ctx, attempt)
	}
	return s.explain(err)
}

// makeRoom empties the log and prunes. Only a write that succeeds sets off
// either, so a full store would otherwise stay full. Its failures show in the
// write that follows.
func (s *Store) makeRoom() {
	_ = s.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	_ = s.transact(lazily, s.prune)
}

func (s *Store) transact(durable bool, change func() error) (err error) {
	if err := s.usable(); err != nil {
		return err
	}
	if durable != s.durable {
		level := "NORMAL"
		if durable {
			level = "FULL"
		}
		if err := s.exec("PRAGMA synchronous = " + level); err != nil {
			return err
		}
		s.durable = durable
	}
	if err := s.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = s.exec("ROLLBACK") // after some failures SQLite has done it already
		}
	}()
	if _, err := readFormat(context.Background(), s.writer); err != nil {
		return err
	}
	outcomes := s.unsavedOutcomes()
	if err := s.settle(outcomes); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	if err := s.exec("COMMIT"); err != nil {
		return err
	}
	s.markSaved(outcomes)
	return nil
}

func (s *Store) exec(query string, args ...any) error {
	_, err := s.writer.ExecContext(context.Background(), query, args...)
	return err
}
