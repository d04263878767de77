package sqlitestore

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/testrig/storetest"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(workerVariable); dir != "" {
		os.Exit(work(dir))
	}
	goleak.VerifyTestMain(m)
}

var delivered = store.Settlement{Outcome: messages.Delivered, OK: true}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func open(t testing.TB, dir string, opts Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir, opts)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// outsider is another program's connection to the database in dir.
func outsider(t *testing.T, dir string) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func execute(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statements)
	must(t, err)
}

func click(t testing.TB, s *Store, intent store.Intent) error {
	id, _, err := s.Begin(t.Context(), intent)
	if err != nil {
		return err
	}
	return s.Finish(t.Context(), id, delivered)
}

func holder(t *testing.T, s *Store, key string) *messages.JournalEntry {
	t.Helper()
	entry, err := s.Lookup(t.Context(), "", key, []byte("click"))
	must(t, err)
	return entry
}

func TestConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, t.TempDir(), Options{}) })
}

func TestKeepsItsLimits(t *testing.T) {
	storetest.RunLimits(t, func(t *testing.T, limits storetest.Limits) store.Store { return open(t, t.TempDir(), Options(limits)) })
}

func TestOpensVersion1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts when the entries were made
		dir := t.TempDir()
		golden, err := os.ReadFile("testdata/version1.sql")
		must(t, err)
		execute(t, outsider(t, dir), string(golden))
		must(t, os.WriteFile(filepath.Join(dir, "state.key"), bytes.Repeat([]byte("k"), 32), 0o600))
		s := open(t, dir, Options{})

		done := holder(t, s, "done")
		if done == nil || !done.Time.Equal(time.Now()) || *done != (messages.JournalEntry{
			ID: 2, Time: done.Time, Kind: messages.EntryInput, Session: "s", Action: "click", Key: "cua:click:background",
			App: "Editor", IdempotencyKey: "done", Outcome: messages.Delivered, OK: true, Effect: "confirmed",
		}) {
			t.Errorf("got %+v", done)
		}
		if got := holder(t, s, "cut-off"); got == nil || got.Outcome != messages.Unknown || got.Pending {
			t.Errorf("got %+v", got)
		}
		if grants, err := s.Grants(t.Context()); len(grants) != 1 || grants[0].App != "Editor" {
			t.Errorf("got %+v, %v", grants, err)
		}
		must(t, click(t, s, storetest.Click("new")))

		layout := func(s *Store) (text string) {
			must(t, s.file.pool.QueryRowContext(t.Context(), "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema").Scan(&text))
			return strings.Join(strings.Fields(text), " ")
		}
		if old, fresh := layout(s), layout(open(t, t.TempDir(), Options{})); old != fresh {
			t.Errorf("the schema changed without a migration:\n%s\n%s", old, fresh)
		}
	})
}

func TestFilesArePrivateAndHoldNoTypedText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "50% of #1 é")
	s := open(t, dir, Options{})
	intent := storetest.Click("k")
	intent.Fingerprint = []byte("type correct horse")
	must(t, click(t, s, intent))
	hash := sha256.Sum256(intent.Fingerprint)
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("horse")) || bytes.Contains(data, hash[:]) {
			t.Errorf("%s gives the text away", path)
		}
		return nil
	}))
	must(t, s.Close())
	wantError(t, click(t, s, intent), ErrClosed)
	if owners, err := os.ReadDir(s.file.sibling("owners")); len(owners) != 0 || err != nil {
		t.Errorf("left behind: %v, %v", owners, err)
	}

}

func TestLostSecretLeavesKeysInDoubtUntilItIsRestored(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	must(t, click(t, s, storetest.Click("old")))
	must(t, s.Close())
	must(t, os.Rename(s.file.sibling("key"), s.file.sibling("key.saved")))

	s = open(t, dir, Options{})
	wantError(t, click(t, s, storetest.Click("old")), store.ErrKeyInDoubt)
	must(t, click(t, s, storetest.Click("new")))
	if _, err := s.Lookup(t.Context(), "", "new", []byte("other")); !errors.Is(err, store.ErrKeyConflict) || errors.Is(err, store.ErrKeyInDoubt) {
		t.Errorf("a key from after the loss gave %v", err)
	}
	must(t, s.Close())

	must(t, os.Rename(s.file.sibling("key.saved"), s.file.sibling("key")))
	if holder(t, open(t, dir, Options{}), "old") == nil {
		t.Error("the key was forgotten")
	}
}

func TestDeletedDatabaseIsNotReplacedInSilence(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	must(t, s.Close())
	must(t, os.Remove(s.file.path))
	_, err := Open(t.Context(), dir, Options{})
	wantError(t, err, ErrCorrupt)
}

func TestLogStaysSmall(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	for n := range 100 {
		must(t, click(t, s, storetest.Click(fmt.Sprint(n))))
	}
	log, err := os.Stat(s.file.path + "-wal")
	must(t, err)
	if log.Size() > 256<<10 {
		t.Errorf("the log has %d bytes", log.Size())
	}
}

func TestUnusableFileIsLeftAsItWas(t *testing.T) {
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		sql    string
		want   error
	}{
		"text":      {damage: func([]byte) []byte { return []byte("my notes\n") }, want: ErrCorrupt},
		"empty":     {damage: func([]byte) []byte { return nil }, want: ErrCorrupt},
		"truncated": {damage: func(b []byte) []byte { return b[:len(b)/2] }, want: ErrCorrupt},
		"clipped":   {damage: func(b []byte) []byte { return b[:len(b)-1] }, want: ErrCorrupt},
		"bad page":  {damage: func(b []byte) []byte { clear(b[2*pageBytes : 3*pageBytes]); return b }, want: ErrCorrupt},
		"foreign":   {sql: "PRAGMA application_id = 0", want: ErrCorrupt},
		"newer":     {sql: fmt.Sprint("PRAGMA user_version = ", currentFormat+1), want: ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, Options{})
			must(t, click(t, s, storetest.Click("k")))
			must(t, s.Close())
			if c.sql != "" {
				db := outsider(t, dir)
				execute(t, db, c.sql)
				must(t, db.Close())
			}
			before, err := os.ReadFile(s.file.path)
			must(t, err)
			if c.damage != nil {
				before = c.damage(before)
				must(t, os.WriteFile(s.file.path, before, 0o600))
			}

			_, err = Open(t.Context(), dir, Options{})
			wantError(t, err, c.want)
			if after, _ := os.ReadFile(s.file.path); !bytes.Equal(before, after) || !strings.Contains(err.Error(), s.file.path) {
				t.Errorf("the file changed, or is not named in: %v", err)
			}
		})
	}
}

func TestStopsWhenTheFileChangesUnderIt(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	execute(t, outsider(t, dir), fmt.Sprint("PRAGMA user_version = ", currentFormat+1))
	wantError(t, click(t, s, storetest.Click("")), ErrNewer)
	_, err := s.Grants(t.Context())
	wantError(t, err, ErrNewer)

	if runtime.GOOS == "windows" {
		return // where an open file cannot be removed
	}
	dir = t.TempDir()
	s = open(t, dir, Options{})
	must(t, click(t, s, storetest.Click("")))
	must(t, os.Remove(s.file.path))
	wantError(t, click(t, s, storetest.Click("")), ErrCorrupt)
	_, err = Open(t.Context(), dir, Options{})
	wantError(t, err, ErrCorrupt)
}

func TestFullStoreRecoversWhenItsKeysExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir(), Options{MaxEntries: 1, MaxBytes: 16 * pageBytes})
		key := func(n int) string { return fmt.Sprintf("%0500d", n) }
		var err error
		n := 0
		for ; err == nil && n < 1000; n++ {
			err = click(t, s, storetest.Click(key(n)))
		}
		wantError(t, err, ErrFull)
		time.Sleep(store.KeyLifetime + time.Second)
		must(t, click(t, s, storetest.Click(key(n))))
	})
}

func TestANetworkFileSystemGetsNoWriteAheadLog(t *testing.T) {
	dir := t.TempDir()
	if isRemote(dir) {
		t.Skip("the temporary folder is not local")
	}
	// The file is made locally, moved to a server, and then opened on that server itself.
	for n, remote := range []bool{false, true, false} {
		s, err := openOn(t.Context(), dir, Options{}, func(string) bool { return remote })
		must(t, err)
		must(t, click(t, s, storetest.Click(fmt.Sprint(n))))
		if shared := exists(s.file.path + "-shm"); shared != (n == 0) || holder(t, s, "0") == nil {
			t.Errorf("opening %d: shared memory is %t, and the first key is held by %+v", n, shared, holder(t, s, "0"))
		}
		must(t, s.Close())
	}
	storetest.Run(t, func(t *testing.T) store.Store {
		s, err := openOn(t.Context(), t.TempDir(), Options{}, func(string) bool { return true })
		must(t, err)
		t.Cleanup(func() { must(t, s.Close()) })
		return s
	})
}

func TestOutcomeOutlastsABusyStore(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, other := open(t, dir, Options{}), outsider(t, dir)
		id, _, err := s.Begin(t.Context(), storetest.Click("k"))
		must(t, err)
		must(t, s.file.exec("PRAGMA busy_timeout = 0")) // SQLite would sleep in real time
		execute(t, other, "BEGIN IMMEDIATE")
		wantError(t, s.Finish(t.Context(), id, delivered), ErrBusy)
		_, err = s.Grants(t.Context())
		must(t, err)
		execute(t, other, "ROLLBACK")
		if got := holder(t, s, "k"); got == nil || got.Outcome != messages.Delivered || got.Pending {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRevocationReachesOtherStores(t *testing.T) {
	dir := t.TempDir()
	engine, command := open(t, dir, Options{}), open(t, dir, Options{})
	must(t, engine.Grant(t.Context(), messages.Grant{Key: "k"}))
	revoked, err := command.Revoke(t.Context(), "", "k", "")
	must(t, err)
	if grants, err := engine.Grants(t.Context()); !revoked || len(grants) != 0 || err != nil {
		t.Errorf("revoked %v, yet got %v, %v", revoked, grants, err)
	}
}

func BenchmarkKeyedInput(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	for i := 0; b.Loop(); i++ {
		must(b, click(b, s, storetest.Click(fmt.Sprint(i))))
	}
}

func BenchmarkGrants(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	must(b, s.Grant(b.Context(), messages.Grant{Key: "k"}))
	for b.Loop() {
		_, err := s.Grants(b.Context())
		must(b, err)
	}
}

func BenchmarkOpenFullJournal(b *testing.B) {
	dir := b.TempDir()
	s := open(b, dir, Options{})
	must(b, s.Import(b.Context(), slices.Repeat([]store.Finished{{Entry: storetest.Click("").Entry}}, 50_000)))
	must(b, s.Close())
	for b.Loop() {
		must(b, open(b, dir, Options{}).Close())
	}
}
