package turn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// agentApprover gives one answer after a delay, and keeps what it was asked.
type agentApprover struct {
	answer messages.Answer
	delay  time.Duration

	mu    sync.Mutex
	asked []messages.ApprovalRequest
}

func (a *agentApprover) Approve(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
	a.mu.Lock()
	a.asked = append(a.asked, req)
	a.mu.Unlock()
	select {
	case <-time.After(a.delay):
	case <-ctx.Done():
	}
	return messages.Decision{Answer: a.answer}, ctx.Err()
}

func (a *agentApprover) requests() []messages.ApprovalRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.asked)
}

func runsCommand(turn *sim.AgentTurn) { turn.Say(fmt.Sprint(turn.Ask("execute", "make clean"))) }

func TestAgentPermissionIsAnsweredByKindAndNeverForAlways(t *testing.T) {
	for answer, want := range map[messages.Answer]string{"once": "allow_once", "always": "allow_once", "deny": "reject_once", "maybe": "reject_once"} {
		setup := agentScript(runsCommand)
		setup.Profile.IdleTimeout = time.Second // waiting for an approval is not idleness
		setup.run(t, func(t *testing.T, f *agentFixture) {
			approver, req := &agentApprover{answer: answer, delay: time.Minute}, chatOf("c", "hi")
			req.Approver = approver
			warned := warningCodes(f.chat(req)) == messages.WarnPermissionDenied
			if got := f.seen(sim.AgentAnswered, "")[0].Text; got != want || warned != (want == "reject_once") {
				t.Errorf("%s gave %s, warned: %t", answer, got, warned)
			}
			if asked := approver.requests()[0]; asked.Key != "acp:sim:execute" || asked.Detail != "make clean" || asked.Session != "c" || asked.Agent != "sim" {
				t.Errorf("asked %+v", asked)
			}
		})
	}
}

func TestAgentWithNobodyToAskGoesByTheKindOfRun(t *testing.T) {
	setup := agentScript(runsCommand)
	setup.Config.Policy.Unattended = []approval.Run{approval.Cron}
	setup.run(t, func(t *testing.T, f *agentFixture) {
		for run, want := range map[approval.Run]string{"": "false", approval.Server: "false", approval.Cron: "true"} {
			req := chatOf("", "hi")
			req.Run = string(run)
			if got := f.chat(req).Message().Content; got != want {
				t.Errorf("run %q: allowed is %s", run, got)
			}
		}
	})
}

func TestAgentSessionGrantEndsWithItsConversation(t *testing.T) {
	setup, approver := agentScript(runsCommand), &agentApprover{answer: messages.AnswerSession}
	setup.Config.Approver = approver
	setup.run(t, func(t *testing.T, f *agentFixture) {
		var asked []int
		for _, name := range []string{"a", "a", "b", "", "", "END", "a"} {
			if name != "END" {
				f.chat(chatOf(name, "hi"))
			} else if err := f.EndConversation(t.Context(), "a"); err != nil {
				t.Fatal(err)
			}
			asked = append(asked, len(approver.requests()))
		}
		if !slices.Equal(asked, []int{1, 1, 2, 3, 4, 4, 5}) {
			t.Error(asked)
		}
	})
}

func TestAgentCancelWithdrawsItsPendingPermission(t *testing.T) {
	setup := agentScript(runsCommand)
	setup.Config.Policy.Queue = true
	setup.run(t, func(t *testing.T, f *agentFixture) {
		ctx, cancel := context.WithCancel(t.Context())
		done := f.background(ctx, chatOf("", "hi"))
		pending, err := f.engine.Approvals(ctx)
		cancel()
		if err != nil || len(pending) != 1 {
			t.Fatalf("got %+v, %v", pending, err)
		}
		wantChatError(t, <-done, messages.ChatCancelled, messages.Unknown)
		if f.engine.Answer(t.Context(), pending[0].ID, messages.Decision{Answer: messages.AnswerOnce}) == nil {
			t.Error("a late answer was taken")
		}
	})
}

func TestAgentPermissionForAGatedToolIsNotAskedTwice(t *testing.T) {
	const once = `[{"optionId":"y","kind":"allow_once"},{"optionId":"n","kind":"reject_once"}]`
	for _, c := range []struct{ call, options, want string }{
		{`{"title":"desk-computer_use","kind":"other"}`, once, "y"},
		{`{"title":"Tool: desk/computer_use"}`, once, "y"},
		{`{"_meta":{"gemini-cli":{"mcp":{"server_name":"desk","tool_name":"computer_use"}}}}`, once, "y"},
		{`{"title":"desk-other_tool"}`, once, "n"},
		{`{"title":"desk-computer_use","kind":"execute"}`, once, "n"},
		{`{"title":"x","rawInput":{"server_name":"desk","tool":"computer_use"}}`, once, "n"},
		{`{"title":"desk-computer_use"}`, `[{"optionId":"a","kind":"allow_always"},{"optionId":"r","kind":"reject_always"}]`, "cancelled"},
	} {
		agentScript(func(turn *sim.AgentTurn) {
			reply, _ := turn.Call("session/request_permission", map[string]any{"toolCall": json.RawMessage(c.call), "options": json.RawMessage(c.options)})
			turn.Say(string(reply))
		}).run(t, func(t *testing.T, f *agentFixture) {
			req := chatOf("", "hi")
			req.MCPServers = []messages.MCPServer{{Name: "desk", URL: "http://127.0.0.1:1/mcp", GatedTools: []string{"computer_use"}}}
			if got := f.chat(req).Message().Content; !strings.Contains(got, `"`+c.want+`"`) {
				t.Errorf("%s was answered %s", c.call, got)
			}
		})
	}
}

func TestAgentDenyRuleCoversAGatedTool(t *testing.T) {
	setup := agentScript(func(turn *sim.AgentTurn) { turn.Say(fmt.Sprint(turn.Ask("other", "desk_computer_use"))) })
	setup.Config.Policy.Deny = []string{"acp:*"}
	setup.run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("", "hi")
		req.MCPServers = []messages.MCPServer{{Name: "desk", URL: "http://127.0.0.1:1/mcp", GatedTools: []string{"computer_use"}}}
		if got := f.chat(req).Message().Content; got != "false" {
			t.Errorf("allowed is %s", got)
		}
	})
}

// bridgeCall returns the result of an agent's request, or its error's code.
func bridgeCall(turn *sim.AgentTurn, method, name string, params map[string]any) string {
	params["path"] = filepath.Join(turn.Cwd, name)
	reply, err := turn.Call(method, params)
	if err != nil {
		return err.Error()[:6]
	}
	return string(reply)
}

func TestAgentFileBridgeReads(t *testing.T) {
	type object = map[string]any
	agentScript(func(turn *sim.AgentTurn) {
		for _, c := range []struct {
			method, name string
			params       object
			want         string
		}{
			{"fs/read_text_file", "a.txt", object{"line": 1, "limit": 1}, `{"content":"one\r\n"}`},
			{"fs/read_text_file", "a.txt", object{"limit": 0}, `{"content":""}`},
			{"fs/read_text_file", "a.txt", object{"line": 2, "limit": nil}, `{"content":"` + redact.Marker + `\n"}`},
			{"fs/read_text_file", "a.txt", object{"limit": -1}, "-32602"},
			{"fs/read_text_file", "a.txt", object{"sessionId": "another"}, "-32602"},
			{"fs/read_text_file", "absent", object{}, "-32002"},
			{"fs/read_text_file", "../beside", object{}, "-32602"},
			{"fs/write_text_file", "a.txt", object{}, "-32602"},
			{"terminal/create", "", object{}, "-32601"},
		} {
			if got := bridgeCall(turn, c.method, c.name, c.params); got != c.want {
				t.Errorf("%s %v: got %s, want %s", c.method, c.params, got, c.want)
			}
		}
	}).run(t, func(t *testing.T, f *agentFixture) {
		if err := os.WriteFile(filepath.Join(f.dir, "a.txt"), []byte("one\r\nghp_0123456789abcdefghijklmnopqrstuvwxyz\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := warningCodes(f.chat(chatOf("", "hi"))); got != messages.WarnFileRefused {
			t.Errorf("warnings: %s", got)
		}
	})
}

func TestAgentWriteNeedsOneGrant(t *testing.T) {
	write := func(turn *sim.AgentTurn, name, content string) {
		turn.Say(bridgeCall(turn, "fs/write_text_file", name, map[string]any{"content": content}) + " ")
	}
	setup := agentScript(func(turn *sim.AgentTurn) {
		turn.Ask("edit", "Edit a.txt", filepath.Join(turn.Cwd, "a.txt"))
		write(turn, "b.txt", "not what was approved")
		write(turn, "a.txt", "approved")
		write(turn, "a.txt", "a second write")
		write(turn, ".env", "protected")
		write(turn, "state/grants", "protected")
		write(turn, "a.txt", redact.Marker)
	})
	var asked []string
	setup.Config.Approver = approval.Func(func(_ context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
		if asked = append(asked, req.Key+" "+req.Text); len(asked) == 1 {
			return messages.Decision{Answer: messages.AnswerOnce}, nil
		}
		return messages.Decision{Answer: messages.AnswerDeny}, nil
	})
	req := chatOf("", "hi")
	req.Workspace = t.TempDir()
	setup.Config.StateDir = filepath.Join(req.Workspace, "state")
	setup.run(t, func(t *testing.T, f *agentFixture) {
		if got := f.chat(req).Message().Content; got != "-32602 {} -32602 -32602 -32602 -32602 " {
			t.Errorf("the writes gave %s", got)
		}
		if want := []string{"acp:sim:edit ", "acp:sim:edit not what was approved", "acp:sim:edit a second write"}; !slices.Equal(asked, want) {
			t.Errorf("asked %q", asked)
		}
		if content, err := os.ReadFile(filepath.Join(req.Workspace, "a.txt")); string(content) != "approved" {
			t.Errorf("a.txt holds %q, %v", content, err)
		}
	})
}

func TestAgentCallsLeftUnfinishedDoNotHideALaterOnesKind(t *testing.T) {
	setup := agentScript(func(turn *sim.AgentTurn) {
		for i := range 1000 {
			turn.Update(fmt.Appendf(nil, `{"sessionUpdate":"tool_call","toolCallId":"old-%d","kind":"read"}`, i))
		}
		runsCommand(turn)
	})
	setup.Config.Policy.Allow, setup.Config.Policy.Deny = []string{"acp:*"}, []string{"acp:sim:execute"}
	setup.run(t, func(t *testing.T, f *agentFixture) {
		if got := f.chat(chatOf("", "hi")).Message().Content; got != "false" {
			t.Errorf("allowed is %s", got)
		}
	})
}

// The name is shown to whoever approves, and may come from a remote client.
func TestAgentConversationNameMustBePrintable(t *testing.T) {
	agentSetup{}.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), chatOf("a\x1b[2Jb", "hi"))
		wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, "printable")
	})
}
