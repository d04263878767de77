package sqlitestore

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// contents is what a release read back from the store that it wrote.
type contents struct {
	Outcomes map[string]messages.Outcome // by idempotency key
	Journal  []messages.JournalEntry
	Grants   []messages.Grant
}

// releasedStore copies the store of release 0d87162 to a new folder.
func releasedStore(t *testing.T) (dir string, want contents) {
	dir = t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/release-0d87162")))
	text, err := os.ReadFile(filepath.Join(dir, "contents.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	return dir, want
}

func wantSame[T any](t *testing.T, got, want []T, when func(*T) *time.Time) {
	t.Helper()
	for i := range got {
		*when(&got[i]) = when(&got[i]).UTC()
	}
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func entryTime(e *messages.JournalEntry) *time.Time { return &e.Time }

func TestReleasedStoreOpensWholeAndItsKeysReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, want := releasedStore(t)
		time.Sleep(time.Until(want.Journal[0].Time) + time.Hour) // The fake clock must be within the keys' seven days.
		desktop := sim.NewDriver(sim.DriverOptions{})
		engine, err := deskhand.New(deskhand.Config{Store: open(t, dir, Options{}), Driver: driverio.Config{InProcess: desktop.Run}})
		must(t, err)
		defer engine.Close()

		journal, err := engine.Journal(t.Context(), messages.JournalFilter{})
		must(t, err)
		wantSame(t, journal, want.Journal, entryTime)
		grants, err := engine.Grants(t.Context())
		must(t, err)
		wantSame(t, grants, want.Grants, func(g *messages.Grant) *time.Time { return &g.Created })

		session, err := engine.Session("later")
		must(t, err)
		calls, err := os.ReadFile(filepath.Join(dir, "calls.jsonl"))
		must(t, err)
		for line := range bytes.Lines(calls) {
			var raw deskhand.RawCall
			must(t, json.Unmarshal(line, &raw))
			var result deskhand.Result
			if raw.Tool != "" {
				result, err = session.Call(t.Context(), raw)
			} else {
				result, err = session.DoJSON(t.Context(), line)
			}
			if !result.Replayed || result.Outcome != want.Outcomes[raw.IdempotencyKey] {
				t.Errorf("%s: outcome %s, replayed %t: %v", raw.IdempotencyKey, result.Outcome, result.Replayed, err)
			}
		}
		_, err = session.Do(t.Context(), deskhand.Action{Kind: messages.Type, Text: "other", IdempotencyKey: "type"})
		wantError(t, err, messages.CodeIdempotencyConflict)
		if effects := desktop.Effects(); len(effects) > 0 {
			t.Errorf("repeats reached the desktop: %+v", effects)
		}

		// There is no approver, so only the release's grant can allow this click.
		_, err = session.Do(t.Context(), deskhand.Action{Kind: messages.Capture, App: "Mousepad"})
		must(t, err)
		_, err = session.Do(t.Context(), deskhand.Action{Kind: messages.Click, Element: new(0)})
		must(t, err)
	})
}

func TestProcessesMigrateOneStoreAtOnce(t *testing.T) {
	dir, want := releasedStore(t)
	var workers []worker
	for range 4 {
		workers = append(workers, startWorker(t, dir))
	}
	for _, w := range workers {
		if !w.won.Scan() {
			t.Error("a process could not open the store and write to it")
		}
		_ = w.Process.Kill()
		_ = w.Wait()
	}
	journal, err := open(t, dir, Options{}).Journal(t.Context(), messages.JournalFilter{Session: "released"})
	must(t, err)
	wantSame(t, journal, want.Journal[:len(want.Journal)-1], entryTime) // The last entry is the turn.
}

func TestMigrationThatLosesTheRaceDoesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, _ := releasedStore(t)
		winner := outsider(t, dir)
		execute(t, winner, "BEGIN IMMEDIATE;"+migrationsFrom(1))
		opened := make(chan error)
		go func() {
			s, err := Open(t.Context(), dir, Options{})
			if err == nil {
				err = s.Close()
			}
			opened <- err
		}()
		synctest.Wait() // Open has seen format 1, and waits for the write lock.
		execute(t, winner, "COMMIT")
		must(t, <-opened)
	})
}
