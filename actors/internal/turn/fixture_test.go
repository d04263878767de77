package turn_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// agentSetup describes an engine with one simulated agent, named "sim".
type agentSetup struct {
	Sim     sim.AgentOptions
	Profile acp.Profile
	Config  deskhand.Config
}

type agentFixture struct {
	*deskhand.Agent
	t      *testing.T
	engine *deskhand.Engine
	sim    *sim.Agent
	dir    string
}

// run calls test on virtual time, which also fails it for any goroutine left.
func (s agentSetup) run(t *testing.T, test func(*testing.T, *agentFixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, s.start(t)) })
}

func (s agentSetup) start(t *testing.T) *agentFixture {
	t.Helper()
	f := &agentFixture{t: t, sim: sim.NewAgent(s.Sim), dir: t.TempDir()}
	s.Profile.Name, s.Profile.InProcess, s.Profile.Workspace = cmp.Or(s.Profile.Name, "sim"), f.sim.Run, f.dir
	s.Config.Agents = []acp.Profile{s.Profile}
	f.engine, f.Agent = openAgent(t, s.Config)
	t.Cleanup(func() {
		if confused := f.seen(sim.AgentConfused, ""); len(confused) > 0 {
			t.Errorf("the agent was sent %v", confused)
		}
	})
	return f
}

func openAgent(t testing.TB, config deskhand.Config) (*deskhand.Engine, *deskhand.Agent) {
	t.Helper()
	engine, err := deskhand.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	agent, err := engine.Agent(config.Agents[0].Name)
	if err != nil {
		t.Fatal(err)
	}
	return engine, agent
}

// chatOf alternates user and assistant messages.
func chatOf(conversation string, texts ...string) deskhand.ChatRequest {
	req := deskhand.ChatRequest{Conversation: conversation}
	for i, text := range texts {
		req.Messages = append(req.Messages, deskhand.ChatMessage{Role: []string{"user", "assistant"}[i%2], Content: text})
	}
	return req
}

func mustChat(t testing.TB, agent *deskhand.Agent, req deskhand.ChatRequest) *deskhand.ChatResponse {
	t.Helper()
	response, err := agent.Chat(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func (f *agentFixture) chat(req deskhand.ChatRequest) *deskhand.ChatResponse {
	f.t.Helper()
	return mustChat(f.t, f.Agent, req)
}

// background starts a request, and returns once it is waiting for something.
func (f *agentFixture) background(ctx context.Context, req deskhand.ChatRequest) <-chan error {
	done := chatLater(ctx, f.Agent, req)
	synctest.Wait()
	return done
}

func chatLater(ctx context.Context, agent *deskhand.Agent, req deskhand.ChatRequest) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := agent.Chat(ctx, req)
		done <- err
	}()
	return done
}

// seen returns the agent's events of a kind, and of a method if one is given.
func (f *agentFixture) seen(kind sim.AgentEventKind, method string) []sim.AgentEvent {
	return slices.DeleteFunc(f.sim.Events(), func(e sim.AgentEvent) bool { return e.Kind != kind || method != "" && e.Method != method })
}

func (f *agentFixture) expect(kind sim.AgentEventKind, method string, want int) {
	f.t.Helper()
	synctest.Wait()
	if got := f.seen(kind, method); len(got) != want {
		f.t.Errorf("%d events of %s %s, want %d: %.600v", len(got), kind, method, want, got)
	}
}

func wantChatError(t *testing.T, err error, code messages.ChatCode, outcome messages.Outcome, words ...string) *deskhand.ChatError {
	t.Helper()
	failure, ok := errors.AsType[*deskhand.ChatError](err)
	if !ok {
		t.Fatalf("got %v, want a ChatError", err)
	}
	if failure.Code != code || failure.Outcome != outcome {
		t.Errorf("got %s and %s, want %s and %s: %v", failure.Code, failure.Outcome, code, outcome, err)
	}
	for _, word := range words {
		if !strings.Contains(failure.Message, word) {
			t.Errorf("%q is missing from: %v", word, err)
		}
	}
	return failure
}

func warningCodes(response *deskhand.ChatResponse) string {
	var codes []string
	for _, warning := range response.Report.Warnings {
		codes = append(codes, warning.Code)
	}
	return strings.Join(codes, " ")
}

// agentFaultOnce strikes the first event of a method, or the first start if that is "".
func agentFaultOnce(method string, fault sim.AgentFault) func(sim.AgentEvent) sim.AgentFault {
	var once sync.Once
	return func(e sim.AgentEvent) (struck sim.AgentFault) {
		if e.Method == method {
			once.Do(func() { struck = fault })
		}
		return struck
	}
}

// obey says "ok", after doing what a word in the prompt's last message asks.
func obey(release <-chan struct{}) func(context.Context, *sim.AgentTurn) error {
	return func(ctx context.Context, turn *sim.AgentTurn) error {
		switch last := turn.Text[strings.LastIndex(turn.Text, "User:"):]; {
		case strings.Contains(last, "STALL"):
			turn.Say("so far")
			select {
			case <-release:
			case <-ctx.Done():
			}
		case strings.Contains(last, "CRASH"):
			turn.Fail(sim.AgentCrash)
		}
		turn.Say("ok")
		return nil
	}
}
