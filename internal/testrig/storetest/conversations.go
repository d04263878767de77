package storetest

import "github.com/deskhand-engine/deskhand/internal/store"

func (s suite) conversations() {
	mine, other := store.ConversationID{Agent: "a", Name: "c"}, store.ConversationID{Agent: "b", Name: "c"}
	want := func(id store.ConversationID, text string) {
		s.Helper()
		state, found, err := s.store.Conversation(s.Context(), id)
		if err != nil || string(state) != text || found != (text != "") {
			s.Errorf("%v: got %q, %v, %v, want %q", id, state, found, err, text)
		}
	}
	s.must(s.store.SaveConversation(s.Context(), mine, []byte("first")))
	s.must(s.store.SaveConversation(s.Context(), other, []byte("other")))
	s.must(s.store.SaveConversation(s.Context(), mine, []byte("second")))
	want(mine, "second")
	for range 2 {
		s.must(s.store.DeleteConversation(s.Context(), mine))
	}
	want(mine, "")
	want(other, "other")
}
