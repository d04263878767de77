package server_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

func keeping(s setup, kept deskhand.Store) setup {
	s.store, s.options.History = kept, server.History{Keep: true}
	return s
}

func TestHistoryOutlastsARestartAndHoldsNoTypedText(t *testing.T) {
	dir := t.TempDir()
	s := keeping(allowAll, openStore(t, dir))
	s.tcp = true
	r := newRig(t, s)
	client := r.mcpAs("Night shift", r.newToken("ada", ""), nil)
	client.want("", captureForm)
	client.want("", `{"action":"type","element":0,"text":"hunter2"}`)
	client.want(messages.CodeElementNotFound, `{"action":"type","element":77,"text":"hunter2"}`)
	client.want(messages.CodeElementNotFound, `{"action":"click","element":77}`)
	client.want(messages.CodeConditionUnsatisfied, `{"action":"wait_for","label":"hunter2 \"!","seconds":0.1}`)
	client.want(messages.CodeWindowNotFound, `{"action":"capture","app":"hunter2"}`)
	r.mcpAs("other", token, nil).want("", `{"action":"list_apps"}`)
	_, path := r.card("Night shift", "id")
	r.stop()

	r = newRig(t, s)
	hourAgo := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	for query, want := range map[string]string{
		"": `["other","Night shift"]`, "client=NIGHT": `["Night shift"]`, "owner=ada": `["Night shift"]`, "place=zenity&since=" + hourAgo: `["Night shift"]`,
		"until=" + hourAgo: `[]`, "client=%25": `[]`,
	} {
		if got := r.admin("/v1/history?" + query).get("sessions.#.client"); got != want && got != `["Night shift","other"]` || len(got) != len(want) {
			t.Errorf("%s found %s, want %s", query, got, want)
		}
	}
	r.want(400, adminToken, "GET /v1/history?since=yesterday", "")
	timeline := r.admin(path + "/timeline")
	const calls = `timeline.#(kind=="action")#.steps.0|`
	picture := "/v1/pictures/" + timeline.get(calls+"1.picture.version")
	if got := timeline.get(calls + "1.[app,element.label,characters,outcome]"); got != `["Zenity","Name",7,"delivered"]` ||
		!strings.Contains(timeline.get(calls+"3.reason"), "capture again") || !strings.HasPrefix(r.admin(picture).body, "\x89PNG") {
		t.Errorf("the typing is %s, in %s", got, timeline.body)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "state.db*"))
	for _, name := range files {
		if content, _ := os.ReadFile(name); strings.Contains(string(content), "hunter2") {
			t.Errorf("%s holds the typed text", name)
		}
	}

	r.want(400, adminToken, "DELETE /v1/history?client=other", "")
	r.want(204, adminToken, "DELETE "+path+"/timeline", "")
	for _, gone := range []string{"GET " + path + "/timeline", "GET " + picture, "DELETE " + path + "/timeline"} {
		r.want(404, adminToken, gone, "")
	}
	if got := r.admin("/v1/history").get("sessions.#.client"); got != `["other"]` {
		t.Errorf("%s are left", got)
	}
}

func TestRetriesAgainstAPauseEraseNothing(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		client.want("", clickName)
		_, path := r.card("test", "id")
		r.want(204, adminToken, "POST "+path+"/pause", "")
		for range 120 {
			client.want(messages.CodeHumanHasControl, captureForm)
			client.want(messages.CodeHumanHasControl, clickName)
			time.Sleep(time.Second)
		}
		if got := r.admin(path + "/timeline").get(`timeline.#(kind=="action")#.[action,repeats]`); got != `[["capture"],["click"],["capture",119],["click",119]]` {
			r.Errorf("the timeline has %s", got)
		}
		if rate, _ := r.card("test", "calls_per_minute"); rate != "120" {
			r.Errorf("it makes %s calls a minute", rate)
		}
	})
}

func TestTimelineSaysWhatItHasDropped(t *testing.T) {
	for name, s := range map[string]setup{"in memory": allowAll, "in the store": keeping(allowAll, store.NewMemory())} {
		simulated(t, s, func(r *rig) {
			session, err := r.engine.Session("long")
			r.must(err)
			for i := range 300 {
				session.DoJSON(r.Context(), fmt.Appendf(nil, `{"action":%q}`, []string{"list_apps", "list_windows"}[i%2]))
				synctest.Wait()
			}
			time.Sleep(time.Second)
			timeline := r.admin("/v1/sessions/long/timeline?limit=1000")
			dropped, kept := timeline.getInt("timeline.0.number"), timeline.getInt("timeline.#")
			if dropped+kept < 300 || (dropped == 0) != s.options.History.Keep {
				r.Errorf("%s: %d were dropped, and %d kept", name, dropped, kept)
			}
			r.must(session.Close())
			time.Sleep(31 * 24 * time.Hour)
			r.want(404, adminToken, "GET /v1/sessions/long/timeline", "")
		})
	}
}

// historyStore is a store whose history can be made to fail.
type historyStore struct {
	deskhand.Store
	broken atomic.Bool
}

func (s *historyStore) SaveHistory(ctx context.Context, records []store.HistoryRecord) error {
	if s.broken.Load() {
		return errors.New("the disk is away")
	}
	return s.Store.SaveHistory(ctx, records)
}

func TestHistoryThatCannotBeSavedStopsNothingAndCatchesUp(t *testing.T) {
	kept := &historyStore{Store: store.NewMemory()}
	kept.broken.Store(true)
	simulated(t, keeping(allowAll, kept), func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		client.want("", clickName)
		_, path := r.card("test", "id")
		client.Close()
		time.Sleep(time.Hour)
		kept.broken.Store(false)
		time.Sleep(time.Minute)
		if got := r.admin(path + "/timeline").get(`timeline.#(kind=="action")#.action`); got != `["capture","click"]` {
			r.Errorf("the history has %s", got)
		}
	})
}

func TestARunningBatchIsListedUntilItEnds(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		done := client.start(r.Context(), `{"action":"batch","steps":[{"action":"type","element":0,"text":"hunter2"},{"action":"wait","seconds":20}]}`)
		time.Sleep(10 * time.Second)
		overview := r.admin("/v1/overview")
		if got := overview.get("sessions.0.batch.[actions,done.#.characters,times.#]"); got != `[["type","wait"],[7],2]` || strings.Contains(overview.body, "hunter2") {
			r.Errorf("the overview is %s", overview.body)
		}
		<-done
		if batch, _ := r.card("test", "batch"); batch != "" {
			r.Errorf("after its end, the batch is %s", batch)
		}
	})
}
