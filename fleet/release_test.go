package fleet_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/etcdserver"
	"github.com/deskhand-engine/deskhand/internal/store"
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

// release is what 85e8e1d wrote, moved on by whole days so that its keys are live.
type release struct {
	Etcd    map[string]string
	Journal []messages.JournalEntry
	Grants  []messages.Grant
	store   *sqlitestore.Store
}

const releaseDir = "testdata/release-85e8e1d"

func openRelease(t *testing.T) (r release) {
	const day = 24 * time.Hour
	written, dir := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), t.TempDir()
	shift := time.Since(written).Truncate(day) - day
	text, unread := os.ReadFile(releaseDir + "/contents.json")
	text = bytes.ReplaceAll(text, []byte(written.Format(time.DateOnly)), []byte(written.Add(shift).Format(time.DateOnly)))
	text = regexp.MustCompile(`/\d{19}-`).ReplaceAllFunc(text, func(name []byte) []byte {
		nanos, _ := strconv.ParseInt(string(name[1:20]), 10, 64)
		return fmt.Appendf(nil, "/%d-", nanos+int64(shift))
	})
	copied := os.CopyFS(dir, os.DirFS(releaseDir))
	db, _ := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	_, moved := db.Exec("UPDATE journal SET time = time + ?1; UPDATE grants SET created = created + ?1", int64(shift))
	_, renewed := db.Exec("UPDATE chats SET updated = ?", time.Now().UnixNano())
	err := errors.Join(unread, json.Unmarshal(text, &r), copied, moved, renewed, db.Close())
	if err == nil {
		r.store, err = sqlitestore.Open(t.Context(), dir, sqlitestore.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.store.Close() })
	return r
}

// Its etcd is full too, as version 1 left every busy fleet's in the end.
func TestAReleasedFleetIsMigratedWhole(t *testing.T) {
	released, config := openRelease(t), deskhand.Config{}
	config.Store = released.store
	withEtcd(t, config, func(cluster *etcdserver.Cluster, certs string) {
		secret, err := os.ReadFile(releaseDir + "/secret")
		err = errors.Join(err, os.WriteFile(filepath.Join(certs, "node", "secret"), secret, 0o600))
		for key, value := range released.Etcd {
			err = errors.Join(err, cluster.Put(t.Context(), key, []byte(value)))
		}
		if err = errors.Join(err, cluster.Fill(t.Context()), cluster.Free(t.Context())); err != nil {
			t.Fatal(err)
		}
	}, func(r *rig) {
		if left := r.stored("keys/"); left != "" {
			r.Errorf("etcd still has:\n%s", left)
		}
		a := r.addNode("a", nodeSpec{})
		for key, want := range map[string]struct {
			owner   string
			outcome messages.Outcome
		}{
			"alone": {"ada", messages.Delivered}, "plain": {"", messages.Delivered}, "owned": {"ada", messages.Delivered},
			"crashed": {"", messages.Unknown}, "pending": {"", messages.Unknown},
		} {
			s := r.open(key, deskhand.SessionOptions{Owner: want.owner})
			if res, _ := s.Do(r.Context(), deskhand.Action{Kind: messages.Type, Text: key, IdempotencyKey: key}); !res.Replayed || res.Outcome != want.outcome {
				r.Errorf("%s: %s", key, res.Text())
			}
			s.want(`{"action":"type","text":"other","idempotency_key":"`+key+`"}`, messages.NotSent, messages.CodeIdempotencyConflict)
		}
		r.wantEffects(a, 0)

		r.eventually("the old input to leave etcd", func() bool { return r.stored("inputs/") == "" })
		journal, err := r.engine.Journal(r.Context(), messages.JournalFilter{})
		r.must(err)
		same := func(a, b messages.JournalEntry) bool { a.Time = a.Time.UTC(); return a == b }
		if n := len(released.Journal); len(journal) != n+1 || !slices.EqualFunc(journal[:n], released.Journal, same) || journal[n].IdempotencyKey != "pending" {
			r.Errorf("the journal is\n%+v\nand was\n%+v", journal, released.Journal)
		}
		grants, _ := r.engine.Grants(r.Context())
		state, _, _ := released.store.Conversation(r.Context(), store.ConversationID{Agent: "sim", Name: "chat"})
		chat, _ := released.store.ClaimChat(r.Context(), store.ChatClaim{ID: "again", Owner: "ada", Key: "chat", Fingerprint: []byte("deploy")})
		if len(grants) != len(released.Grants) || len(grants) == 0 || string(state) != "state" || chat == nil || chat.CallID != "call" {
			r.Errorf("the grants are %+v, the conversation is %q, and the chat %+v", grants, state, chat)
		}
		old, err := r.engine.FindSession("released-owned")
		r.must(err)
		if info := (session{old, r}).info(); info.Owner != "ada" || info.Note != "a note" {
			r.Errorf("a released session is %+v", info)
		}
	})
}
