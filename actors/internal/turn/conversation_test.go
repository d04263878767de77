package turn_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

func wantSession(t *testing.T, response *deskhand.ChatResponse, origin messages.SessionOrigin, warnings string) {
	t.Helper()
	if response.Report.Session != origin || warningCodes(response) != warnings {
		t.Errorf("got %+v, want %s and the warnings %q", response.Report, origin, warnings)
	}
}

func TestConversationSurvivesARestart(t *testing.T) {
	state, workspace := t.TempDir(), t.TempDir()
	programs := map[bool]*sim.Agent{true: sim.NewAgent(sim.AgentOptions{Resume: true}), false: sim.NewAgent(sim.AgentOptions{})}
	// lifetime runs one engine on the store, from its start to its close.
	lifetime := func(canResume bool, use func(*testing.T, *deskhand.Agent)) {
		t.Run("", func(t *testing.T) {
			store, err := sqlitestore.Open(t.Context(), state, sqlitestore.Options{})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { store.Close() })
			_, agent := openAgent(t, deskhand.Config{Store: store, Agents: []acp.Profile{{Name: "sim", InProcess: programs[canResume].Run, Workspace: workspace}}})
			use(t, agent)
		})
	}
	var answer string
	lifetime(true, func(t *testing.T, agent *deskhand.Agent) {
		for _, name := range []string{"kept", "ended", "lost", "whole"} {
			answer = mustChat(t, agent, chatOf(name, "a heron")).Message().Content
		}
		if err := agent.EndConversation(t.Context(), "ended"); err != nil {
			t.Error(err)
		}
	})
	lifetime(true, func(t *testing.T, agent *deskhand.Agent) {
		response := mustChat(t, agent, chatOf("kept", "a heron", answer, "more"))
		wantSession(t, response, messages.OriginResumed, "")
		if strings.Contains(response.Message().Content, "heron") {
			t.Errorf("the agent was told the history again: %s", response.Message().Content)
		}
		wantSession(t, mustChat(t, agent, chatOf("ended", "more")), messages.OriginNew, "")
	})
	lifetime(false, func(t *testing.T, agent *deskhand.Agent) {
		wantSession(t, mustChat(t, agent, chatOf("whole", "a heron", answer, "more")), messages.OriginRebuilt, "")
		wantSession(t, mustChat(t, agent, chatOf("lost", "more")), messages.OriginRebuilt, messages.WarnHistoryLost)
		wantSession(t, mustChat(t, agent, chatOf("lost", "again")), messages.OriginKept, "")
	})
	files, _ := filepath.Glob(filepath.Join(state, "state.*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("heron")) {
			t.Errorf("%s holds a message's text", file)
		}
	}
	if err := os.Remove(filepath.Join(state, "state.key")); err != nil {
		t.Fatal(err)
	}
	lifetime(true, func(t *testing.T, agent *deskhand.Agent) {
		wantSession(t, mustChat(t, agent, chatOf("kept", "more")), messages.OriginRebuilt, messages.WarnHistoryLost)
	})
}

func TestReasonForADenialSurvivesARestart(t *testing.T) {
	setup := agentScript(func(turn *sim.AgentTurn) {
		turn.Ask("execute", "make heron")
		turn.Say(turn.Text)
	})
	setup.Config.Store = store.NewMemory()
	setup.run(t, func(_ *testing.T, f *agentFixture) {
		req := chatOf("c", "build it")
		req.Approver = denyWith("use the blue one")
		f.chat(req)
	})
	setup.run(t, func(t *testing.T, f *agentFixture) {
		if heard := f.chat(chatOf("c", "why not?")).Message().Content; !strings.Contains(heard, "use the blue one") || strings.Contains(heard, "heron") {
			t.Errorf("the agent heard %s", heard)
		}
	})
}

func TestConversationSurvivesARestartOfThePool(t *testing.T) {
	for _, canResume := range []bool{true, false} {
		var armed atomic.Bool
		trace := func(actor, _ string) {
			if actor == "pool" && armed.Swap(false) {
				panic("injected")
			}
		}
		agentSetup{Sim: sim.AgentOptions{Resume: canResume}, Config: deskhand.Config{Trace: trace}}.run(t, func(t *testing.T, f *agentFixture) {
			f.chat(chatOf("c", "one"))
			synctest.Wait()
			armed.Store(true)
			f.PIDs()
			synctest.Wait()
			if response := f.chat(chatOf("c", "two")); canResume {
				wantSession(t, response, messages.OriginResumed, "")
			} else {
				wantSession(t, response, messages.OriginRebuilt, messages.WarnHistoryLost)
			}
		})
	}
}

func TestMishandledRestoredSessionIsRebuilt(t *testing.T) {
	for name, mishandle := range map[string]func(context.Context, *sim.AgentTurn) error{
		"not found": func(context.Context, *sim.AgentTurn) error { return errors.New("Session not found") },
		"any error": func(context.Context, *sim.AgentTurn) error { return errors.New("x is undefined") },
		"silence":   func(context.Context, *sim.AgentTurn) error { return nil },
		"crash":     func(_ context.Context, turn *sim.AgentTurn) error { turn.Fail(sim.AgentCrash); return nil },
		"hang":      func(ctx context.Context, _ *sim.AgentTurn) error { <-ctx.Done(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			first := ""
			script := func(ctx context.Context, turn *sim.AgentTurn) error {
				if turn.Session == first {
					return mishandle(ctx, turn)
				} else if first == "" {
					first = turn.Session
				}
				turn.Say("ok")
				return nil
			}
			agentSetup{Sim: sim.AgentOptions{Resume: true, Script: script}, Profile: acp.Profile{Pool: acp.PoolOptions{PerRequest: true}}}.run(t, func(t *testing.T, f *agentFixture) {
				f.chat(chatOf("c", "one"))
				if name == "crash" || name == "hang" { // The agent may have acted, so only the next request rebuilds.
					_, _ = f.Chat(t.Context(), chatOf("c", "two"))
				}
				wantSession(t, f.chat(chatOf("c", "three")), messages.OriginRebuilt, messages.WarnHistoryLost)
			})
		})
	}
}

func TestRefusedFirstTurnKeepsTheSystemPrompt(t *testing.T) {
	system := deskhand.ChatMessage{Role: "system", Content: "Speak French."}
	user := deskhand.ChatMessage{Role: "user", Content: "two"}
	for _, refusal := range []error{nil, errors.New("no")} {
		for _, next := range [][]deskhand.ChatMessage{{user}, {system, {Role: "user", Content: "one"}, {Role: "assistant", Content: "No."}, user}} {
			script := func(_ context.Context, turn *sim.AgentTurn) error {
				if turn.Number == 1 {
					turn.Say("No.")
					turn.StopReason = "refusal"
					return refusal
				}
				turn.Say(turn.Text)
				return nil
			}
			agentSetup{Sim: sim.AgentOptions{Script: script}}.run(t, func(t *testing.T, f *agentFixture) {
				_, _ = f.Chat(t.Context(), deskhand.ChatRequest{Conversation: "c", Messages: []deskhand.ChatMessage{system, {Role: "user", Content: "one"}}})
				if prompt := f.chat(deskhand.ChatRequest{Conversation: "c", Messages: next}).Message().Content; strings.Count(prompt, system.Content) != 1 {
					t.Errorf("after the error %v, %d messages gave the prompt %q", refusal, len(next), prompt)
				}
			})
		}
	}
}

func TestOnlyOneOffSessionsAreDeleted(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Close: true, Delete: true}}.run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("named", "hi"))
		f.chat(chatOf("", "hi"))
		f.expect(sim.AgentRequested, "session/delete", 1)
		req := chatOf("", "hi")
		req.MCPServers = []messages.MCPServer{{Name: "desk", URL: "http://127.0.0.1/mcp"}} // Its process ends with it.
		f.chat(req)
		if err := f.engine.Close(); err != nil {
			t.Error(err)
		}
		f.expect(sim.AgentRequested, "session/delete", 2)
	})
}
