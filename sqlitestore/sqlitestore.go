// Package sqlitestore keeps an engine's journal, idempotency keys and stored
// grants on disk, so that they outlast a crash.
//
// Any number of processes on one machine may use a directory at once. It must
// be on a local file system. The store's files are named state.*, and only
// their owner can read them.
//
// An intent, a grant and a revocation have reached the disk when their call
// returns. A power cut may lose the latest outcomes, which then read as unknown.
package sqlitestore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/internal/store"
)

// Options configures a Store.
type Options struct {
	// MaxEntries is about how many of the newest journal entries are kept. An
	// entry that holds an idempotency key is kept besides, for the key's seven
	// days. Default: 50,000.
	MaxEntries int
	// MaxBytes bounds the database file; beyond it, writes fail with ErrFull.
	// Default: 1 GiB.
	MaxBytes int64
}

// A Store is safe for concurrent use. The engine calls its methods; a program
// needs only Open and Close, and Journal or Grants to look inside.
type Store struct {
	store.Sealed
	path       string
	maxEntries int64
	file       fs.FileInfo // what path named at Open
	secret     []byte
	db         *sql.DB
	broken     atomic.Pointer[error] // once set, the answer to every call

	// writing is held to use the fields below it. As a channel, it lets a
	// waiter give up.
	writing chan struct{}
	writer  *sql.Conn
	durable bool // whether the writer now syncs its commits
	owner   *owner

	mu      sync.Mutex
	unsaved map[int64]store.Settlement // outcomes that the next write must record
}

var _ store.Store = (*Store)(nil)

// Open opens the store in dir, creating both if need be. It checks the whole
// file first, and leaves one that it cannot use as it found it.
//
// A store from an earlier release is migrated. That release can then no longer
// use it, and gives ErrNewer.
func Open(ctx context.Context, dir string, opts Options) (*Store, error) {
	if dir == "" {
		return nil, errors.New("open the store: no directory was given")
	}
	if opts.MaxEntries < 0 || opts.MaxBytes < 0 {
		return nil, errors.New("open the store: MaxEntries and MaxBytes cannot be negative; 0 selects the default")
	}
	path, err := filepath.Abs(filepath.Join(dir, "state.db"))
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	s := &Store{
		path:       path,
		maxEntries: int64(cmp.Or(opts.MaxEntries, 50_000)),
		writing:    make(chan struct{}, 1),
		unsaved:    map[int64]store.Settlement{},
	}
	if err := s.open(ctx, cmp.Or(opts.MaxBytes, 1<<30)); err != nil {
		err = s.explain(err)
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, maxBytes int64) (err error) {
	if err = s.prepareFiles(ctx); err != nil {
		return err
	}
	if s.file, err = os.Stat(s.path); err != nil {
		return err
	}
	if s.db, err = connect(s.path); err != nil {
		return err
	}
	if err = retry(ctx, func() error { return verify(ctx, s.db) }); err != nil {
		return err
	}
	return retry(ctx, func() (err error) {
		if s.writer == nil {
			if s.writer, err = s.db.Conn(ctx); err != nil {
				return err
			}
		}
		s.durable = true
		// The size limit comes second, so that a full store can still be migrated.
		if err := s.migrate(ctx); err != nil {
			return err
		}
		return s.exec(fmt.Sprintf("PRAGMA max_page_count = %d", max(1, maxBytes/pageBytes)))
	})
}

// Close releases the store, and may be repeated. Intents that are still
// unfinished read as unknown from then on.
func (s *Store) Close() error {
	var errs []error
	if len(s.unsavedOutcomes()) > 0 && s.broken.Load() == nil {
		errs = append(errs, s.saveOutcomes(context.Background()))
	}
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	s.broken.Store(new(ErrClosed))
	if s.writer != nil {
		errs = append(errs, s.writer.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	if s.owner != nil {
		errs = append(errs, s.owner.release())
	}
	s.writer, s.owner = nil, nil
	return errors.Join(errs...)
}

// sibling returns the path of another of the store's files.
func (s *Store) sibling(suffix string) string {
	return filepath.Join(filepath.Dir(s.path), "state."+suffix)
}
