package storetest

import (
	"crypto/rand"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// claimChat returns the id of the new claim, and the record that stood in its way, if any.
func (s suite) claimChat(owner, key string) (string, *store.ChatRecord) {
	s.Helper()
	id := rand.Text()
	earlier, err := s.store.ClaimChat(s.Context(), store.ChatClaim{ID: id, Owner: owner, Key: key, Fingerprint: []byte("deploy")})
	s.must(err)
	return id, earlier
}

func (s suite) wantChatFree(owner, key string) string {
	s.Helper()
	id, earlier := s.claimChat(owner, key)
	if earlier != nil {
		s.Fatalf("owner %q and key %q repeat %+v", owner, key, earlier)
	}
	return id
}

func (s suite) wantChatRepeat(key string, want store.ChatRecord) {
	s.Helper()
	if _, earlier := s.claimChat("", key); earlier == nil || *earlier != want {
		s.Fatalf("key %q repeats %+v, want %+v", key, earlier, want)
	}
}

func (s suite) chatKeys() {
	s.must(s.store.UpdateChat(s.Context(), store.ChatRecord{ID: s.wantChatFree("", "k"), Unanswered: true, Outcome: messages.NotSent}))
	id := s.wantChatFree("", "k")
	if _, earlier := s.claimChat("", "k"); earlier == nil || earlier.ID != id || !earlier.Running {
		s.Fatalf("a running request reads as %+v", earlier)
	}
	answered := store.ChatRecord{ID: id, Outcome: messages.Delivered, CallID: "call"}
	s.must(s.store.UpdateChat(s.Context(), answered))
	s.must(s.store.UpdateChat(s.Context(), store.ChatRecord{ID: id, Running: true}))
	s.wantChatRepeat("k", answered)
	s.wantChatFree("ada", "k")
	s.wantChatFree("", "")
	_, err := s.store.ClaimChat(s.Context(), store.ChatClaim{ID: "other", Key: "k", Fingerprint: []byte("other")})
	if !errors.Is(err, store.ErrKeyConflict) {
		s.Errorf("another request under the key gave %v", err)
	}
}

func (s suite) chatRepeats() {
	first, second := s.wantChatFree("", ""), s.wantChatFree("", "")
	s.must(s.store.UpdateChat(s.Context(), store.ChatRecord{ID: first, Outcome: messages.Delivered}))
	s.wantChatFree("", "")
	failed := store.ChatRecord{ID: second, Unanswered: true, Outcome: messages.Unknown, Code: messages.ChatAgentExited, CallID: "call"}
	s.must(s.store.UpdateChat(s.Context(), failed))
	s.wantChatRepeat("", failed)
	s.wantChatFree("ada", "")
	s.wantChatFree("", "new")
}
