package storetest

import (
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func (s suite) accessRules() {
	token := store.AccessRule{Kind: "token", Name: "ci", Owner: "Zoë", Digest: "ab12", Created: time.Unix(1, 0)}
	bar := store.AccessRule{Kind: "bar", Name: "ci", Reason: "it's looping", Created: time.Unix(2, 0)}
	want := func(rules ...store.AccessRule) {
		s.Helper()
		if got, err := s.store.AccessRules(s.Context()); err != nil || !slices.Equal(got, rules) {
			s.Errorf("got %+v, %v, want %+v", got, err, rules)
		}
	}
	for i, rule := range []store.AccessRule{token, bar, {Kind: "token", Name: "ci", Digest: "other"}} {
		if added, err := s.store.AddAccessRule(s.Context(), rule); err != nil || added != (i < 2) {
			s.Errorf("%+v: added %v, %v", rule, added, err)
		}
	}
	want(token, bar)
	for _, existed := range []bool{true, false} {
		if found, err := s.store.RemoveAccessRule(s.Context(), "token", "ci"); err != nil || found != existed {
			s.Errorf("found %v, %v", found, err)
		}
	}
	want(bar)
}
