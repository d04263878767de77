package sqlitestore

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestChatThatItsProcessLeftIsUnknownUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		reopen := func() *Store {
			s, err := Open(t.Context(), dir, Options{})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { s.Close() })
			return s
		}
		claim := func(s *Store, id, key string) *store.ChatRecord {
			earlier, err := s.ClaimChat(t.Context(), store.ChatClaim{ID: id, Key: key, Fingerprint: []byte("deploy")})
			if err != nil {
				t.Fatal(err)
			}
			return earlier
		}
		first := reopen()
		claim(first, "long", "k")
		time.Sleep(time.Hour)
		if err := first.UpdateChat(t.Context(), store.ChatRecord{ID: "long", Running: true}); err != nil {
			t.Fatal(err)
		}
		first.Close()

		second, want := reopen(), store.ChatRecord{ID: "long", Unanswered: true, Outcome: messages.Unknown}
		for _, key := range []string{"", "k"} {
			if got := claim(second, "repeat", key); got == nil || *got != want {
				t.Errorf("key %q repeats %+v", key, got)
			}
		}
		time.Sleep(store.RepeatWindow)
		if keyed, plain := claim(second, "a", "k"), claim(second, "b", ""); keyed == nil || plain != nil {
			t.Errorf("after the window, the key repeats %+v, and the request alone %+v", keyed, plain)
		}
		time.Sleep(store.ChatKeyLifetime)
		if got := claim(second, "c", "k"); got != nil {
			t.Errorf("an expired key repeats %+v", got)
		}
	})
}
