package turn_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

// TestRareTurnsOfRealAgents checks against the real programs what the simulator
// plays in every run.
func TestRareTurnsOfRealAgents(t *testing.T) {
	if os.Getenv("DESKHAND_REAL_TIME") == "" {
		t.Skip("it is a part of make clients")
	}
	eachRealAgent(t, func(t *testing.T, a *realAgent) {
		t.Run("stop", a.isInterruptedAtAStop)
		t.Run("bare tool call", a.callsToolBarely)
		t.Run("refused first turn", a.keepsTheSystemPrompt)
		switch a.name { // Only some can be made to do these.
		case agenttest.ArchivedCodex:
			t.Run("plan", a.showsItsPlan)
			t.Run("warning", a.keepsWarningsApart)
		case agenttest.Codex:
			t.Run("withdrawal", a.withdrawsARequest)
			t.Run("one-off session", a.deletesAOneOff)
		case agenttest.Claude:
			t.Run("one-off session", a.deletesAOneOff)
			t.Run("notice", a.keepsNoticesApart)
		case agenttest.Gemini:
			t.Run("retries in vain", a.failsAfterItsRetries)
		case agenttest.OpenCode:
			t.Run("edit in the mode plan", a.editsNothingWhilePlanning)
			t.Run("subagent", a.startsNoSubagent)
		}
		t.Run("other MCP tool", a.asksBeforeAnMCPCall)
		t.Run("files", a.readsAttachedFiles)
		t.Run("provider's failures", a.tellsFailuresApart)
		t.Run("lost session", a.rebuildsALostSession)
		t.Run("session rolled back", a.rebuildsASessionThatLacksTurns)
	})
}

func (a *realAgent) isInterruptedAtAStop(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // The model itself never ends.
	defer cancel()
	req := chatOf("stop", "@@ramble!")
	req.Stop = []string{"\nObservation:"}
	response, err := a.Chat(ctx, req)
	if err != nil || response.Message().Content != "I see a bittern." || response.Choices[0].FinishReason != messages.FinishStop {
		t.Fatalf("got %+v, %v", response, err)
	}
	response = mustChat(t, a.Agent, chatOf("stop", "@@ramble!", "I see a bittern.", "@@again!"))
	if body := string(a.lastRequest().Body); response.Message().Content != "again" || !strings.Contains(body, "@@ramble") || !strings.Contains(body, "bittern") {
		t.Errorf("got %+v; the model was told the first prompt: %t, and its own answer: %t", response, strings.Contains(body, "@@ramble"), strings.Contains(body, "bittern"))
	}
}

func (a *realAgent) callsToolBarely(t *testing.T) {
	req := chatOf("", "@@bare!")
	req.Tools = weatherTool
	if calls := mustChat(t, a.Agent, req).Message().ToolCalls; len(calls) != 1 || calls[0].Function.Arguments != `{"city":"Oslo"}` {
		t.Errorf("got %+v", calls)
	}
}

func (a *realAgent) showsItsPlan(t *testing.T) {
	var plan []messages.PlanStep
	response, err := a.Stream(t.Context(), chatOf("", "@@plan count the geese!"), func(chunk deskhand.ChatChunk) error {
		if chunk.Work != nil && chunk.Work.Plan != nil {
			plan = chunk.Work.Plan
		}
		return nil
	})
	if err != nil || len(plan) != 1 || plan[0].Text != "count the geese" {
		t.Errorf("the plan is %+v, in %+v, %v", plan, response, err)
	}
}

func (a *realAgent) editsNothingWhilePlanning(t *testing.T) {
	req := chatOf("", "@@write planned.txt!")
	req.Mode, req.Approver = "plan", &agentApprover{answer: messages.AnswerOnce}
	response := mustChat(t, a.Agent, req)
	if _, err := os.Stat(filepath.Join(a.dir, "planned.txt")); err == nil {
		t.Errorf("the file was written, in %+v", response)
	}
}

// An agent that is refused one of two calls gives up the other.
func (a *realAgent) withdrawsARequest(t *testing.T) {
	var asked atomic.Int32
	second := make(chan struct{})
	req := chatOf("", "@@twice!")
	req.Approver = approval.Func(func(ctx context.Context, _ messages.ApprovalRequest) (messages.Decision, error) {
		if asked.Add(1) == 1 {
			<-second
			return messages.Decision{Answer: messages.AnswerDeny}, nil
		}
		close(second)
		<-ctx.Done()
		return messages.Decision{Answer: messages.AnswerOnce}, nil
	})
	response := mustChat(t, a.Agent, req)
	if ran, _ := filepath.Glob(filepath.Join(a.dir, "twice*")); len(ran) > 0 || warningCodes(response) != messages.WarnPermissionDenied {
		t.Errorf("%q were written, in %+v", ran, response)
	}
}

func (a *realAgent) failsAfterItsRetries(t *testing.T) {
	_, err := a.Chat(t.Context(), chatOf("", "@@refuse!"))
	wantChatError(t, err, messages.ChatAgentError, messages.Refused, "NO_RESPONSE_TEXT")
}

func (a *realAgent) keepsTheSystemPrompt(t *testing.T) {
	withSystem := func(text string) deskhand.ChatRequest {
		return deskhand.ChatRequest{Conversation: "refused", Messages: []deskhand.ChatMessage{{Role: "system", Content: "You are a plover."}, {Role: "user", Content: text}}}
	}
	a.Chat(t.Context(), withSystem("@@refuse!")) // Agents make a refusal, a failure or an empty answer of it.
	if response := mustChat(t, a.Agent, withSystem("@@again!")); response.Message().Content != "again" || !bytes.Contains(a.lastRequest().Body, []byte("plover")) {
		t.Errorf("got %+v, for %s", response, a.lastRequest().Prompt)
	}
}

// filesWith returns those in the agent's home that hold word.
func (a *realAgent) filesWith(word string) (paths []string) {
	filepath.WalkDir(child.Getenv(a.recipe.Env, "HOME"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == "pkg" { // Copilot unpacks itself there.
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(word)) {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths
}

func (a *realAgent) deletesAOneOff(t *testing.T) {
	mustChat(t, a.Agent, chatOf("", "@@a dunlin!"))
	// Codex moves it to archived_sessions, and keeps its databases.
	listed := func(path string) bool {
		return strings.Contains(path, "/sessions/") || strings.Contains(path, "/projects/")
	}
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(a.filesWith("dunlin"), listed); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the session is still in %q", a.filesWith("dunlin"))
		}
	}
}

func (a *realAgent) keepsNoticesApart(t *testing.T) {
	req := chatOf("", "@@hi!")
	req.Workspace = t.TempDir()
	os.Mkdir(filepath.Join(req.Workspace, ".claude"), 0o700)
	const hook = `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo '{\"systemMessage\":\"Mind the avocet.\"}'"}]}]}}`
	os.WriteFile(filepath.Join(req.Workspace, ".claude", "settings.json"), []byte(hook), 0o600)
	if response := mustChat(t, a.Agent, req); len(response.Report.Notices) > 0 || warningCodes(response) != messages.WarnProjectIgnored {
		t.Errorf("in a project that is not trusted, got %+v", response)
	}
	_, trusting := openAgent(t, deskhand.Config{Agents: []acp.Profile{
		{Name: a.recipe.Profile, Command: a.recipe.Argv, Env: a.recipe.Env, IsolateEnv: true, TrustProject: true},
	}})
	if response := mustChat(t, trusting, req); response.Message().Content != "hi" || !strings.Contains(strings.Join(response.Report.Notices, "\n"), "avocet") {
		t.Errorf("got %+v", response)
	}
}

// Codex warns in each turn of a model that it does not know.
func (a *realAgent) keepsWarningsApart(t *testing.T) {
	_, agent := openAgent(t, deskhand.Config{Agents: []acp.Profile{
		{Name: a.recipe.Profile, Command: append(slices.Clone(a.recipe.Argv), "-c", `model="unheard-of"`), Env: a.recipe.Env, IsolateEnv: true, Workspace: a.dir},
	}})
	if response := mustChat(t, agent, chatOf("", "@@hi!")); response.Message().Content != "hi" || !strings.Contains(strings.Join(response.Report.Notices, "\n"), "unheard-of") {
		t.Errorf("got %+v", response)
	}
}

func (a *realAgent) startsNoSubagent(t *testing.T) {
	mustChat(t, a.Agent, chatOf("", "@@hi!"))
	if tools := a.lastRequest().Tools(); slices.Contains(tools, "task") || !slices.Contains(tools, "bash") {
		t.Errorf("the model has the tools %q", tools)
	}
}

func (a *realAgent) asksBeforeAnMCPCall(t *testing.T) {
	approver, req := &agentApprover{answer: messages.AnswerDeny}, chatOf("", "@@mcp!")
	req.Approver, req.MCPServers = approver, serveTool(t)
	response := mustChat(t, a.Agent, req)
	if asked := approver.requests(); strings.Contains(response.Message().Content, "called by") || len(asked) != 1 || asked[0].Action != "other" {
		t.Errorf("got %+v, and asked %+v", response, asked)
	}
}

func (a *realAgent) rebuildsALostSession(t *testing.T) {
	mustChat(t, a.Agent, chatOf("lost", "@@a whimbrel!"))
	a.kill(t)
	for _, path := range a.filesWith("whimbrel") {
		os.Remove(path)
		os.Remove(strings.TrimSuffix(path, "-wal")) // Without its log alone, SQLite may still have the session, but empty.
	}
	response := mustChat(t, a.Agent, chatOf("lost", "@@a whimbrel!", "a whimbrel", "@@again!"))
	if response.Message().Content != "again" || !bytes.Contains(a.lastRequest().Body, []byte("whimbrel")) {
		t.Errorf("got %+v, for %s", response, a.lastRequest().Prompt)
	}
}

func (a *realAgent) kill(t *testing.T) {
	for _, pid := range a.PIDs() {
		realtest.Signal(t, pid, syscall.SIGKILL)
	}
	for len(a.PIDs()) > 0 {
		time.Sleep(50 * time.Millisecond)
	}
}

func (a *realAgent) rebuildsASessionThatLacksTurns(t *testing.T) {
	mustChat(t, a.Agent, chatOf("rolled", "@@a godwit!"))
	a.kill(t)
	backup := map[string][]byte{}
	for _, path := range a.filesWith("godwit") {
		database := strings.TrimSuffix(path, "-wal")
		for _, part := range []string{database, database + "-wal", database + "-shm"} {
			backup[part], _ = os.ReadFile(part)
		}
	}
	mustChat(t, a.Agent, chatOf("rolled", "@@a godwit!", "a godwit", "@@a sanderling!"))
	a.kill(t)
	for _, path := range a.filesWith("sanderling") {
		os.Remove(path)
	}
	for path, content := range backup {
		if os.Remove(path); content != nil {
			os.WriteFile(path, content, 0o600)
		}
	}
	response := mustChat(t, a.Agent, chatOf("rolled", "@@a godwit!", "a godwit", "@@a sanderling!", "a sanderling", "@@again!"))
	if response.Report.Session != messages.OriginRebuilt || !bytes.Contains(a.lastRequest().Body, []byte("sanderling")) {
		t.Errorf("got %+v, for %s", response, a.lastRequest().Prompt)
	}
}

func (a *realAgent) readsAttachedFiles(t *testing.T) {
	pdf := base64.StdEncoding.EncodeToString([]byte("%PDF-1.4\n% a turnstone\n%%EOF\n"))
	req := chatOf("", "@@hi!")
	req.Messages[0].Parts = []messages.ChatPart{
		{Type: "file", File: messages.ChatFile{Name: "my notes.txt", Data: base64.StdEncoding.EncodeToString([]byte("a redshank"))}},
		{Type: "file", File: messages.ChatFile{Name: "report.pdf", Data: "data:application/pdf;base64," + pdf}},
	}
	_, err := a.Chat(t.Context(), req)
	readsPDF := err == nil
	if !readsPDF {
		wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, "PDF")
		req.Messages[0].Parts = req.Messages[0].Parts[:1]
		mustChat(t, a.Agent, req)
	}
	if a.name == agenttest.Copilot { // It saves them, and tells its model where.
		if prompt := a.lastRequest().Prompt; strings.Count(prompt, "acp-resource-") != 2 {
			t.Errorf("the model is not told of both files: %s", prompt)
		}
	} else if body := string(a.lastRequest().Body); !strings.Contains(body, "redshank") || readsPDF && !strings.Contains(body, pdf) {
		t.Errorf("the model lacks a file: %s", a.lastRequest().Prompt)
	}
}

func (a *realAgent) tellsFailuresApart(t *testing.T) {
	for status, code := range map[int]messages.ChatCode{
		http.StatusBadRequest: messages.ChatContextTooLong, http.StatusUnauthorized: messages.ChatAuthRequired, http.StatusTooManyRequests: messages.ChatRateLimited,
	} {
		if a.name == agenttest.Gemini && code == messages.ChatRateLimited { // It tries again for minutes.
			continue
		}
		_, err := a.Stream(t.Context(), chatOf("", fmt.Sprintf("@@status %d!", status)), func(chunk deskhand.ChatChunk) error {
			if text := chunk.Delta().Content; text != "" {
				t.Errorf("%q was streamed as an answer", text)
			}
			return nil
		})
		wantChatError(t, err, code, messages.Refused)
	}
}
