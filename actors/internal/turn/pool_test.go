package turn_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func agentPool(options acp.PoolOptions, release <-chan struct{}) agentSetup {
	return agentSetup{Sim: sim.AgentOptions{Script: obey(release), Close: true}, Profile: acp.Profile{Pool: options}}
}

func TestAgentStaysWarmUntilIdle(t *testing.T) {
	agentPool(acp.PoolOptions{KeepIdle: time.Minute}, nil).run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("", "one"))
		f.chat(chatOf("", "two"))
		f.expect(sim.AgentStarted, "", 1)
		f.expect(sim.AgentRequested, "session/close", 2)
		time.Sleep(time.Minute - 1)
		f.expect(sim.AgentExited, "", 0)
		time.Sleep(time.Nanosecond)
		f.expect(sim.AgentExited, "", 1)
	})
}

func TestAgentProcessIsRetired(t *testing.T) {
	for options, processes := range map[acp.PoolOptions]int{{MaxSessions: 2}: 2, {PerRequest: true}: 4} {
		agentPool(options, nil).run(t, func(_ *testing.T, f *agentFixture) {
			for range 4 {
				f.chat(chatOf("", "hi"))
			}
			f.expect(sim.AgentStarted, "", processes)
			f.expect(sim.AgentExited, "", processes)
		})
	}
}

func TestAgentPoolQueuesThenRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		f := agentPool(acp.PoolOptions{MaxProcesses: 2, MaxTurns: 2, MaxQueue: 2}, release).start(t)
		var admitted []<-chan error
		for range 5 {
			admitted = append(admitted, f.background(t.Context(), chatOf("", "STALL")))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		impatient := f.background(ctx, chatOf("", "hi"))
		wantChatError(t, <-f.background(t.Context(), chatOf("", "hi")), messages.ChatOverloaded, messages.NotSent)
		wantChatError(t, <-impatient, messages.ChatTimeout, messages.NotSent, "busy")
		f.expect(sim.AgentPrompted, "", 4)
		close(release)
		for _, done := range admitted {
			if err := <-done; err != nil {
				t.Error(err)
			}
		}
		f.expect(sim.AgentStarted, "", 2)
		f.expect(sim.AgentPrompted, "", 5)
	})
}

func TestAgentWithMCPServersHasItsProcessToItself(t *testing.T) {
	agentPool(acp.PoolOptions{}, nil).run(t, func(t *testing.T, f *agentFixture) {
		tooled := chatOf("tooled", "hi")
		tooled.MCPServers = []messages.MCPServer{{Name: "desk", URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"Authorization": "Bearer t"}}}
		twin := tooled
		twin.Conversation = "twin"
		for _, req := range []messages.ChatRequest{chatOf("", "hi"), tooled, twin, chatOf("", "hi"), tooled} {
			f.chat(req)
		}
		got := ""
		for _, e := range f.seen(sim.AgentPrompted, "") {
			got += fmt.Sprint(e.Process)
		}
		if got != "12312" {
			t.Errorf("the prompts went to processes %s", got)
		}
		const server = `{"type":"http","name":"desk","url":"http://127.0.0.1:1/mcp","headers":[{"name":"Authorization","value":"Bearer t"}]}`
		if params := f.seen(sim.AgentRequested, "session/new")[1].Text; !strings.Contains(params, server) {
			t.Errorf("session/new had %s", params)
		}
		if err := f.EndConversation(t.Context(), "tooled"); err != nil {
			t.Fatal(err)
		}
		f.expect(sim.AgentExited, "", 1)
	})
}

func TestAgentConversationSendsOnlyTheNewTurn(t *testing.T) {
	agentPool(acp.PoolOptions{}, nil).run(t, func(t *testing.T, f *agentFixture) {
		for i, step := range []struct {
			texts   []string
			origin  messages.SessionOrigin
			repeats bool
		}{
			{[]string{"alpha"}, messages.OriginNew, true},
			{[]string{"alpha", "ok", "beta"}, messages.OriginKept, false},
			{[]string{"alpha", "ok", "edited", "ok", "gamma"}, messages.OriginRebuilt, true},
		} {
			origin := f.chat(chatOf("c", step.texts...)).Report.Session
			if text := f.seen(sim.AgentPrompted, "")[i].Text; origin != step.origin || strings.Contains(text, "alpha") != step.repeats {
				t.Errorf("turn %d: %s, with the prompt %q", i, origin, text)
			}
		}
	})
}

func TestAgentConversationSurvivesACrash(t *testing.T) {
	for origin, options := range map[messages.SessionOrigin]sim.AgentOptions{
		messages.OriginLoaded:  {Resume: true, Load: true},
		messages.OriginResumed: {Resume: true, Load: true, Fault: agentFaultOnce("session/load", sim.AgentError)},
		messages.OriginRebuilt: {},
	} {
		options.Script = obey(nil)
		agentSetup{Sim: options}.run(t, func(t *testing.T, f *agentFixture) {
			f.chat(chatOf("c", "alpha"))
			_, err := f.Chat(t.Context(), chatOf("c", "alpha", "ok", "CRASH"))
			wantChatError(t, err, messages.ChatAgentExited, messages.Unknown)
			response := f.chat(chatOf("c", "alpha", "ok", "CRASH", "", "gamma"))
			if response.Report.Session != origin || response.Message().Content != "ok" {
				t.Errorf("got %+v, want %s", response, origin)
			}
			f.expect(sim.AgentPrompted, "", 3)
			if text := f.seen(sim.AgentPrompted, "")[2].Text; strings.Contains(text, "CRASH") != (origin == messages.OriginRebuilt) {
				t.Errorf("%s with the prompt %q", origin, text)
			}
		})
	}
}

func TestAgentEndConversation(t *testing.T) {
	agentPool(acp.PoolOptions{}, nil).run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("other", "hi"))
		running, queued := f.background(t.Context(), chatOf("c", "STALL")), f.background(t.Context(), chatOf("c", "next"))
		for _, name := range []string{"c", "unknown"} {
			if err := f.EndConversation(t.Context(), name); err != nil {
				t.Fatal(err)
			}
		}
		wantChatError(t, <-running, messages.ChatCancelled, messages.Unknown, "ended")
		wantChatError(t, <-queued, messages.ChatCancelled, messages.NotSent, "ended")
		f.expect(sim.AgentRequested, "session/close", 1)
		if c, other := f.chat(chatOf("c", "hi")).Report.Session, f.chat(chatOf("other", "more")).Report.Session; c != messages.OriginNew || other != messages.OriginKept {
			t.Errorf("the ended conversation is %s and the other %s", c, other)
		}
	})
}

func TestAgentClosesTheLeastRecentConversation(t *testing.T) {
	agentPool(acp.PoolOptions{MaxConversations: 2}, nil).run(t, func(t *testing.T, f *agentFixture) {
		var got []messages.SessionOrigin
		for _, name := range []string{"a", "b", "a", "c", "a", "b"} {
			got = append(got, f.chat(chatOf(name, "hi")).Report.Session)
		}
		if fmt.Sprint(got) != "[new new kept new kept rebuilt]" {
			t.Error(got)
		}
	})
}

func TestASessionIsRestoredOnlyOnceItHasBeenClosed(t *testing.T) {
	for fault, want := range map[sim.AgentFault]messages.SessionOrigin{sim.AgentLateReply: messages.OriginResumed, sim.AgentHang: messages.OriginRebuilt} {
		setup := agentPool(acp.PoolOptions{MaxProcesses: 1, MaxConversations: 1}, nil)
		setup.Profile.StopTimeout, setup.Sim.Resume = time.Minute, true
		setup.Sim.Fault = func(e sim.AgentEvent) sim.AgentFault {
			if e.Method == "session/close" {
				return fault
			}
			return ""
		}
		setup.run(t, func(t *testing.T, f *agentFixture) {
			f.chat(chatOf("a", "hi"))
			f.chat(chatOf("b", "hi"))
			if got := f.chat(chatOf("a", "again")).Report.Session; got != want {
				t.Errorf("with the fault %s, the session is %s", fault, got)
			}
		})
	}
}

// Under any mix of requests and faults, every call ends before its budget, no prompt
// is acted on twice or after a safe outcome, and the pool keeps to its bound.
func TestAgentPromptIsWrittenAtMostOnce(t *testing.T) {
	faults := []sim.AgentFault{
		sim.AgentCrash, sim.AgentFreeze, sim.AgentDeaf, sim.AgentCloseStdin, sim.AgentSlowCrash, sim.AgentCloseStdout, sim.AgentHang,
		sim.AgentError, sim.AgentForgetSession, sim.AgentLateReply, sim.AgentCrashAfter, sim.AgentHalfFrame, sim.AgentReplyThenExit,
	}
	for seed := range uint64(8) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(seed, 0))
		roll := func(n int) int { mu.Lock(); defer mu.Unlock(); return random.IntN(n) }
		setup := agentPool(acp.PoolOptions{MaxProcesses: 2, MaxTurns: 2, MaxSessions: 5, MaxConversations: 3}, nil)
		setup.Profile.IdleTimeout, setup.Profile.StartTimeout, setup.Profile.Timeout = time.Second, time.Second, time.Hour
		setup.Sim.Resume = true
		var turnedAway []string // the prompts that it answered with an error, having done nothing
		setup.Sim.Fault = func(e sim.AgentEvent) sim.AgentFault {
			if roll(15) > 0 {
				return ""
			}
			fault := faults[roll(len(faults))]
			if e.Kind == sim.AgentPrompted && (fault == sim.AgentError || fault == sim.AgentForgetSession) {
				mu.Lock()
				defer mu.Unlock()
				turnedAway = append(turnedAway, e.Text)
			}
			return fault
		}
		setup.run(t, func(t *testing.T, f *agentFixture) {
			began, workspaces := time.Now(), []string{f.dir, f.dir, t.TempDir(), t.TempDir()}
			errs := make([]error, 120)
			var callers sync.WaitGroup
			for caller := range 6 {
				callers.Go(func() {
					for i := caller; i < len(errs); i += 6 {
						req := chatOf([]string{"", "", "a", "b", "c", "d"}[roll(6)], fmt.Sprintf("<%d>", i))
						req.Workspace = workspaces[roll(4)]
						_, errs[i] = f.Chat(t.Context(), req)
						if roll(10) == 0 {
							_ = f.EndConversation(t.Context(), "a")
						}
						if n := len(f.PIDs()); n > 2 {
							t.Errorf("seed %d: %d processes", seed, n)
						}
					}
				})
			}
			callers.Wait()
			if took := time.Since(began); took >= time.Hour {
				t.Errorf("seed %d: a request was starved", seed)
			}
			prompts := fmt.Sprint(f.seen(sim.AgentPrompted, ""))
			for i, err := range errs {
				mark := fmt.Sprintf("<%d>", i)
				n := strings.Count(prompts, mark) - strings.Count(fmt.Sprint(turnedAway), mark)
				if n > 1 || err == nil && n == 0 || (errors.Is(err, messages.NotSent) || errors.Is(err, messages.Refused)) && n > 0 {
					t.Errorf("seed %d: prompt %d arrived %d times, with the result %v", seed, i, n, err)
				}
			}
		})
	}
}
