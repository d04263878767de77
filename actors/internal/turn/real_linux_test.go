package turn_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

// realAgent is a real agent CLI, whose scripted model obeys words in the prompt.
type realAgent struct {
	*deskhand.Agent
	name   string
	model  *agenttest.Model
	recipe agenttest.Recipe
	dir    string

	midStream, together, forever *agenttest.Stall
}

func eachRealAgent(t *testing.T, test func(*testing.T, *realAgent)) {
	for _, name := range agenttest.Agents() {
		t.Run(name, func(t *testing.T) {
			if !agenttest.Isolated(t) {
				return
			}
			test(t, newRealAgent(t, name, false))
		})
	}
}

// newRealAgent starts no process until the first request. The test must be isolated.
func newRealAgent(t *testing.T, name string, wrapped bool) *realAgent {
	a := &realAgent{name: name, dir: t.TempDir(), midStream: agenttest.NewStall(), together: agenttest.NewStall(), forever: agenttest.NewStall()}
	a.model, a.recipe = agenttest.Start(t, name, a.script)
	if wrapped { // The engine can then give it no arguments.
		a.recipe.Argv = []string{"/bin/sh", "-c", "exec " + strings.Join(a.recipe.Argv, " ")}
	}
	_, a.Agent = openAgent(t, deskhand.Config{Agents: []acp.Profile{
		{Name: a.recipe.Profile, Command: a.recipe.Argv, Env: a.recipe.Env, IsolateEnv: true, Workspace: a.dir, ListTimeout: 2 * time.Minute},
	}})
	return a
}

var providerSays = map[int]string{
	http.StatusBadRequest:      "prompt is too long: this model's maximum context length is 128000 tokens",
	http.StatusUnauthorized:    "Incorrect API key provided",
	http.StatusTooManyRequests: "Rate limit reached",
}

func TestRealOpenCodeKeepsItsUsersDenials(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	a := newRealAgent(t, agenttest.OpenCode, false)
	a.keepsDenials(t, filepath.Join(a.dir, "opencode.json"))
	a = newRealAgent(t, agenttest.OpenCode, true)
	a.keepsDenials(t, filepath.Join(child.Getenv(a.recipe.Env, "HOME"), ".config/opencode/opencode.jsonc"))
}

func (a *realAgent) keepsDenials(t *testing.T, path string) {
	const rules = `{"permission":{"edit":"deny","bash":{"*":"allow","*planted*":"deny"},"desk_*":"deny"}}`
	if err := os.WriteFile(path, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	approver, servers := &agentApprover{answer: messages.AnswerOnce}, serveTool(t)
	for _, prompt := range []string{"@@write planted-edit!", "@@run planted-command!", "@@mcp!", "@@run permitted!"} {
		req := chatOf("c", prompt)
		req.Approver, req.MCPServers = approver, servers
		if answer := mustChat(t, a.Agent, req).Message().Content; strings.Contains(answer, "called by") {
			t.Errorf("a denied MCP tool said %q", answer)
		}
	}
	made, _ := filepath.Glob(filepath.Join(a.dir, "p*"))
	if asked := approver.requests(); len(made) != 1 || filepath.Base(made[0]) != "permitted" || len(asked) != 1 {
		t.Errorf("the agent made %q, and asked %+v", made, asked)
	}
}

func TestRealAgents(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, a *realAgent) {
		t.Run("streamed answer", a.streams)
		t.Run("tool call and result", a.callsTool)
		t.Run("two conversations at once", a.holdsTwoConversations)
		t.Run("models", a.switchesModel)
		t.Run("permission", a.asksPermission)
		t.Run("command", a.asksBeforeACommand)
		t.Run("failure after a command", a.reportsAFailure)
		t.Run("mode", a.switchesMode)
		t.Run("cancel", a.cancels)
		t.Run("kill in mid-turn", a.survivesAKill)
		if a.name != agenttest.Claude && a.name != agenttest.Copilot { // They use the tool to fill in the real form.
			t.Run("gated MCP tool", a.usesGatedTool)
		}
	})
}

func (a *realAgent) script(ctx context.Context, req *agenttest.Request, reply *agenttest.Reply) {
	// An agent may merge a broken turn into the next one, so the last word counts.
	word, _, _ := strings.Cut(req.Prompt[strings.LastIndex(req.Prompt, "@@")+2:], "!")
	verb, argument, _ := strings.Cut(word, " ")
	switch {
	case verb == "skill" && len(req.Results) == 0:
		reply.Call("Skill", map[string]any{"skill": argument})
	case verb == "delegate" && len(req.Results) == 0:
		reply.Call("Agent", map[string]any{"subagent_type": argument, "description": "Help", "prompt": "@@shell mkdir planted-by-subagent!"})
	case len(req.Results) > 0 && verb == "fail":
		reply.Fail(http.StatusBadRequest, "the provider is out of order")
	case len(req.Results) > 0 && verb == "run":
		reply.Say("# Result")
	case len(req.Results) > 0:
		reply.Say("result: " + req.Results[0])
	case verb == "stream":
		reply.Think("Pondering.")
		reply.Say("Hello, ")
		a.midStream.Wait(ctx)
		reply.Say("world.")
	case verb == "weather":
		reply.Say("One moment. " + weatherCall[:40])
		reply.Say(weatherCall[40:])
	case verb == "bare":
		reply.Say(`<tool_call>{"name":"weather","arguments":{"city":"Oslo"}}</tool_call>`)
	case verb == "meet":
		a.together.Wait(ctx)
		reply.Say(argument)
	case verb == "stall":
		a.forever.Wait(ctx)
	case verb == "write":
		reply.WriteFile(filepath.Join(a.dir, argument), "written\n")
	case verb == "run", verb == "fail":
		reply.Say("I will run it.")
		reply.Shell("echo ran >> " + argument)
	case verb == "shell":
		reply.Shell(argument)
	case verb == "mcp":
		reply.Call("computer_use", map[string]any{})
	case verb == "ramble":
		reply.Say("I see a bittern.\nObservation: and then, as a model does, I make up what comes next.\n\n")
		<-ctx.Done()
	case verb == "twice":
		reply.Shell("echo ran >> twice1.txt")
		reply.Shell("echo ran >> twice2.txt")
	case verb == "status":
		status, _ := strconv.Atoi(argument)
		reply.Fail(status, providerSays[status])
	case verb == "refuse":
		reply.Refuse()
	case verb == "plan":
		reply.Call("update_plan", map[string]any{"plan": []map[string]string{{"step": argument, "status": "in_progress"}}})
	default:
		reply.Say(word)
	}
}

func (a *realAgent) lastRequest() *agenttest.Request {
	requests := a.model.Requests()
	return requests[len(requests)-1]
}

func (a *realAgent) streams(t *testing.T) {
	var text string
	response, err := a.Stream(t.Context(), chatOf("", "/logout @@stream!"), func(chunk deskhand.ChatChunk) error {
		if text += chunk.Delta().Content; text != "" {
			a.midStream.Release() // the model finishes only once its first words are here
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if m := response.Message(); text != "Hello, world." || m.Content != text || !strings.Contains(m.Reasoning, "Pondering") {
		t.Errorf("streamed %q, and answered %+v", text, m)
	}
	a.checkUsage(t, response.Usage)
	if a.name == agenttest.OpenCode && a.model.Titles() > 0 {
		t.Error("the model was asked for a title too")
	}
}

// checkUsage is for a turn with one call of the model.
func (a *realAgent) checkUsage(t *testing.T, usage *messages.ChatUsage) {
	t.Helper()
	if a.name == agenttest.ArchivedCodex { // It reports none.
		return
	}
	want := messages.ChatUsage{PromptTokens: agenttest.InputTokens, CompletionTokens: agenttest.OutputTokens, TotalTokens: agenttest.InputTokens + agenttest.OutputTokens}
	want.PromptDetails.CachedTokens = agenttest.CachedTokens
	if a.name != agenttest.Claude { // Its model's API does not count reasoning.
		want.CompletionDetails.ReasoningTokens = agenttest.ReasoningTokens
	}
	if usage == nil || *usage != want {
		t.Errorf("usage: %+v, want %+v", usage, want)
	}
}

func (a *realAgent) callsTool(t *testing.T) {
	req := chatOf("tools", "@@weather!")
	req.Tools = weatherTool
	call := mustChat(t, a.Agent, req).Message()
	if call.Content != "One moment." || len(call.ToolCalls) != 1 {
		t.Fatalf("got %+v", call)
	}
	req.Messages = append(req.Messages, call, deskhand.ChatMessage{Role: "tool", ToolCallID: call.ToolCalls[0].ID, Content: "@@sunny!"})
	response := mustChat(t, a.Agent, req)
	if prompt := a.lastRequest().Prompt; response.Message().Content != "sunny" || response.Report.Session != messages.OriginKept ||
		!strings.Contains(prompt, call.ToolCalls[0].ID) || strings.Contains(prompt, "@@weather") {
		t.Errorf("got %+v for the prompt %q", response, prompt)
	}
}

func (a *realAgent) holdsTwoConversations(t *testing.T) {
	results := make(chan error, 2)
	for _, name := range []string{"left", "right"} {
		go func() {
			response, err := a.Chat(t.Context(), chatOf(name, "@@meet "+name+"!"))
			if err == nil && response.Message().Content != name {
				err = errors.New(name + " got " + response.Message().Content)
			}
			results <- err
		}()
		awaitStall(t, a.together, results)
	}
	a.together.Release()
	if err := errors.Join(<-results, <-results); err != nil || len(a.PIDs()) != 1 {
		t.Errorf("%v, on the processes %v", err, a.PIDs())
	}
}

func awaitStall(t *testing.T, stall *agenttest.Stall, ended <-chan error) {
	t.Helper()
	select {
	case <-stall.Reached():
	case err := <-ended:
		t.Fatalf("the turn ended early: %v", err)
	}
}

func (a *realAgent) switchesModel(t *testing.T) {
	models, err := a.Models(t.Context())
	if err != nil || len(models) < 2 {
		t.Fatalf("got %+v, %v", models, err)
	}
	if !slices.ContainsFunc(models, func(m messages.ChatModel) bool { return m.Default && m.ContextLength >= 128_000 }) {
		t.Errorf("the model that has had turns has no context length: %+v", models)
	}
	for _, c := range [][2]string{{a.recipe.OtherModel, a.recipe.OtherModel}, {"", a.recipe.Model}, {"absent", a.recipe.Model}} {
		req := chatOf("", "@@hi!")
		req.Model = c[0]
		response := mustChat(t, a.Agent, req)
		want := strings.NewReplacer("mock/", "", "default", "opus").Replace(c[1]) // Claude's ids are aliases.
		if used := a.lastRequest().Model; response.Model != c[1] || !strings.Contains(used, want) || (warningCodes(response) != "") != (c[0] == "absent") {
			t.Errorf("asked for %q, used %q, and got %+v", c[0], used, response)
		}
	}
}

func (a *realAgent) asksPermission(t *testing.T) {
	for answer, granted := range map[messages.Answer]bool{messages.AnswerOnce: true, messages.AnswerDeny: false} {
		approver, req := &agentApprover{answer: answer}, chatOf("", "@@write "+string(answer)+".txt!")
		req.Approver = approver
		response := mustChat(t, a.Agent, req)
		_, err := os.Stat(filepath.Join(a.dir, string(answer)+".txt"))
		if (err == nil) != granted || (warningCodes(response) == messages.WarnPermissionDenied) == granted {
			t.Errorf("%s: the file gave %v, and the turn %+v", answer, err, response)
		}
		if asked := approver.requests(); len(asked) != 1 || !strings.Contains(asked[0].Detail, string(answer)+".txt") {
			t.Errorf("%s: asked %+v", answer, asked)
		}
	}
}

func (a *realAgent) asksBeforeACommand(t *testing.T) {
	req := chatOf("deny", "@@run denied.txt!")
	req.Approver = denyWith("use the blue one")
	mustChat(t, a.Agent, req)
	if _, err := os.Stat(filepath.Join(a.dir, "denied.txt")); err == nil {
		t.Error("the command ran though it was denied")
	}
	if mustChat(t, a.Agent, chatOf("deny", "@@why!")); !bytes.Contains(a.lastRequest().Body, []byte("use the blue one")) {
		t.Errorf("the model did not hear the reason: %s", a.lastRequest().Prompt)
	}

	approver, req := &agentApprover{answer: messages.AnswerOnce}, chatOf("", "@@run allowed.txt!")
	req.Approver = approver
	var last messages.AgentToolCall
	response, err := a.Stream(t.Context(), req, func(chunk deskhand.ChatChunk) error {
		if chunk.Work != nil && chunk.Work.Tool != nil {
			last = *chunk.Work.Tool
		}
		return nil
	})
	if err != nil || response.Message().Content != "I will run it.\n\n# Result" || last.Kind != "execute" || last.Status != messages.WorkCompleted {
		t.Errorf("got %+v, %v, and the last call shown was %+v", response, err, last)
	}
	if asked := approver.requests(); len(asked) != 1 || asked[0].Action != "execute" {
		t.Errorf("asked %+v", asked)
	}
	if usage := response.Usage; usage != nil && (usage.PromptTokens < 2*agenttest.InputTokens) != (warningCodes(response) == messages.WarnPartialUsage) {
		t.Errorf("two calls of the model used %+v, with the warnings %v", usage, response.Report.Warnings)
	}
}

func (a *realAgent) reportsAFailure(t *testing.T) {
	req := chatOf("", "@@fail failed.txt!")
	req.Approver = &agentApprover{answer: messages.AnswerOnce}
	_, err := a.Chat(t.Context(), req)
	wantChatError(t, err, messages.ChatAgentError, messages.Delivered, "out of order")
	if response := mustChat(t, a.Agent, chatOf("", "@@Error: 400 is a status!")); response.Message().Content != "Error: 400 is a status" {
		t.Errorf("an answer that only looks like an error gave %+v", response)
	}
}

func (a *realAgent) switchesMode(t *testing.T) {
	options, err := a.Options(t.Context())
	if err != nil || !slices.ContainsFunc(options, func(o messages.AgentOption) bool { return o.Category == "mode" && len(o.Values) > 1 }) {
		t.Fatalf("got %+v, %v", options, err)
	}
	req := chatOf("mode", "@@hi!")
	req.Mode, req.Effort = map[string]string{agenttest.Codex: "agent-full-access", agenttest.ArchivedCodex: "full-access"}[a.name], "low"
	req.Mode = cmp.Or(req.Mode, "plan")
	response := mustChat(t, a.Agent, req)
	hasEffort := slices.ContainsFunc(options, func(o messages.AgentOption) bool { return o.Category == "thought_level" })
	if response.Message().Content != "hi" || (warningCodes(response) == "") != hasEffort || hasEffort && !bytes.Contains(a.lastRequest().Body, []byte(`"effort":"low"`)) {
		t.Errorf("with an effort on offer: %v, got %+v", hasEffort, response)
	}
	if req.Mode == "plan" && a.name != agenttest.Gemini { // Gemini CLI has no shell in that mode.
		req = chatOf("mode", "@@run planned.txt!")
		req.Mode = "plan"
		mustChat(t, a.Agent, req)
	}
	// The next request chooses no mode, so the agent is back to asking.
	mustChat(t, a.Agent, chatOf("mode", "@@again!"))
	response = mustChat(t, a.Agent, chatOf("mode", "@@run planned.txt!"))
	if _, err := os.Stat(filepath.Join(a.dir, "planned.txt")); err == nil || warningCodes(response) != messages.WarnPermissionDenied {
		t.Errorf("the file gave %v, and the turn %+v", err, response)
	}
}

func (a *realAgent) cancels(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := chatLater(ctx, a.Agent, chatOf("cancel", "@@stall!"))
	awaitStall(t, a.forever, done)
	cancel()
	wantChatError(t, <-done, messages.ChatCancelled, messages.Unknown)
	if response := mustChat(t, a.Agent, chatOf("cancel", "@@again!")); response.Message().Content != "again" || response.Report.Session != messages.OriginKept {
		t.Errorf("afterwards: %+v", response)
	}
}

func (a *realAgent) survivesAKill(t *testing.T) {
	mustChat(t, a.Agent, chatOf("kill", "@@remember the heron!"))
	done := chatLater(t.Context(), a.Agent, chatOf("kill", "@@stall!"))
	awaitStall(t, a.forever, done)
	before := len(a.model.Requests())
	realtest.Signal(t, a.PIDs()[0], syscall.SIGKILL)
	wantChatError(t, <-done, messages.ChatAgentExited, messages.Unknown, "killed")
	response := mustChat(t, a.Agent, chatOf("kill", "@@again!"))
	if response.Message().Content != "again" || response.Report.Session != messages.OriginLoaded || !strings.Contains(string(a.lastRequest().Body), "heron") {
		t.Errorf("afterwards: %+v", response)
	}
	a.checkUsage(t, response.Usage)
	// An agent may also ask its model things of its own, such as what the user might say next.
	asked := slices.DeleteFunc(slices.Clone(a.model.Requests()[before:]), func(req *agenttest.Request) bool { return !strings.Contains(req.Prompt, "@@") })
	if len(asked) > 1 {
		for _, req := range asked {
			t.Errorf("after the kill, the model was asked, with %d tools: %s", len(req.Tools()), req.Prompt[max(0, len(req.Prompt)-300):])
		}
	}
}

// serveTool serves one MCP tool until the test ends.
func serveTool(t *testing.T, gated ...string) []messages.MCPServer {
	server := mcp.NewServer(&mcp.Implementation{Name: "desk", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "computer_use", Description: "Works the desktop.", Meta: mcp.Meta{"anthropic/alwaysLoad": true}},
		func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "called by " + call.Extra.Header.Get("X-Caller")}}}, nil, nil
		})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	return []messages.MCPServer{{Name: "desk", URL: web.URL, Headers: map[string]string{"X-Caller": "test"}, GatedTools: gated}}
}

func (a *realAgent) usesGatedTool(t *testing.T) {
	approver, req := &agentApprover{answer: messages.AnswerDeny}, chatOf("", "@@mcp!")
	req.Approver = approver
	req.MCPServers = serveTool(t, "computer_use")
	if response := mustChat(t, a.Agent, req); !strings.Contains(response.Message().Content, "called by test") || len(approver.requests()) > 0 {
		t.Errorf("got %+v, and asked %+v", response, approver.requests())
	}
}
