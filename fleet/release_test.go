package fleet_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

func TestKeysOfAReleasedStoreReplayInAFleet(t *testing.T) {
	dir, config := t.TempDir(), allowAll
	copied := os.CopyFS(dir, os.DirFS("../sqlitestore/testdata/release-0d87162"))
	db, _ := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	_, renewed := db.Exec("UPDATE journal SET time = ?", time.Now().UnixNano()) // Keys last seven days.
	closed := db.Close()
	store, err := sqlitestore.Open(t.Context(), dir, sqlitestore.Options{})
	if err := errors.Join(copied, renewed, closed, err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	config.Store = store

	withGate(t, config, func(r *rig) {
		var want struct{ Outcomes map[string]messages.Outcome }
		text, _ := os.ReadFile(filepath.Join(dir, "contents.json"))
		r.must(json.Unmarshal(text, &want))
		calls, err := os.ReadFile(filepath.Join(dir, "calls.jsonl"))
		r.must(err)
		a := r.addNode("a", nodeSpec{})
		s := r.open("later", deskhand.SessionOptions{})
		for line := range bytes.Lines(calls) {
			var raw deskhand.RawCall
			r.must(json.Unmarshal(line, &raw))
			var res deskhand.Result
			if raw.Tool != "" {
				res, _ = s.Call(r.Context(), raw)
			} else {
				res, _ = s.DoJSON(r.Context(), line)
			}
			if !res.Replayed || res.Outcome != want.Outcomes[raw.IdempotencyKey] {
				r.Errorf("%s: %s", raw.IdempotencyKey, res.Text())
			}
		}
		s.want(`{"action":"type","text":"other","idempotency_key":"type"}`, messages.NotSent, messages.CodeIdempotencyConflict)
		r.wantEffects(a, 0)
	})
}
