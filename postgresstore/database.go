package postgresstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

const (
	maxReaders = 8
	// timeout bounds a connection's start and a transaction.
	timeout = 2 * sqlstore.BusyTimeout

	diskFull         = "53100"
	lockNotAvailable = "55P03"
)

// database implements sqlstore.Database.
type database struct {
	name string // for errors, so without the password
	pool *sql.DB
	// owner is the advisory lock that the writer holds, which the server frees
	// however the process ends.
	owner  int64
	closed atomic.Bool

	// writer belongs to Write and Close. It is nil until it is needed, and after it has failed.
	writer *sql.Conn
}

func connect(url string, maxBytes int64) (*database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // The error could quote the password.
		return nil, errors.New("its address is not like postgres://user@host:5432/name, or names a setting or a file that cannot be used")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = sqlstore.BusyTimeout
	}
	settings := fmt.Sprintf(`SET search_path = deskhand; SET deskhand.max_bytes = %d; SET lock_timeout = %d;
		SET default_transaction_isolation = 'read committed';
		-- A process that is frozen or cut off must not keep the others from writing, nor pass for alive.
		SET idle_in_transaction_session_timeout = '5s';
		SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3`,
		maxBytes, sqlstore.BusyTimeout/time.Millisecond)
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	}))
	pool.SetMaxOpenConns(maxReaders + 1)
	pool.SetMaxIdleConns(maxReaders + 1)
	name := fmt.Sprintf("the PostgreSQL database %q at %s:%d", config.Database, config.Host, config.Port)
	return &database{name: name, pool: pool, owner: rand.Int64()}, nil //nolint:gosec // It need only be unique.
}

// Read implements sqlstore.Database. A read is tried again on each pooled
// connection that turns out to have broken.
func (d *database) Read(ctx context.Context, query sqlstore.Work) (err error) {
	for range maxReaders + 1 {
		var conn *sql.Conn
		if conn, err = d.pool.Conn(ctx); err != nil {
			break
		}
		err = query(ctx, dialect{conn})
		broken := err != nil && isBroken(conn)
		_ = conn.Close() // It only returns to the pool.
		if !broken || ctx.Err() != nil {
			break
		}
	}
	return err
}

func isBroken(conn *sql.Conn) bool {
	return conn.Raw(func(raw any) error {
		if own, ok := raw.(*stdlib.Conn); ok && own.Conn().IsClosed() {
			return driver.ErrBadConn
		}
		return nil
	}) != nil
}

// Write implements sqlstore.Database.
func (d *database) Write(ctx context.Context, durability sqlstore.Durability, change sqlstore.Work) error {
	begin := "BEGIN"
	if durability == sqlstore.Lazily {
		begin += "; SET LOCAL synchronous_commit = off"
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	return d.transact(ctx, begin, func(ctx context.Context, q sqlstore.Querier) error {
		if _, err := readFormat(ctx, q, " FOR UPDATE"); err != nil {
			return err
		}
		return change(ctx, q)
	})
}

func (d *database) transact(ctx context.Context, begin string, change sqlstore.Work) (err error) {
	wasOpen := d.writer != nil
	if err = d.begin(ctx, begin); err != nil && wasOpen { // The server may have restarted since.
		err = d.begin(ctx, begin)
	}
	if err != nil {
		return err
	}
	if err = change(ctx, dialect{d.writer}); err != nil {
		_ = d.control(ctx, "ROLLBACK") // If it fails, the connection's end does the same.
		return err
	}
	return d.control(ctx, "COMMIT")
}

func (d *database) begin(ctx context.Context, script string) (err error) {
	if d.writer == nil {
		if d.writer, err = d.pool.Conn(ctx); err != nil {
			return err
		}
		// The lock is shared, since the server may not know yet that the last writer has gone.
		script = fmt.Sprintf("%s; SELECT pg_advisory_lock_shared(%d)", script, d.owner)
	}
	return d.control(ctx, script)
}

// control begins or ends a transaction, and drops the writer if it cannot.
func (d *database) control(ctx context.Context, script string) error {
	_, err := d.writer.ExecContext(ctx, script)
	if err != nil {
		d.dropWriter()
	}
	return err
}

// dropWriter closes the writer's connection, which the pool would otherwise keep with its lock.
func (d *database) dropWriter() {
	_ = d.writer.Raw(func(any) error { return driver.ErrBadConn })
	d.writer = nil
}

// Owner implements sqlstore.Database.
func (d *database) Owner() (string, error) { return strconv.FormatInt(d.owner, 10), nil }

// Alive implements sqlstore.Database.
func (d *database) Alive(ctx context.Context, q sqlstore.Querier, owner string) (alive bool, err error) {
	lock, err := strconv.ParseInt(owner, 10, 64)
	if err != nil || lock == d.owner {
		return lock == d.owner, nil //nolint:nilerr // It was an owner in the store that this one was copied from.
	}
	err = q.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = ?)`, lock).Scan(&alive)
	return alive, err
}

// Size implements sqlstore.Database.
func (*database) Size(ctx context.Context, q sqlstore.Querier) (size int64, err error) {
	err = q.QueryRowContext(ctx, "SELECT bytes FROM store").Scan(&size)
	return size, err
}

// Explain implements sqlstore.Database.
func (d *database) Explain(err error) error {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil, errors.Is(err, store.ErrKeyConflict):
		return err
	case d.closed.Load():
		return ErrClosed
	case failure != nil && failure.Code == diskFull:
		return fmt.Errorf("%s: %w: %w; free space on its disk, or raise the store's size limit", d.name, ErrFull, err)
	case failure != nil && failure.Code == lockNotAvailable:
		return fmt.Errorf("%s: %w: it has been locked for %v; end the session that holds its table deskhand.store", d.name, ErrBusy, sqlstore.BusyTimeout)
	}
	return fmt.Errorf("%s: %w", d.name, err)
}

// Close implements sqlstore.Database.
func (d *database) Close() error {
	d.closed.Store(true)
	if d.writer != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		// The server would free the lock only a moment after Close has returned.
		_, _ = d.writer.ExecContext(ctx, "SELECT pg_advisory_unlock_all()")
		d.dropWriter()
	}
	return d.pool.Close()
}
