// Package sqlstore is a store in SQL that both SQLite and PostgreSQL take.
// Packages sqlitestore and postgresstore each supply the tables, the
// transactions and the errors of their database.
//
// Times are Unix nanoseconds. A row's owner names the Store that still owes its
// outcome, and its key_owner names the caller. A journal entry holds its
// idempotency key for as long as it has a digest.
package sqlstore

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

// BusyTimeout bounds each wait for another writer.
const BusyTimeout = 10 * time.Second

// Errors that both databases give.
var (
	ErrNewer  = errors.New("the store is from a newer release")
	ErrBusy   = errors.New("the store is busy")
	ErrClosed = errors.New("the store is closed")
)

// Querier runs statements, whose placeholders are question marks.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Work is a read or a transaction. It may be run again after a failure.
type Work func(ctx context.Context, q Querier) error

// Durability says whether a commit waits for the disk. Either kind survives a killed process.
type Durability bool

// The kinds of commit.
const (
	Durably Durability = true
	Lazily  Durability = false
)

// Database is what differs between SQLite and PostgreSQL.
type Database interface {
	Read(ctx context.Context, query Work) error
	// Write runs change in a transaction, which excludes those of all other
	// processes. ctx ends only the wait for it: an interrupted commit would leave
	// the caller not knowing whether a key was claimed. One call runs at a time.
	Write(ctx context.Context, durability Durability, change Work) error
	// Owner names this process in the rows that it has yet to finish. It is
	// called within a Write.
	Owner() (string, error)
	// Alive reports whether an owner may still record an outcome.
	Alive(ctx context.Context, q Querier, owner string) (bool, error)
	// Size is how many bytes count against Limits.MaxBytes.
	Size(ctx context.Context, q Querier) (int64, error)
	// Explain gives err its kind, the database's name and the remedy.
	Explain(err error) error
	Close() error
}

// Store implements store.Store.
type Store struct {
	store.Sealed
	db     Database
	secret []byte
	limits Limits

	// writing is held to use the fields below it. As a channel, it lets a
	// waiter give up.
	writing  chan struct{}
	unpruned int // entries added since the last pruning
	gauge    store.Gauge

	mu      sync.Mutex
	unsaved map[int64]store.Settlement // outcomes that the next write must record
}

var _ store.Store = (*Store)(nil)

// New returns a Store that hashes and encrypts under secret. log may be nil.
func New(db Database, secret []byte, limits Limits, log *slog.Logger) *Store {
	return &Store{
		db: db, secret: secret, limits: limits, gauge: store.Gauge{Log: log},
		writing: make(chan struct{}, 1), unsaved: map[int64]store.Settlement{},
		unpruned: pruneEvery, // A process may never add that many.
	}
}

// Close releases the store, and may be repeated. Intents that are still
// unfinished read as unknown from then on.
func (s *Store) Close() error {
	var unsaved error
	if len(s.unsavedOutcomes()) > 0 {
		unsaved = s.saveOutcomes(context.Background())
	}
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	s.mu.Lock()
	clear(s.unsaved)
	s.mu.Unlock()
	return errors.Join(unsaved, s.db.Close())
}

func (s *Store) read(ctx context.Context, query Work) error {
	return s.db.Explain(s.db.Read(ctx, query))
}

// write runs change in a transaction that also records the unsaved outcomes.
func (s *Store) write(ctx context.Context, durability Durability, change Work) error {
	if err := ctx.Err(); err != nil {
		return s.db.Explain(err)
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-time.After(BusyTimeout):
		return s.db.Explain(ErrBusy)
	case <-ctx.Done():
		return s.db.Explain(ctx.Err())
	}
	outcomes := s.unsavedOutcomes()
	attempt := func() error {
		return s.db.Explain(s.db.Write(ctx, durability, func(ctx context.Context, q Querier) error {
			if err := s.settle(ctx, q, outcomes); err != nil {
				return err
			}
			return change(ctx, q)
		}))
	}
	err := attempt()
	if errors.Is(err, store.ErrFull) { // Only a write that succeeds prunes, so a full store would stay full.
		_ = s.db.Write(ctx, Lazily, func(ctx context.Context, q Querier) error { return s.prune(ctx, q, rescueBatch) })
		err = attempt()
	}
	if err == nil {
		s.markSaved(outcomes)
	}
	return err
}

// exec is a write of one statement. It returns how many rows that changed.
func (s *Store) exec(ctx context.Context, durability Durability, query string, args ...any) (changed int64, err error) {
	err = s.write(ctx, durability, func(ctx context.Context, q Querier) (err error) {
		changed, err = affected(q.ExecContext(ctx, query, args...))
		return err
	})
	return changed, err
}

func (s *Store) unsavedOutcomes() map[int64]store.Settlement {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.unsaved)
}

func (s *Store) markSaved(outcomes map[int64]store.Settlement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range outcomes {
		delete(s.unsaved, id)
	}
}

// alive is Database.Alive for a row's owner, which may be empty.
func (s *Store) alive(ctx context.Context, q Querier, owner string) (bool, error) {
	if owner == "" {
		return false, nil
	}
	return s.db.Alive(ctx, q, owner)
}

func (s *Store) digest(fingerprint []byte) []byte {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(fingerprint)
	return mac.Sum(nil)
}

// all returns a query's rows, each as scan reads it.
func all[T any](ctx context.Context, q Querier, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		found = append(found, value)
	}
	return found, rows.Err()
}

type scanner interface{ Scan(into ...any) error }

func run(ctx context.Context, q Querier, query string, args ...any) error {
	_, err := q.ExecContext(ctx, query, args...)
	return err
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// toNanos saturates where UnixNano would wrap; the zero time becomes 0.
func toNanos(t time.Time) int64 { return int64(max(0, t.Sub(time.Unix(0, 0)))) }

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}

// ago is the time that long before now, as it is stored.
func ago(d time.Duration) int64 { return toNanos(time.Now().Add(-d)) }
