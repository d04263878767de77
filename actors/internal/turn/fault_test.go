package turn_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const promptMethod = "session/prompt"

// Whatever the fault, the call ends in time with the truth about its prompt, the
// prompt is written at most once, and the next request works.
func TestAgentFaultsEndClearlyAndHeal(t *testing.T) {
	const idle, start = time.Minute, 20 * time.Second
	for _, c := range []struct {
		method  string
		fault   sim.AgentFault
		code    messages.ChatCode // "" for success
		outcome messages.Outcome
		within  time.Duration
		says    string
	}{
		{"", sim.AgentCrash, messages.ChatAgentExited, messages.NotSent, 0, "simulated agent crashed"},
		{"", sim.AgentSlowCrash, messages.ChatAgentExited, messages.NotSent, time.Second, "status 3"},
		{"", sim.AgentCloseStdin, messages.ChatAgentExited, messages.NotSent, 5 * time.Second, "no longer reads"},
		{"", sim.AgentFreeze, messages.ChatTimeout, messages.NotSent, start, "initialize"},
		{"initialize", sim.AgentBadResult, messages.ChatUnavailable, messages.NotSent, 0, "version"},
		{"session/new", sim.AgentSignedOut, messages.ChatAuthRequired, messages.NotSent, 0, "run `sim login`"},
		{"session/new", sim.AgentHang, messages.ChatTimeout, messages.NotSent, start, "session/new"},
		{"session/new", sim.AgentBadResult, messages.ChatAgentError, messages.NotSent, 0, "id"},
		{"session/new", sim.AgentDeaf, messages.ChatAgentExited, messages.NotSent, 30 * time.Second, "unread"},
		{promptMethod, sim.AgentCrash, messages.ChatAgentExited, messages.Unknown, 0, "status 3"},
		{promptMethod, sim.AgentCrashAfter, messages.ChatAgentExited, messages.Unknown, 0, "simulated agent crashed"},
		{promptMethod, sim.AgentHalfFrame, messages.ChatAgentExited, messages.Unknown, 0, "cut short"},
		{promptMethod, sim.AgentCloseStdout, messages.ChatAgentExited, messages.Unknown, 2 * time.Second, ""},
		{promptMethod, sim.AgentOversized, messages.ChatAgentExited, messages.Unknown, 0, "limit"},
		{promptMethod, sim.AgentFreeze, messages.ChatIdleTimeout, messages.Unknown, idle + time.Second, "sent nothing"},
		{promptMethod, sim.AgentLoseReply, messages.ChatIdleTimeout, messages.Unknown, idle, ""},
		{promptMethod, sim.AgentWrongID, messages.ChatIdleTimeout, messages.Unknown, idle, ""},
		{promptMethod, sim.AgentTrickle, messages.ChatTimeout, messages.Unknown, 2 * idle, "within 2m"},
		{promptMethod, sim.AgentBadResult, messages.ChatAgentError, messages.Unknown, 0, "not an object"},
		{promptMethod, sim.AgentError, messages.ChatAgentError, messages.Refused, 0, "simulated provider failure"},
		{promptMethod, sim.AgentForgetSession, messages.ChatAgentError, messages.Refused, 0, ""},
		{method: promptMethod, fault: sim.AgentReplyThenExit},
		{method: promptMethod, fault: sim.AgentNoise, within: time.Second},
		{method: promptMethod, fault: sim.AgentRepeatReply, within: time.Second},
		{method: promptMethod, fault: sim.AgentIgnoreEOF, within: time.Second},
		{method: promptMethod, fault: sim.AgentLateText, within: time.Second},
	} {
		t.Run(string(c.fault)+" at "+filepath.Base(c.method), func(t *testing.T) {
			agentSetup{
				Sim:     sim.AgentOptions{Script: obey(nil), Fault: agentFaultOnce(c.method, c.fault), OversizedBytes: 65 << 20},
				Profile: acp.Profile{Timeout: 2 * idle, IdleTimeout: idle, StartTimeout: start, LoginHint: "run `sim login`"},
			}.run(t, func(t *testing.T, f *agentFixture) {
				began := time.Now()
				response, err := f.Chat(t.Context(), chatOf("c", "one"))
				if took := time.Since(began); took > c.within {
					t.Errorf("took %v, want at most %v", took, c.within)
				}
				if c.code != "" {
					wantChatError(t, err, c.code, c.outcome, c.says)
				} else if err != nil || response.Message().Content != "ok" {
					t.Fatalf("got %+v, %v", response, err)
				}
				time.Sleep(10 * time.Second)
				if c.outcome == messages.NotSent {
					f.expect(sim.AgentPrompted, "", 0)
				} else {
					f.expect(sim.AgentPrompted, "", 1)
				}
				if got := f.chat(chatOf("c", "two")).Message().Content; got != "ok" {
					t.Errorf("afterwards: %q", got)
				}
			})
		})
	}
}

func TestAgentThatDiedWhileWarmCostsNoRequest(t *testing.T) {
	opened := 0
	agentSetup{Sim: sim.AgentOptions{Fault: func(e sim.AgentEvent) sim.AgentFault {
		if e.Method == "session/new" {
			if opened++; opened == 2 {
				return sim.AgentCrash
			}
		}
		return ""
	}}}.run(t, func(_ *testing.T, f *agentFixture) {
		f.chat(chatOf("", "one"))
		f.chat(chatOf("", "two"))
		f.expect(sim.AgentPrompted, "", 2)
		f.expect(sim.AgentStarted, "", 2)
	})
}

func TestAgentCrashLoopSpendsItsBudgetThenCoolsDown(t *testing.T) {
	agentSetup{
		Sim: sim.AgentOptions{Fault: func(e sim.AgentEvent) sim.AgentFault {
			if e.Process <= 3 {
				return sim.AgentCrash
			}
			return ""
		}},
		Config: deskhand.Config{Restart: supervisor.Policy{MaxRestarts: 2, CoolDown: time.Minute}},
	}.run(t, func(t *testing.T, f *agentFixture) {
		for _, code := range []messages.ChatCode{messages.ChatAgentExited, messages.ChatAgentExited, messages.ChatAgentExited, messages.ChatUnavailable} {
			_, err := f.Chat(t.Context(), chatOf("", "hi"))
			wantChatError(t, err, code, messages.NotSent, "simulated agent crashed")
		}
		f.expect(sim.AgentStarted, "", 3)
		time.Sleep(time.Minute)
		f.chat(chatOf("", "hi"))
	})
}

func TestAgentCancelTouchesNoOtherConversation(t *testing.T) {
	for _, fault := range []sim.AgentFault{"", sim.AgentLoseReply} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			f := agentSetup{Sim: sim.AgentOptions{Script: obey(release), Fault: agentFaultOnce(promptMethod, fault)}}.start(t)
			ctx, cancel := context.WithCancel(t.Context())
			first := f.background(ctx, chatOf("", "STALL"))
			second := f.background(t.Context(), chatOf("", "STALL"))
			cancel()
			failure := wantChatError(t, <-first, messages.ChatCancelled, messages.Unknown)
			if !errors.Is(failure, context.Canceled) || failure.Partial[:6] != "so far" {
				t.Errorf("got %+v", failure)
			}
			time.Sleep(time.Minute)
			f.expect(sim.AgentRequested, "session/cancel", 1)
			close(release)
			if err := <-second; err != nil {
				t.Error(err)
			}
			f.expect(sim.AgentStarted, "", 1)
			if fault == "" {
				f.expect(sim.AgentExited, "", 0)
			} else if synctest.Wait(); len(f.PIDs()) != 0 {
				t.Error("a process that never ended a cancelled turn was kept")
			}
		})
	}
}

func TestAgentCloseEndsRunningAndQueuedRequests(t *testing.T) {
	agentSetup{
		Sim:     sim.AgentOptions{Script: obey(nil), Fault: agentFaultOnce("", sim.AgentIgnoreEOF)},
		Profile: acp.Profile{Pool: acp.PoolOptions{MaxProcesses: 1, MaxTurns: 1}},
	}.run(t, func(t *testing.T, f *agentFixture) {
		running, queued := f.background(t.Context(), chatOf("", "STALL")), f.background(t.Context(), chatOf("", "hi"))
		if err := f.engine.Close(); err != nil {
			t.Fatal(err)
		}
		wantChatError(t, <-running, messages.ChatClosed, messages.Unknown)
		wantChatError(t, <-queued, messages.ChatClosed, messages.NotSent)
		_, err := f.Chat(t.Context(), chatOf("", "hi"))
		wantChatError(t, err, messages.ChatClosed, messages.NotSent)
	})
}

func TestAgentHelpIsProbedUntilItIsDefinite(t *testing.T) {
	profile := acp.Profile{Command: []string{"sim", "--acp"}, InstallHint: "install sim", Pool: acp.PoolOptions{PerRequest: true}}
	agentSetup{Sim: sim.AgentOptions{Fault: agentFaultOnce("", sim.AgentCrash)}, Profile: profile}.run(t, func(_ *testing.T, f *agentFixture) {
		for range 3 {
			f.chat(chatOf("", "hi"))
		}
		f.expect(sim.AgentProbed, "", 2)
	})
	agentSetup{Sim: sim.AgentOptions{Help: "Usage: sim"}, Profile: profile}.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), chatOf("", "hi"))
		wantChatError(t, err, messages.ChatUnavailable, messages.NotSent, "--acp", "install sim")
		f.expect(sim.AgentStarted, "", 0)
	})
}

func TestAgentAuthenticatesOnlyWhenConfiguredTo(t *testing.T) {
	for _, c := range []struct {
		auth   sim.AgentAuth
		method string
		works  bool
	}{{sim.AgentAuthMethod, "sim-login", true}, {sim.AgentAuthMethod, "", false}, {sim.AgentAuthLogin, "sim-login", false}} {
		agentSetup{Sim: sim.AgentOptions{Auth: c.auth}, Profile: acp.Profile{Name: "codex", AuthMethod: c.method}}.run(t, func(t *testing.T, f *agentFixture) {
			if _, err := f.Chat(t.Context(), chatOf("", "hi")); !c.works {
				wantChatError(t, err, messages.ChatAuthRequired, messages.NotSent, "codex login")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAgentExitTextIsExplainedAndMasked(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	agentSetup{
		Sim:     sim.AgentOptions{Fault: agentFaultOnce("", sim.AgentCrash), CrashText: "gh-copilot is deprecated\x1b " + secret + " plain-looking"},
		Profile: acp.Profile{Name: "copilot", Env: []string{"OPENAI_API_KEY=plain-looking"}},
	}.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), chatOf("", "hi"))
		wantChatError(t, err, messages.ChatAgentExited, messages.NotSent, "install @github/copilot", "deprecated [redacted] [redacted]")
	})
}

func TestAgentHooksMayPanic(t *testing.T) {
	agentSetup{
		Sim:     sim.AgentOptions{Script: obey(nil), Models: []string{"m1"}},
		Profile: acp.Profile{ModelDisabled: func(string, []byte) bool { panic("hook") }, ExplainExit: func(string) string { panic("hook") }},
	}.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), chatOf("", "CRASH"))
		wantChatError(t, err, messages.ChatAgentExited, messages.Unknown, "status 3")
	})
}

func TestAgentThatIsMissingOrUnknownNamesTheRemedy(t *testing.T) {
	t.Setenv("DESKHAND_GEMINI_COMMAND", filepath.Join(t.TempDir(), "absent"))
	engine, agent := openAgent(t, deskhand.Config{Agents: []acp.Profile{{Name: "gemini"}}})
	_, err := agent.Chat(t.Context(), chatOf("", "hi"))
	wantChatError(t, err, messages.ChatUnavailable, messages.NotSent, "absent", "npm install", "DESKHAND_GEMINI_COMMAND")
	_, err = engine.Agent("gemmini")
	wantChatError(t, err, messages.ChatUnknownAgent, messages.NotSent, "gemini, goose")
}

func TestAgentProfilesAreCheckedAtOnce(t *testing.T) {
	for _, profiles := range [][]acp.Profile{
		{{Name: "a:b", Command: []string{"x"}}},
		{{Name: "custom"}},
		{{Name: "codex", Timeout: -1}},
		{{Name: "codex"}, {Name: "codex"}},
	} {
		if _, err := deskhand.New(deskhand.Config{Agents: profiles}); err == nil {
			t.Errorf("%+v was accepted", profiles)
		}
	}
}

// Each step that two turns take, in the actors and in their workers, is made to panic in turn.
func TestAgentPanicCostsNoCallerAnAnswer(t *testing.T) {
	var struck sync.Map
	for nth, reached := int32(1), true; reached && !t.Failed(); nth++ {
		var seen atomic.Int32
		setup := agentPool(acp.PoolOptions{PerRequest: true}, nil)
		setup.Config.Trace = func(actor, _ string) {
			if seen.Add(1) == nth {
				struck.Store(actor, true)
				panic("injected")
			}
		}
		setup.run(t, func(t *testing.T, f *agentFixture) {
			mayBeWritten := 0
			for _, text := range []string{"one", "two"} {
				if _, err := f.Chat(t.Context(), chatOf("", text)); !errors.Is(err, messages.NotSent) {
					mayBeWritten++
				}
			}
			time.Sleep(time.Minute)
			synctest.Wait()
			reached = seen.Add(1<<20) >= 1<<20+nth
			if written := len(f.seen(sim.AgentPrompted, "")); written > mayBeWritten {
				t.Errorf("step %d: the agent got %d prompts, and the caller was told of %d", nth, written, mayBeWritten)
			}
			// Counts would not do: a process that is killed at once ends without logging its start.
			exited := f.seen(sim.AgentExited, "")
			for _, started := range f.seen(sim.AgentStarted, "") {
				if !slices.ContainsFunc(exited, func(e sim.AgentEvent) bool { return e.Process == started.Process }) {
					t.Errorf("step %d: process %d still runs", nth, started.Process)
				}
			}
			f.chat(chatOf("", "three"))
		})
	}
	for _, actor := range []string{"root", "pool", "agent", "turn"} {
		if _, ok := struck.Load(actor); !ok {
			t.Errorf("%s never panicked", actor)
		}
	}
}
