package turn_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestProvidersFailuresAreToldApart(t *testing.T) {
	for cause, code := range map[string]messages.ChatCode{
		"exceeded retry limit, last status: 429 Too Many Requests": messages.ChatRateLimited,
		"API Error: Request rejected (429) · Slow down":            messages.ChatRateLimited,
		"This model's maximum context length is 128000 tokens":     messages.ChatContextTooLong,
		"prompt is too long: 429 tokens, of 401 maximum":           messages.ChatContextTooLong,
		"Incorrect API key provided":                               messages.ChatAuthRequired,
		"Authentication failed with provider (HTTP 401).":          messages.ChatAuthRequired,
		"main.js:429 failed on port 401":                           messages.ChatAgentError,
	} {
		agentSetup{Sim: sim.AgentOptions{Script: func(context.Context, *sim.AgentTurn) error { return errors.New(cause) }}}.run(t, func(t *testing.T, f *agentFixture) {
			_, err := f.Chat(t.Context(), chatOf("", "hi"))
			wantChatError(t, err, code, messages.Refused, cause)
		})
	}
}

func TestOnlyATurnWithNoTextAndNoWorkIsSafeToRepeat(t *testing.T) {
	for name, c := range map[string]struct {
		do      func(*sim.AgentTurn)
		outcome messages.Outcome
	}{
		"nothing":     {func(*sim.AgentTurn) {}, messages.Refused},
		"white space": {func(turn *sim.AgentTurn) { turn.Say(" \n") }, messages.Refused},
		"a thought":   {func(turn *sim.AgentTurn) { turn.Think("hm") }, messages.Refused},
		"text":        {func(turn *sim.AgentTurn) { turn.Say("done") }, messages.Delivered},
		"a call":      {func(turn *sim.AgentTurn) { turn.Ask("execute", "ls") }, messages.Delivered},
		"a request":   {func(turn *sim.AgentTurn) { bridgeCall(turn, "fs/read_text_file", "note", map[string]any{}) }, messages.Delivered},
	} {
		script := func(_ context.Context, turn *sim.AgentTurn) error {
			if c.do(turn); strings.Contains(turn.Text, "FAIL") {
				return errors.New("the provider is down")
			}
			return nil
		}
		agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
			_, err := f.Chat(t.Context(), chatOf("", "FAIL"))
			wantChatError(t, err, messages.ChatAgentError, c.outcome)
			if _, err = f.Chat(t.Context(), chatOf("", "hi")); (err != nil) != (c.outcome == messages.Refused) {
				t.Errorf("a turn that ends as usual after %s gave %v", name, err)
			}
		})
	}
}

func TestLostSessionIsRebuiltInTheSameRequest(t *testing.T) {
	prompts := 0
	agentSetup{Sim: sim.AgentOptions{Script: obey(nil), Fault: func(e sim.AgentEvent) sim.AgentFault {
		if e.Kind == sim.AgentPrompted {
			if prompts++; prompts == 2 {
				return sim.AgentForgetSession
			}
		}
		return ""
	}}}.run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("c", "heron"))
		req, ids := chatOf("c", "heron", "ok", "which bird?"), map[string]bool{}
		req.AnnounceStart = true
		response, err := f.Stream(t.Context(), req, func(chunk deskhand.ChatChunk) error { ids[chunk.ID] = true; return nil })
		if err != nil || len(ids) != 1 || !strings.Contains(f.seen(sim.AgentPrompted, "")[2].Text, "heron") {
			t.Fatalf("got %v, in chunks with the ids %v", err, ids)
		}
		wantSession(t, response, messages.OriginRebuilt, "")
	})
}
