package chat

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func TestLedgerIsBoundedAndDropsAnswersBeforeKeys(t *testing.T) {
	l, r := newLedger(), httptest.NewRequest(http.MethodPost, "/", nil)
	send := func(key int, answer string) (turnResult, bool) {
		r.Header.Set(keyHeader, strconv.Itoa(key))
		return l.once(r, fingerprint{}, func() turnResult {
			return turnResult{response: &messages.ChatResponse{Choices: []messages.ChatChoice{{Message: messages.ChatMessage{Content: answer}}}}}
		})
	}
	large := strings.Repeat("x", answerBytes/2+1)
	send(0, large)
	send(1, large)
	if result, replayed := send(0, ""); !replayed || result.failure != errAnswerDropped {
		t.Errorf("the older key gave %+v, replayed: %t", result.failure, replayed)
	}
	if result, _ := send(1, ""); result.response.Message().Content != large {
		t.Error("the newer answer was lost")
	}
	for key := range maxTurns {
		send(2+key, "")
	}
	if len(l.turns) != maxTurns || l.bytes != 0 {
		t.Errorf("it holds %d turns and %d bytes", len(l.turns), l.bytes)
	}
}
