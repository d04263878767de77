package turn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// denyWith denies every request, and gives itself as the reason.
type denyWith string

func (d denyWith) Approve(context.Context, messages.ApprovalRequest) (messages.Decision, error) {
	return messages.Decision{Answer: messages.AnswerDeny, Reason: string(d)}, nil
}

// chunk returns a message chunk, with more fields if any are given.
func chunk(text string, fields ...string) string {
	return fmt.Sprintf(`{%s"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, strings.Join(append(fields, ""), ","), text)
}

const someCall = `{"sessionUpdate":"tool_call","toolCallId":"1","title":"ls"}`

func TestAnswerHoldsOnlyTheModelsMessages(t *testing.T) {
	for name, c := range map[string]struct {
		updates       []string
		want, notices string
	}{
		"parted by a call":      {updates: []string{"I will look.", someCall, "# Result"}, want: "I will look.\n\n# Result"},
		"parted by ids":         {updates: []string{chunk("a", `"messageId":"1"`), chunk("b", `"messageId":"1"`), chunk("c", `"messageId":"2"`)}, want: "ab\n\nc"},
		"parted already":        {updates: []string{"a\n", someCall, "\nb"}, want: "a\n\nb"},
		"call first":            {updates: []string{someCall, "a", `{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}`, "b"}, want: "ab"},
		"the protocol's notice": {updates: []string{`{"sessionUpdate":"notice","severity":"info","title":"Slow","description":"retrying"}`, "a"}, want: "a", notices: "Slow: retrying"},
		"Claude's notice":       {updates: []string{chunk("Compacted", `"_meta":{"claudeCode":{"kind":"informational"}}`), "a"}, want: "a", notices: "Compacted"},
		"a subagent's text":     {updates: []string{"a", chunk("sub", `"_meta":{"claudeCode":{"parentToolUseId":"1"}}`), "b"}, want: "ab"},
		"an error, overcome":    {updates: []string{`{"sessionUpdate":"notice","severity":"error","title":"No MCP"}`, "a"}, want: "a", notices: "No MCP"},
	} {
		t.Run(name, func(t *testing.T) {
			agentSetup{Sim: sim.AgentOptions{Script: updates(c.updates...)}}.run(t, func(t *testing.T, f *agentFixture) {
				var streamed string
				response, err := f.Stream(t.Context(), chatOf("", "go"), func(chunk deskhand.ChatChunk) error {
					streamed += chunk.Delta().Content
					return nil
				})
				if err != nil || response.Message().Content != c.want || streamed != c.want || strings.Join(response.Report.Notices, "|") != c.notices {
					t.Errorf("streamed %q, and got %+v, %v", streamed, response, err)
				}
			})
		})
	}
}

func TestAnswerLacksTheTextOfAnEarlierMessage(t *testing.T) {
	old := `"messageId":"old"`
	for want, second := range map[string][]string{
		"new":    {chunk("late", old), chunk("new", `"messageId":"new"`)},
		"reused": {chunk("re", old), chunk("used", old)},
	} {
		script := func(ctx context.Context, turn *sim.AgentTurn) error {
			return updates(map[int][]string{1: {chunk("first", old)}, 2: second}[turn.Number]...)(ctx, turn)
		}
		agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
			f.chat(chatOf("c", "one"))
			if response := f.chat(chatOf("c", "two")); response.Message().Content != want || (warningCodes(response) == messages.WarnLateText) != (want == "new") {
				t.Errorf("got %+v, want %s", response, want)
			}
		})
	}
}

func TestFailureThatEndsLikeAnAnswerIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		profile, partial string
		script           func(context.Context, *sim.AgentTurn) error
	}{
		"Copilot's event": {"copilot", "So far", func(_ context.Context, turn *sim.AgentTurn) error {
			turn.Say("So far")
			turn.Notify("github.com/copilot/sessionEvent", map[string]any{"type": "session.error", "data": map[string]any{"message": "400 broken"}})
			turn.Say("Error: 400 broken")
			return nil
		}},
		"Copilot's text": {"copilot", "Error: 400 broken", updates("Error: 400 broken")},
		"Codex's status": {"", "", updates(`{"sessionUpdate":"session_info_update","_meta":{"codex":{"threadStatus":{"type":"systemError"}}}}`, "400 broken")},
		"a notice alone": {"", "", updates(`{"sessionUpdate":"notice","severity":"error","title":"400 broken"}`)},
	} {
		t.Run(name, func(t *testing.T) {
			agentSetup{Sim: sim.AgentOptions{Script: c.script}, Profile: acp.Profile{Name: c.profile}}.run(t, func(t *testing.T, f *agentFixture) {
				_, err := f.Chat(t.Context(), chatOf("", "go"))
				outcome := messages.Delivered
				if c.partial == "" {
					outcome = messages.Refused
				}
				if failure := wantChatError(t, err, messages.ChatAgentError, outcome, "400 broken"); failure.Partial != c.partial {
					t.Errorf("the partial answer is %q", failure.Partial)
				}
			})
		})
	}
}

func TestToolCallMayLackItsWrapper(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Script: updates(`<tool_call>{"name":"` + weatherTool[0].Function.Name + `","arguments":{"city": "Oslo"}}</tool_call>`)}}.run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("", "go")
		req.Tools = weatherTool
		if m := f.chat(req).Message(); m.Content != "" || len(m.ToolCalls) != 1 || m.ToolCalls[0].Function.Arguments != `{"city":"Oslo"}` {
			t.Errorf("got %+v", m)
		}
	})
}

func TestWithdrawnPermissionRequestStopsAsking(t *testing.T) {
	for name, withdraw := range map[string]func(*sim.AgentTurn){
		"cancelled": func(turn *sim.AgentTurn) { turn.Notify("$/cancel_request", map[string]any{"requestId": 0}) },
		"finished": func(turn *sim.AgentTurn) {
			turn.Update(json.RawMessage(`{"sessionUpdate":"tool_call_update","toolCallId":"call-1-1","status":"failed"}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var pending func() int
			script := func(_ context.Context, turn *sim.AgentTurn) error {
				time.AfterFunc(time.Second, func() { withdraw(turn) })
				allowed := turn.Ask("execute", "rm x")
				synctest.Wait()
				turn.Say(fmt.Sprint(allowed, pending()))
				return nil
			}
			agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
				pending = func() int {
					list, _ := f.engine.Approvals(t.Context())
					return len(list)
				}
				req := chatOf("", "go")
				req.Approver = &agentApprover{answer: messages.AnswerOnce, delay: time.Minute}
				if response := f.chat(req); response.Message().Content != "false 0" || warningCodes(response) != "" {
					t.Errorf("got %+v", response)
				}
			})
		})
	}
}

func TestAgentHearsADenialsReasonOnce(t *testing.T) {
	script := func(_ context.Context, turn *sim.AgentTurn) error {
		if turn.Number == 1 {
			turn.Ask("execute", "rm x")
		}
		turn.Say(turn.Text)
		return nil
	}
	agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
		var heard []bool
		for range 3 {
			req := chatOf("c", "go")
			req.Approver = denyWith("keep x")
			heard = append(heard, strings.Contains(f.chat(req).Message().Content, `"rm x", and said: "keep x"`))
		}
		if !slices.Equal(heard, []bool{false, true, false}) {
			t.Errorf("the reason was heard in the turns %v", heard)
		}
	})
}

func TestOnlyOurOwnToolSkipsTheQuestion(t *testing.T) {
	const (
		codexCall     = `"kind":"execute","_meta":{"is_mcp_tool_call":true},"rawInput":{"server":"desk","tool":`
		codexApproval = `{"is_mcp_tool_approval":true}`
		claudeTitle   = `"kind":"other","title":"mcp__desk__use"`
	)
	for name, c := range map[string]struct{ call, meta, asked string }{
		"Codex":                   {codexCall + `"use"}`, codexApproval, ""},
		"Codex, another tool":     {codexCall + `"other"}`, codexApproval, "other"},
		"Codex, not the approval": {codexCall + `"use"}`, `{}`, "other"},
		"Codex, a command":        {`"kind":"execute","title":"desk: use","rawInput":{"server":"desk","tool":"use"}`, `{}`, "execute"},
		"Claude":                  {claudeTitle + `,"_meta":{"claudeCode":{"toolName":"mcp__desk__use","mcpServer":{"name":"desk"}}}`, `{}`, ""},
		"Claude, another server":  {claudeTitle + `,"_meta":{"claudeCode":{"toolName":"mcp__desk__use","mcpServer":{"name":"x"}}}`, `{}`, "other"},
		"a title the model chose": {`"kind":"other","title":"desk-use","rawInput":{"description":"desk-use"}`, `{}`, "other"},
	} {
		t.Run(name, func(t *testing.T) {
			script := func(_ context.Context, turn *sim.AgentTurn) error {
				call := json.RawMessage(`{"sessionUpdate":"tool_call","toolCallId":"1",` + c.call + `}`)
				turn.Update(call)
				_, err := turn.Call("session/request_permission", map[string]any{
					"toolCall": call, "_meta": json.RawMessage(c.meta), "options": json.RawMessage(`[{"optionId":"yes","kind":"allow_once"}]`),
				})
				return err
			}
			agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
				approver, req := &agentApprover{answer: messages.AnswerOnce}, chatOf("", "go")
				req.Approver, req.MCPServers = approver, []messages.MCPServer{{Name: "desk", URL: "http://127.0.0.1/mcp", GatedTools: []string{"use"}}}
				f.chat(req)
				asked := ""
				for _, request := range approver.requests() {
					asked += request.Action
				}
				if asked != c.asked {
					t.Errorf("asked for %q, want %q", asked, c.asked)
				}
			})
		})
	}
}
