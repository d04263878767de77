package storetest

import (
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// finished is a Click that was delivered that long ago.
func finished(key string, age time.Duration) store.Finished {
	f := store.Finished(Click(key))
	f.Entry.Outcome, f.Entry.Time = messages.Delivered, time.Now().Add(-age)
	return f
}

func (s suite) imports() {
	s.must(s.store.Import(s.Context(), []store.Finished{finished("expired", 2*store.KeyLifetime)}))
	taken := s.begin(Click("taken"))
	refused := finished("refused", 0)
	refused.Entry.Outcome = messages.Refused
	keyed := []store.Finished{finished("expired", 0)}
	for n := range 21 {
		keyed = append(keyed, finished(fmt.Sprint(n), 0))
	}
	s.must(s.store.Import(s.Context(), append([]store.Finished{finished("", 0), refused, finished("taken", 0)}, keyed...)))
	keyed = append(keyed, finished("recorded", 0))
	recorded := &keyed[len(keyed)-1].Entry
	s.must(s.store.Record(s.Context(), *recorded))
	recorded.ID = s.journal(messages.JournalFilter{Limit: 1})[0].ID
	s.must(s.store.Import(s.Context(), keyed))
	s.must(s.store.Import(s.Context(), keyed))
	if held, err := s.store.Lookup(s.Context(), "", "recorded", nil); held == nil || held.ID != recorded.ID {
		s.Errorf("an entry that gained its key reads as %+v (%v)", held, err)
	}

	for i := range keyed {
		want := &keyed[i].Entry
		if held := s.holder(want.IdempotencyKey); held == nil || held.Outcome != messages.Delivered || held.Pending || !held.Time.Equal(want.Time) {
			s.Errorf("key %s is held by %+v", want.IdempotencyKey, held)
		}
	}
	asked := []store.OwnedKey{{Key: "refused"}, {Owner: "ada", Key: "taken"}}
	for i := range keyed {
		asked = append(asked, store.OwnedKey{Key: keyed[i].Entry.IdempotencyKey})
	}
	if got, err := s.store.TakenKeys(s.Context(), asked); !slices.Equal(got, append([]bool{false, false}, slices.Repeat([]bool{true}, len(keyed))...)) {
		s.Errorf("the keys are taken as %v (%v)", got, err)
	}
	if free, first := s.holder("refused"), s.holder("taken"); free != nil || first == nil || first.ID != taken {
		s.Errorf("a refused input's key is held by %+v, and one that was taken by %+v", free, first)
	}
	if entries := s.journal(messages.JournalFilter{}); len(entries) != 5+len(keyed) {
		s.Errorf("the journal has %d entries, want %d", len(entries), 5+len(keyed))
	}
}

func (s suite) forget() {
	others := finished("a/1", 0)
	others.Entry.Owner = "ada"
	s.must(s.store.Import(s.Context(), []store.Finished{finished("a/1", 0), finished("a/é", 0), finished("a0", 0), finished("a", 0), others}))
	s.begin(Click("a/pending"))
	s.must(s.store.ForgetKeys(s.Context(), "", "a/"))
	for key, kept := range map[string]bool{"a/1": false, "a/é": false, "a0": true, "a": true, "a/pending": true} {
		if held := s.holder(key); (held != nil) != kept {
			s.Errorf("key %s is held by %+v", key, held)
		}
	}
	if held, err := s.store.Lookup(s.Context(), "ada", "a/1", others.Fingerprint); held == nil {
		s.Errorf("another owner's key was forgotten (%v)", err)
	}
	if entries := s.journal(messages.JournalFilter{}); len(entries) != 6 {
		s.Errorf("the journal has %+v", entries)
	}
}
