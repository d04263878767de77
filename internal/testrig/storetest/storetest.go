// Package storetest holds the tests that every store must pass.
package storetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Run runs each test on an empty store from open.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(suite){
		"IntentReadsAsUnknownUntilFinished":  suite.intent,
		"RepeatGetsTheFirstOutcome":          suite.repeat,
		"OneOfManyClaimsWins":                suite.race,
		"KeyExpiresUnlessPending":            suite.expiry,
		"FinishSurvivesItsCaller":            suite.cancelledFinish,
		"RecordKeepsTextAndClaimsNoKey":      suite.record,
		"OwnersShareNothing":                 suite.owners,
		"ChatKeyIsHeldUnlessNothingWasSent":  suite.chatKeys,
		"UnansweredChatStandsForItsRepeats":  suite.chatRepeats,
		"ConversationsAreReplacedAndDeleted": suite.conversations,
		"ImportKeepsKeysAndMayBeRepeated":    suite.imports,
		"KeysAreForgottenByOwnerAndPrefix":   suite.forget,
		"AccessRulesAreOnePerKindAndName":    suite.accessRules,
		"HistoryIsKeptWithinItsLimits":       suite.history,
		"JournalFilters":                     suite.filters,
		"GrantsAreOnePerKeyAndAppAndRevoked": suite.grants,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	store store.Store
}

var delivered = store.Settlement{Outcome: messages.Delivered, OK: true, Code: "code", Effect: "confirmed", MayStillLand: true}

// Click returns an intent with the idempotency key, if any, and the fingerprint "click".
func Click(key string) store.Intent {
	return store.Intent{
		Entry:       messages.JournalEntry{Kind: messages.EntryInput, Session: "s", Action: "click", CallID: "call", IdempotencyKey: key},
		Fingerprint: []byte("click"),
	}
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) begin(intent store.Intent) int64 {
	s.Helper()
	id, prior, err := s.store.Begin(s.Context(), intent)
	if id == 0 || prior != nil || err != nil {
		s.Fatalf("Begin returned %d, %+v, %v", id, prior, err)
	}
	return id
}

func (s suite) holder(key string) *messages.JournalEntry {
	s.Helper()
	entry, err := s.store.Lookup(s.Context(), "", key, []byte("click"))
	s.must(err)
	return entry
}

func (s suite) journal(filter messages.JournalFilter) []messages.JournalEntry {
	s.Helper()
	entries, err := s.store.Journal(s.Context(), filter)
	s.must(err)
	return entries
}

func (s suite) wantOnly(want messages.JournalEntry) {
	s.Helper()
	got := s.journal(messages.JournalFilter{})
	if len(got) != 1 || !got[0].Time.Equal(want.Time) {
		s.Fatalf("got %+v, want %+v", got, want)
	}
	if got[0].Time = want.Time; got[0] != want {
		s.Errorf("got %+v, want %+v", got[0], want)
	}
}

func (s suite) intent() {
	intent := Click("")
	intent.Entry.Time = time.Now()
	want := intent.Entry
	intent.Entry.ID, intent.Entry.Outcome, intent.Entry.OK = 99, messages.Delivered, true
	want.ID, want.Outcome, want.Pending = s.begin(intent), messages.Unknown, true
	s.wantOnly(want)

	s.must(s.store.Finish(s.Context(), want.ID, delivered))
	s.must(s.store.Finish(s.Context(), want.ID+1, store.Settlement{Outcome: messages.Refused}))
	want.Outcome, want.OK, want.Code, want.Effect, want.Pending = messages.Delivered, true, "code", "confirmed", false
	want.MayStillLand = true
	s.wantOnly(want)
	if next := s.begin(intent); next <= want.ID {
		s.Errorf("id %d follows %d", next, want.ID)
	}
}

func (s suite) repeat() {
	for outcome, holds := range map[messages.Outcome]bool{
		messages.Delivered: true, messages.Unknown: true, messages.NotSent: false, messages.Refused: false,
	} {
		key := string(outcome)
		id := s.begin(Click(key))
		if held := s.holder(key); held == nil || !held.Pending || held.Time.IsZero() {
			s.Errorf("%s: unfinished, it is held by %+v", key, held)
		}
		s.must(s.store.Finish(s.Context(), id, store.Settlement{Outcome: outcome}))
		other := Click(key)
		other.Fingerprint = []byte("type")
		if !holds {
			s.begin(other)
			continue
		}
		again, prior, err := s.store.Begin(s.Context(), Click(key))
		if again != 0 || err != nil || prior == nil || prior.ID != id || prior.Outcome != outcome || prior.Pending {
			s.Errorf("%s: the repeat got %d, %+v, %v", key, again, prior, err)
		}
		_, _, beginErr := s.store.Begin(s.Context(), other)
		_, lookupErr := s.store.Lookup(s.Context(), "", key, other.Fingerprint)
		if !errors.Is(beginErr, store.ErrKeyConflict) || !errors.Is(lookupErr, store.ErrKeyConflict) {
			s.Errorf("%s: another action got %v and %v", key, beginErr, lookupErr)
		}
		if entries := s.journal(messages.JournalFilter{IdempotencyKey: key}); len(entries) != 1 {
			s.Errorf("%s: the journal has %+v", key, entries)
		}
	}
}

func (s suite) race() {
	var winners atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if _, prior, err := s.store.Begin(s.Context(), Click("k")); err != nil {
				s.Error(err)
			} else if prior == nil {
				winners.Add(1)
			}
		})
	}
	group.Wait()
	if winners.Load() != 1 {
		s.Errorf("%d claims won", winners.Load())
	}
}

func (s suite) expiry() {
	old, young := Click("old"), Click("young")
	old.Entry.Time = time.Now().Add(-store.KeyLifetime - time.Hour)
	young.Entry.Time = time.Now().Add(-store.KeyLifetime + time.Hour)
	id := s.begin(old)
	if s.holder("old") == nil {
		s.Error("a pending key expired")
	}
	s.must(s.store.Finish(s.Context(), id, delivered))
	s.must(s.store.Finish(s.Context(), s.begin(young), delivered))
	if s.holder("old") != nil || s.holder("young") == nil {
		s.Errorf("old is held by %+v, young by %+v", s.holder("old"), s.holder("young"))
	}
	s.begin(Click("old"))
}

func (s suite) cancelledFinish() {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	s.must(s.store.Finish(ctx, s.begin(Click("k")), delivered))
	if held := s.holder("k"); held == nil || held.Outcome != messages.Delivered {
		s.Errorf("got %+v", held)
	}
}

func (s suite) record() {
	entry := messages.JournalEntry{
		Time: time.Now(), Kind: messages.EntryApproval, Session: "'); DROP TABLE journal; --", Action: "007",
		Key: "cua:click:background", App: "日本語\xff", IdempotencyKey: "a\x00b", Answer: "once", CallID: "call",
	}
	s.must(s.store.Record(s.Context(), entry))
	entry.ID = 1
	s.wantOnly(entry)
	for _, key := range []string{"a\x00b", "a\x00c", "a", "A", "a "} {
		s.begin(Click(key))
	}
}

func (s suite) filters() {
	start := time.Now()
	for i, entry := range []messages.JournalEntry{
		{Kind: messages.EntryInput, Session: "a", Action: "click", Outcome: messages.Delivered},
		{Kind: messages.EntryApproval, Session: "a", Action: "type", CallID: "c"},
		{Kind: messages.EntryInput, Session: "b", Action: "type", Outcome: messages.Unknown, IdempotencyKey: "k"},
		{Kind: messages.EntryInput, Session: "a", Action: "type", Outcome: messages.Delivered, CallID: "c"},
	} {
		entry.Time = start.Add(time.Duration(i))
		s.must(s.store.Record(s.Context(), entry))
	}
	for filter, want := range map[messages.JournalFilter][]int64{
		{}:                                  {1, 2, 3, 4},
		{Limit: 2}:                          {3, 4},
		{Session: "a", Limit: 2}:            {2, 4},
		{Session: "%"}:                      nil,
		{Kind: messages.EntryApproval}:      {2},
		{Session: "a", Action: "type"}:      {2, 4},
		{Outcome: messages.Unknown}:         {3},
		{IdempotencyKey: "k"}:               {3},
		{CallID: "c"}:                       {2, 4},
		{CallID: "other"}:                   nil,
		{Since: start.Add(2)}:               {3, 4},
		{Since: start.AddDate(1000, 0, 0)}:  nil,
		{Since: start.AddDate(-1000, 0, 0)}: {1, 2, 3, 4},
	} {
		var got []int64
		for _, entry := range s.journal(filter) {
			got = append(got, entry.ID)
		}
		if !slices.Equal(got, want) {
			s.Errorf("%+v: got %v, want %v", filter, got, want)
		}
	}
}

func (s suite) grants() {
	now := time.Now()
	given := []messages.Grant{{Key: "b", Created: now}, {Key: "a", App: "Editor", Created: now}, {Key: "a"}}
	for _, grant := range append(given, messages.Grant{Key: "b", Created: now.Add(time.Hour)}) {
		s.must(s.store.Grant(s.Context(), grant))
	}
	want := func(grants []messages.Grant) {
		s.Helper()
		got, err := s.store.Grants(s.Context())
		if err != nil || !slices.EqualFunc(got, grants, func(a, b messages.Grant) bool {
			return a.Key == b.Key && a.App == b.App && a.Created.Equal(b.Created)
		}) {
			s.Errorf("got %+v, %v; want %+v", got, err, grants)
		}
	}
	want(given)
	for _, existed := range []bool{true, false} {
		if got, err := s.store.Revoke(s.Context(), "", "a", ""); got != existed || err != nil {
			s.Errorf("Revoke returned %v, %v; want %v", got, err, existed)
		}
	}
	want(given[:2])
}

func (s suite) owners() {
	for _, owner := range []string{"ada", "", "bob"} {
		intent := Click("k")
		intent.Entry.Owner, intent.Fingerprint = owner, []byte("click of "+owner)
		id := s.begin(intent)
		if got, err := s.store.Lookup(s.Context(), owner, "k", intent.Fingerprint); got == nil || got.ID != id || got.Owner != owner {
			s.Errorf("the key of %q gave %+v, %v", owner, got, err)
		}
		s.must(s.store.Grant(s.Context(), messages.Grant{Key: "k", Owner: owner}))
	}
	_, err := s.store.Revoke(s.Context(), "ada", "k", "")
	s.must(err)
	if got, err := s.store.Grants(s.Context()); len(got) != 2 || got[0].Owner != "" || got[1].Owner != "bob" {
		s.Errorf("got %+v, %v", got, err)
	}
}
