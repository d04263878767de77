package turn_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// giveUp sends a request that must outlast limit, and checks that it ends just then.
func (f *agentFixture) giveUp(req deskhand.ChatRequest, limit time.Duration) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), limit)
	defer cancel()
	began := time.Now()
	if _, err := f.Chat(ctx, req); !errors.Is(err, messages.ChatTimeout) || time.Since(began) != limit {
		f.t.Fatalf("got %v after %v, want a timeout after %v", err, time.Since(began), limit)
	}
}

func TestAgentThatIsFrozenDoesNotDelayTheDeadline(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Fault: agentFaultOnce(promptMethod, sim.AgentFreeze)}}.run(t, func(_ *testing.T, f *agentFixture) {
		f.giveUp(chatOf("", "hi"), time.Second)
	})
}

func TestAgentLoginTakesEffectAtTheNextRequest(t *testing.T) {
	for _, method := range []string{"session/new", promptMethod} {
		agentSetup{Sim: sim.AgentOptions{Fault: func(e sim.AgentEvent) sim.AgentFault {
			if e.Method == method && e.Process == 1 { // it read its credentials as it started
				return sim.AgentSignedOut
			}
			return ""
		}}}.run(t, func(t *testing.T, f *agentFixture) {
			if _, err := f.Chat(t.Context(), chatOf("c", "hi")); !errors.Is(err, messages.ChatAuthRequired) {
				t.Fatal(err)
			}
			f.chat(chatOf("c", "hi"))
			f.expect(sim.AgentExited, "", 1)
		})
	}
}

func TestAgentFollowsAWorkspaceThatWasReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder that is in use cannot be replaced there")
	}
	agentScript(func(turn *sim.AgentTurn) {
		turn.Say(bridgeCall(turn, "fs/read_text_file", "note", map[string]any{}))
	}).run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("c", "hi")
		req.Workspace = filepath.Join(f.dir, "checkout")
		for _, version := range []string{"first", "second"} {
			if err := errors.Join(os.Mkdir(req.Workspace, 0o700), os.WriteFile(filepath.Join(req.Workspace, "note"), []byte(version), 0o600)); err != nil {
				t.Fatal(err)
			}
			if got := f.chat(req).Message().Content; !strings.Contains(got, version) {
				t.Errorf("read %s in the %s checkout", got, version)
			}
			if err := os.Rename(req.Workspace, filepath.Join(f.dir, version)); err != nil {
				t.Fatal(err)
			}
		}
		f.expect(sim.AgentPrompted, "", 2)
	})
}

func TestAgentModelSwitchThatWasGivenUpOnIsUndone(t *testing.T) {
	setup := agentScript(func(turn *sim.AgentTurn) { turn.Say(turn.Model) })
	setup.Sim.Models, setup.Sim.Fault = []string{"small", "large"}, agentFaultOnce("session/set_config_option", sim.AgentLateReply)
	setup.run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("c", "hi")
		req.Model = "large"
		f.giveUp(req, 100*time.Millisecond)
		if r := f.chat(chatOf("c", "hi")); r.Model != "small" || r.Message().Content != "small" {
			t.Errorf("%s answered as %s", r.Message().Content, r.Model)
		}
	})
}

func TestAgentSessionOutlivesAResumeThatWasGivenUpOn(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Resume: true, Fault: agentFaultOnce("session/resume", sim.AgentLateReply)}}.run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("c", "one"))
		time.Sleep(time.Hour)
		f.giveUp(chatOf("c", "two"), 100*time.Millisecond)
		if got := f.chat(chatOf("c", "two")).Report.Session; got != messages.OriginResumed {
			t.Errorf("the session was %s", got)
		}
	})
}

func TestAgentSessionsOfFailedTurnsCountTowardsRetirement(t *testing.T) {
	agentSetup{
		Sim:     sim.AgentOptions{Script: func(context.Context, *sim.AgentTurn) error { return errors.New("the provider is down") }},
		Profile: acp.Profile{Pool: acp.PoolOptions{MaxSessions: 3}},
	}.run(t, func(t *testing.T, f *agentFixture) {
		for i := range 6 {
			_, err := f.Chat(t.Context(), chatOf("c", fmt.Sprint("edit ", i), "reply", "again"))
			wantChatError(t, err, messages.ChatAgentError, messages.Refused)
		}
		f.expect(sim.AgentStarted, "", 2)
	})
}

// An agent that dies at a prompt may have stored none of it.
func TestAgentRetryOfABrokenFirstTurnCarriesAllOfIt(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Resume: true, Fault: agentFaultOnce(promptMethod, sim.AgentCrash)}}.run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("c", "heron", "noted", "which bird?")
		req.Tools, req.Messages = weatherTool, append([]deskhand.ChatMessage{{Role: "system", Content: "be brief"}}, req.Messages...)
		_, err := f.Chat(t.Context(), req)
		wantChatError(t, err, messages.ChatAgentExited, messages.Unknown)
		f.chat(req)
		for _, word := range []string{"be brief", "weather", "heron", "which bird?"} {
			if prompt := f.seen(sim.AgentPrompted, "")[1].Text; !strings.Contains(prompt, word) {
				t.Errorf("the second try lacks %q", word)
			}
		}
	})
}

func TestAgentErrorNeverTakesItsCausesOutcome(t *testing.T) {
	inner := &deskhand.ChatError{Code: messages.ChatOverloaded, Message: "another agent is busy", Outcome: messages.NotSent}
	for _, prompt := range []string{"STALL", "hi"} {
		agentSetup{Sim: sim.AgentOptions{Script: obey(nil)}}.run(t, func(t *testing.T, f *agentFixture) {
			_, err := f.Stream(t.Context(), chatOf("", prompt), func(chunk deskhand.ChatChunk) error {
				if prompt == "STALL" || chunk.Report != nil {
					return inner
				}
				return nil
			})
			if errors.Is(err, messages.NotSent) || errors.Is(err, inner.Code) || !errors.Is(err, messages.ChatCancelled) || !errors.Is(err, inner) {
				t.Errorf("%s: got %#v", prompt, err)
			}
		})
	}
}

func TestAgentIsToldOfACancelThatComesJustBeforeClose(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Script: obey(nil)}}.run(t, func(t *testing.T, f *agentFixture) {
		f.giveUp(chatOf("", "STALL"), time.Second)
		if err := f.engine.Close(); err != nil {
			t.Fatal(err)
		}
		f.expect(sim.AgentRequested, "session/cancel", 1)
	})
}
