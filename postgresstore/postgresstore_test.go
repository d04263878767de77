package postgresstore_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/testrig/pgtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/storetest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/postgresstore"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// database is the server's one database, without the store's tables.
type database struct {
	*testing.T
	url, keyFile string
}

func empty(t *testing.T, url string) database {
	d := database{t, url, filepath.Join(t.TempDir(), "postgres.key")}
	d.execute("DROP SCHEMA IF EXISTS deskhand CASCADE")
	return d
}

func (d database) want(want, err error) {
	d.Helper()
	if !errors.Is(err, want) {
		d.Fatalf("got %v, want %v", err, want)
	}
}

func (d database) execute(script string) {
	d.Helper()
	conn, err := pgx.Connect(d.Context(), d.url)
	d.want(nil, err)
	defer conn.Close(d.Context())
	_, err = conn.Exec(d.Context(), script)
	d.want(nil, err)
}

func (d database) tryOpen(l storetest.Limits) (*postgresstore.Store, error) {
	s, err := postgresstore.Open(d.Context(), d.url, postgresstore.Options{KeyFile: d.keyFile, MaxAge: l.MaxAge, MaxEntries: l.MaxEntries, MaxBytes: l.MaxBytes, Logger: l.Logger})
	if err == nil {
		d.Cleanup(func() { d.want(nil, s.Close()) })
	}
	return s, err
}

func (d database) open(limits storetest.Limits) *postgresstore.Store {
	d.Helper()
	s, err := d.tryOpen(limits)
	d.want(nil, err)
	return s
}

func (d database) begin(s store.Store, key string) (*messages.JournalEntry, error) {
	_, prior, err := s.Begin(d.Context(), storetest.Click(key))
	return prior, err
}

func second[T any](_ T, err error) error { return err }

func TestOnARealServer(t *testing.T) {
	url := pgtest.URL(t)
	storetest.Run(t, func(t *testing.T) store.Store { return empty(t, url).open(storetest.Limits{}) })
	storetest.RunLimits(t, func(t *testing.T, limits storetest.Limits) store.Store { return empty(t, url).open(limits) })
	for name, test := range map[string]func(database){
		"StoresThatStartAtOnceNeverShareAKey":    database.race,
		"AClosedStoresIntentReadsAsUnknown":      database.owners,
		"BrokenConnectionsAreMadeAgain":          database.reconnect,
		"AnotherKeyIsRefusedAndALostOneReplaced": database.keys,
		"ItStartsAsACopyOfSQLite":                database.copied,
		"ANewerFormatIsRefused":                  database.newer,
	} {
		t.Run(name, func(t *testing.T) { test(empty(t, url)) })
	}
}

func (d database) race() {
	const keys = 20
	var won atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			s, err := d.tryOpen(storetest.Limits{})
			for key := 0; err == nil && key < keys; key++ {
				var prior *messages.JournalEntry
				if prior, err = d.begin(s, fmt.Sprint(key)); prior == nil {
					won.Add(1)
				}
			}
			if err != nil {
				d.Error(err)
			}
		})
	}
	if group.Wait(); won.Load() != keys {
		d.Errorf("%d keys were won %d times", keys, won.Load())
	}
}

func (d database) owners() {
	first, other := d.open(storetest.Limits{}), d.open(storetest.Limits{})
	d.want(nil, second(d.begin(first, "k")))
	if prior, err := d.begin(other, "k"); prior == nil || !prior.Pending {
		d.Errorf("while its owner lives: %+v, %v", prior, err)
	}
	d.want(nil, first.Close())
	d.want(postgresstore.ErrClosed, second(d.begin(first, "k")))
	if prior, err := d.begin(other, "k"); prior == nil || prior.Pending || prior.Outcome != messages.Unknown {
		d.Errorf("after its owner's end: %+v, %v", prior, err)
	}
}

func (d database) reconnect() {
	s := d.open(storetest.Limits{})
	id, _, err := s.Begin(d.Context(), storetest.Click("k"))
	d.want(nil, errors.Join(err, second(s.Grants(d.Context()))))
	d.execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid != pg_backend_pid()")
	d.want(nil, second(s.Grants(d.Context())))
	d.want(nil, s.Finish(d.Context(), id, store.Settlement{Outcome: messages.Delivered}))
	if prior, err := d.begin(s, "k"); prior == nil || prior.Outcome != messages.Delivered {
		d.Errorf("the key is held by %+v (%v)", prior, err)
	}
}

func (d database) keys() {
	d.want(nil, second(d.begin(d.open(storetest.Limits{}), "k")))
	d.want(nil, os.WriteFile(d.keyFile, make([]byte, 32), 0o600))
	d.want(postgresstore.ErrOtherKey, second(d.tryOpen(storetest.Limits{})))
	d.want(nil, os.Remove(d.keyFile))
	d.want(postgresstore.ErrOtherKey, second(d.tryOpen(storetest.Limits{})))
	d.execute("UPDATE deskhand.store SET key_check = NULL")
	d.want(store.ErrKeyInDoubt, second(d.begin(d.open(storetest.Limits{}), "k")))
}

func (d database) copied() {
	ctx, chat := d.Context(), store.ConversationID{Agent: "a", Name: "c"}
	from, err := sqlitestore.Open(ctx, d.TempDir(), sqlitestore.Options{})
	d.want(nil, err)
	defer from.Close()
	id, _, err := from.Begin(ctx, storetest.Click("k"))
	d.want(nil, errors.Join(err, from.Finish(ctx, id, store.Settlement{Outcome: messages.Delivered, OK: true}), second(d.begin(from, "")),
		from.Grant(ctx, messages.Grant{Key: "cua:*"}), from.SaveConversation(ctx, chat, []byte("state"))))
	for range 2 { // The second time, the tables are there.
		s, err := postgresstore.Open(ctx, d.url, postgresstore.Options{KeyFile: d.keyFile, From: from})
		d.want(nil, err)
		defer s.Close()
		if prior, err := d.begin(s, "k"); prior == nil || !prior.OK || prior.ID != id {
			d.Errorf("the key is held by %+v (%v)", prior, err)
		}
		grants, _ := s.Grants(ctx)
		if state, _, _ := s.Conversation(ctx, chat); string(state) != "state" || len(grants) != 1 {
			d.Errorf("the conversation is %q, and the grants are %+v", state, grants)
		}
		d.want(nil, second(d.begin(s, "")))
	}
}

func (d database) newer() {
	s := d.open(storetest.Limits{})
	d.execute("UPDATE deskhand.store SET format = format + 1")
	d.want(postgresstore.ErrNewer, second(d.begin(s, "k")))
	d.want(postgresstore.ErrNewer, second(d.tryOpen(storetest.Limits{})))
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, url := range []string{"postgres://ada:hunter2@host:port/db", "postgres://ada:hunter2@/db?host=" + t.TempDir()} {
		_, err := postgresstore.Open(t.Context(), url, postgresstore.Options{KeyFile: filepath.Join(t.TempDir(), "key")})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
