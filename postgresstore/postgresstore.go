// Package postgresstore keeps an engine's journal, idempotency keys and stored
// grants in PostgreSQL, where gates on several machines can reach them.
//
// Its tables are in the schema deskhand, which it creates. It holds a session
// lock, so a pooler between it and the server must be in session mode.
//
// An intent, a grant and a revocation have been committed when their call
// returns. A crash of the server may lose the latest outcomes, which then read
// as unknown.
package postgresstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

// Errors to match with errors.Is.
var (
	ErrNewer  = sqlstore.ErrNewer
	ErrFull   = store.ErrFull
	ErrBusy   = sqlstore.ErrBusy
	ErrClosed = sqlstore.ErrClosed
	// ErrOtherKey means that Options.KeyFile is missing, or is not the one that the database was made with.
	ErrOtherKey = errors.New("the store was made with another key")
)

// Options configures a Store. An entry that holds an idempotency key is kept for
// as long as the key, whatever these say.
type Options struct {
	// KeyFile holds the secret under which actions are hashed, so that a copy of
	// the database alone allows no guessing at typed text. It is made along with
	// the tables, and every process that uses them needs a copy. It must be set.
	KeyFile string
	// From is an open store of package sqlitestore that no engine uses. If Open
	// creates the tables, they start as a copy of it. Default: they start empty.
	From store.Store

	// MaxAge is how long a journal entry is kept. Default: 30 days, and the newest
	// 50,000 for any time.
	MaxAge time.Duration
	// MaxEntries is about how many of the newest journal entries are kept.
	// Default: no limit.
	MaxEntries int
	// MaxBytes bounds the journal's live rows, by an estimate of their size. From
	// three quarters of it the oldest entries make way, and beyond it new ones
	// fail with ErrFull. Default: 8 GiB.
	MaxBytes int64
	// Logger is warned when the store is nearly full. It must not block. Default: none.
	Logger *slog.Logger
}

// A Store is safe for concurrent use. The engine calls its methods; a program
// needs only Open and Close, and Journal, Grants or Usage to look inside.
type Store struct{ *sqlStore }

// sqlStore lends its methods without becoming an exported field.
type sqlStore = sqlstore.Store

// Open connects to the database at url, such as postgres://user@host/name, and
// creates or migrates its tables. What url leaves out is taken from the PG
// variables and the password file, as by psql. A connection that breaks later is made again.
func Open(ctx context.Context, url string, opts Options) (*Store, error) {
	limits, err := sqlstore.Limits{MaxAge: opts.MaxAge, MaxEntries: opts.MaxEntries, MaxBytes: opts.MaxBytes}.WithDefaults()
	if err == nil && opts.KeyFile == "" {
		err = errors.New("no KeyFile was given")
	}
	var from *sqlstore.Source
	if source, ok := sqlstore.SourceOf(opts.From); ok {
		from = &source
	} else if opts.From != nil {
		err = errors.New("only a store of package sqlitestore can be copied")
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	d, err := connect(url, limits.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	secret, err := d.setUp(ctx, opts.KeyFile, from)
	if err != nil {
		err = d.Explain(err)
		_ = d.Close()
		return nil, err
	}
	return &Store{sqlstore.New(d, secret, limits, opts.Logger)}, nil
}
