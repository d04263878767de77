package turn_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const citySchema = `{"type":"object","required":["city"]}`

// replies answers a session's turns in order, in chunks that are cut at each "|".
// It tries to run a command in each.
func replies(prompts *[]string, texts ...string) agentSetup {
	script := func(_ context.Context, turn *sim.AgentTurn) error {
		*prompts = append(*prompts, turn.Text)
		if turn.Ask("execute", "deploy") {
			turn.Effect("deployed")
		}
		for chunk := range strings.SplitSeq(texts[turn.Number-1], "|") {
			turn.Say(chunk)
		}
		turn.InputTokens, turn.OutputTokens = 10, 1
		return nil
	}
	return agentSetup{Sim: sim.AgentOptions{Script: script}, Config: deskhand.Config{Policy: approval.Policy{Allow: []string{"acp:*"}}}}
}

// withOptions adds the fields of a JSON object to a request.
func withOptions(t *testing.T, req deskhand.ChatRequest, options string) deskhand.ChatRequest {
	t.Helper()
	if err := json.Unmarshal([]byte(options), &req); err != nil {
		t.Fatal(err)
	}
	return req
}

func (f *agentFixture) streamText(req deskhand.ChatRequest) (shown string, res *deskhand.ChatResponse, err error) {
	res, err = f.Stream(f.t.Context(), req, func(chunk deskhand.ChatChunk) error {
		shown += chunk.Delta().Content
		return nil
	})
	return shown, res, err
}

const cityFormat = `{"response_format":{"type":"json_schema","json_schema":{"name":"place","schema":` + citySchema + `}}}`

func TestAnswerIsRepairedOnceWithoutRepeatingTheWork(t *testing.T) {
	var prompts []string
	replies(&prompts, `{"town":|"Oslo"}`, "```json\n{\"city\":\"Oslo\"}\n```", "ok").run(t, func(t *testing.T, f *agentFixture) {
		shown, res, err := f.streamText(withOptions(t, chatOf("c", "the task"), cityFormat))
		if err != nil || shown != `{"city":"Oslo"}` || res.Message().Content != shown || res.Usage.PromptTokens != 20 ||
			!strings.Contains(warningCodes(res), messages.WarnAnswerRepaired) {
			t.Fatalf("streamed %q, and got %+v, %v", shown, res, err)
		}
		if !strings.Contains(prompts[0], citySchema) || !strings.Contains(prompts[1], "missing property 'city'") || strings.Contains(prompts[1], "the task") {
			t.Errorf("the prompts were %q", prompts)
		}
		f.expect(sim.AgentActed, "", 1)
		if next := f.chat(chatOf("c", "the task", shown, "thanks")); next.Report.Session != messages.OriginKept || strings.Contains(prompts[2], "JSON") {
			t.Errorf("the next turn's session was %s, and its prompt %q", next.Report.Session, prompts[2])
		}
	})
}

func TestAnswerThatCannotBeRepairedFails(t *testing.T) {
	var prompts []string
	replies(&prompts, "Oslo", `{}`).run(t, func(t *testing.T, f *agentFixture) {
		shown, _, err := f.streamText(withOptions(t, chatOf("", "where?"), cityFormat))
		failure := wantChatError(t, err, messages.ChatInvalidAnswer, messages.Delivered, "missing property 'city'")
		if shown != "" || failure.Partial != "{}" || len(prompts) != 2 {
			t.Errorf("streamed %q, kept %q, and prompted %d times", shown, failure.Partial, len(prompts))
		}
	})
}

func TestStopCutsTheAnswerAndKeepsTheSession(t *testing.T) {
	var prompts []string
	replies(&prompts, "one EN|D two", "three E").run(t, func(t *testing.T, f *agentFixture) {
		first, res, err := f.streamText(withOptions(t, chatOf("c", "count"), `{"stop":"END"}`))
		if err != nil || first != "one " || res.Message().Content != first {
			t.Fatalf("streamed %q, and got %+v, %v", first, res, err)
		}
		second, res, err := f.streamText(withOptions(t, chatOf("c", "count", first, "go on"), `{"stop":["END"]}`))
		if err != nil || second != "three E" || res.Report.Session != messages.OriginKept {
			t.Errorf("streamed %q, and got %+v, %v", second, res, err)
		}
	})
}

func TestStopInterruptsTheAgent(t *testing.T) {
	script := func(ctx context.Context, turn *sim.AgentTurn) error {
		turn.Say(`{"city":"Oslo"} END`)
		if turn.Ask("execute", "deploy") {
			turn.Effect("deployed")
		}
		<-ctx.Done()
		return nil
	}
	setup := agentSetup{Sim: sim.AgentOptions{Script: script}, Config: deskhand.Config{Policy: approval.Policy{Allow: []string{"acp:*"}}}}
	setup.run(t, func(t *testing.T, f *agentFixture) {
		for _, format := range []string{"{}", cityFormat} {
			res := f.chat(withOptions(t, withOptions(t, chatOf("", "go"), format), `{"stop":" END"}`))
			if res.Message().Content != `{"city":"Oslo"}` || res.Choices[0].FinishReason != messages.FinishStop || warningCodes(res) != "" {
				t.Errorf("got %+v", res)
			}
		}
		f.expect(sim.AgentActed, "", 0)
	})
}

func TestCallsAreHeldToTheRequest(t *testing.T) {
	call := func(name, arguments string) string {
		return `<tool_call>{"type":"function","function":{"name":"` + name + `","arguments":` + arguments + `}}</tool_call>`
	}
	const tools = `"tools":[{"function":{"name":"a"}},{"function":{"name":"b"}},{"function":{"name":"c","strict":true,"parameters":` + citySchema + `}}]`
	both := call("a", "{}") + call("b", "{}")
	for _, c := range []struct{ options, first, hint, want, warning string }{
		{`"parallel_tool_calls":true`, both, "", "a{}b{}", ""},
		{`"parallel_tool_calls":false`, both, "one function call at most", "a{}", messages.WarnExtraToolCalls},
		{
			`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"function":{"name":"b"}}]}}`,
			both, `only these functions: ["b"]`, "b{}", messages.WarnForeignToolCall,
		},
		{`"tool_choice":"auto"`, call("c", "{}"), "", `c{"city":"Oslo"}`, messages.WarnAnswerRepaired},
	} {
		var prompts []string
		replies(&prompts, c.first, call("c", `{"city":"Oslo"}`)).run(t, func(t *testing.T, f *agentFixture) {
			res, got := f.chat(withOptions(t, chatOf("", "go"), "{"+tools+","+c.options+"}")), ""
			for _, call := range res.Message().ToolCalls {
				got += call.Function.Name + call.Function.Arguments
			}
			if got != c.want || !strings.HasPrefix(warningCodes(res), c.warning) || !strings.Contains(prompts[0], c.hint) {
				t.Errorf("%s: got %s with warnings %q, from\n%s", c.options, got, warningCodes(res), prompts[0])
			}
		})
	}
}

func TestMalformedDemandsSendNothing(t *testing.T) {
	agentSetup{}.run(t, func(t *testing.T, f *agentFixture) {
		for options, want := range map[string]string{
			`{"response_format":{"type":"yaml"}}`:                                              "json_object",
			`{"response_format":{"type":"json_schema"}}`:                                       "needs json_schema.schema",
			`{"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"x"}}}}`: "/type",
			`{"tool_choice":{"allowed_tools":{"tools":[{"function":{"name":"b"}}]}}}`:          `"b"`,
		} {
			_, err := f.Chat(t.Context(), withOptions(t, chatOf("", "go"), options))
			wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, want)
		}
		f.expect(sim.AgentPrompted, "", 0)
	})
}
