package storetest

import (
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func (s suite) history() {
	ctx, now := s.Context(), time.Now()
	record := func(key, session string, age time.Duration, fill string) store.HistoryRecord {
		return store.HistoryRecord{Kind: "entry", Key: key, Session: session, Time: now.Add(-age), Body: []byte(strings.Repeat(fill, 10_000))}
	}
	want := func(query store.HistoryQuery, fills string) {
		s.Helper()
		query.Kind = "entry"
		records, err := s.store.History(ctx, query)
		got := ""
		for _, r := range records {
			got += string(r.Body[:1])
		}
		if err != nil || got != fills {
			s.Errorf("%+v: got %q, %v, want %q", query, got, err, fills)
		}
	}
	s.must(s.store.SaveHistory(ctx, []store.HistoryRecord{
		record("1", "a", 3*time.Hour, "1"), record("2", "b", 3*time.Minute, "2"), record("3", "a", 2*time.Minute, "x"),
		record("4", "a", time.Minute, "4"), record("5", "b", time.Minute, "\x00"), {Kind: "other", Key: "1", Session: "c", Time: now, Body: []byte("y")},
	}))
	s.must(s.store.SaveHistory(ctx, []store.HistoryRecord{record("3", "a", 2*time.Minute, "3")}))
	want(store.HistoryQuery{}, "1234\x00")
	want(store.HistoryQuery{Session: "a", Limit: 2}, "34")
	want(store.HistoryQuery{Key: "2"}, "2")
	want(store.HistoryQuery{Since: now.Add(-time.Hour), Session: "a"}, "34")

	s.must(s.store.PruneHistory(ctx, time.Hour, 1<<20))
	want(store.HistoryQuery{}, "234\x00")
	s.must(s.store.PruneHistory(ctx, time.Hour, 35_000))
	want(store.HistoryQuery{}, "34\x00")
	for _, step := range []struct {
		session, left string
		found         bool
	}{{"b", "34", true}, {"b", "34", false}, {"", "", true}} {
		if found, err := s.store.DeleteHistory(ctx, step.session); err != nil || found != step.found {
			s.Errorf("%+v: found %v, %v", step, found, err)
		}
		want(store.HistoryQuery{}, step.left)
	}
}
