// Package sqlitestore keeps an engine's journal, idempotency keys and stored
// grants on disk, so that they outlast a crash.
//
// Any number of processes may use a directory at once. On a network file system
// the store is slower, and relies on that system's locks. The store's files are
// named state.*, and only their owner can read them.
//
// An intent, a grant and a revocation have reached the disk when their call
// returns. A power cut may lose the latest outcomes, which then read as unknown.
package sqlitestore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// Options configures a Store. An entry that holds an idempotency key is kept for
// as long as the key, whatever these say.
type Options struct {
	// MaxAge is how long a journal entry is kept. Default: 30 days, and the newest
	// 50,000 for any time.
	MaxAge time.Duration
	// MaxEntries is about how many of the newest journal entries are kept.
	// Default: no limit.
	MaxEntries int
	// MaxBytes bounds the database file. From three quarters of it the oldest
	// entries make way, and beyond it writes fail with ErrFull. Default: 8 GiB.
	MaxBytes int64
	// Logger is warned when the store is nearly full. It must not block. Default: none.
	Logger *slog.Logger
}

// A Store is safe for concurrent use. The engine calls its methods; a program
// needs only Open and Close, and Journal, Grants or Usage to look inside.
type Store struct {
	*sqlStore
	file *database
}

// sqlStore lends its methods without becoming an exported field.
type sqlStore = sqlstore.Store

// Open opens the store in dir, creating both if need be. It checks the file
// first, and leaves one that it cannot use as it found it.
//
// A store from an earlier release is migrated. That release can then no longer
// use it, and gives ErrNewer.
func Open(ctx context.Context, dir string, opts Options) (*Store, error) {
	return openOn(ctx, dir, opts, isRemote)
}

func openOn(ctx context.Context, dir string, opts Options, isRemote func(dir string) bool) (*Store, error) {
	if dir == "" {
		return nil, errors.New("open the store: no directory was given")
	}
	limits, err := sqlstore.Limits{MaxAge: opts.MaxAge, MaxEntries: opts.MaxEntries, MaxBytes: opts.MaxBytes}.WithDefaults()
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	d := new(database)
	if d.path, err = filepath.Abs(filepath.Join(dir, "state.db")); err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	if err = d.prepareFiles(ctx, isRemote); err == nil {
		err = d.open(ctx, limits.MaxBytes)
	}
	if err != nil {
		err = d.Explain(err)
		_ = d.Close()
		return nil, err
	}
	return &Store{sqlstore.New(d, d.secret, limits, opts.Logger), d}, nil
}
