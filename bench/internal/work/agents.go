package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// AgentVerb is the argument with which this program must call PlayAgent.
const AgentVerb = "agent"

// stampLength is that of a time in nanoseconds, and a line break.
const stampLength = 20

func withAgent(profile acp.Profile, use func(*deskhand.Agent) error) error {
	eng, err := deskhand.New(deskhand.Config{Agents: []acp.Profile{profile}})
	if err != nil {
		return err
	}
	defer eng.Close()
	agent, err := eng.Agent(profile.Name)
	if err != nil {
		return err
	}
	return use(agent)
}

func asking(prompt string) deskhand.ChatRequest {
	return deskhand.ChatRequest{Messages: []deskhand.ChatMessage{{Role: "user", Content: prompt}}}
}

// openCode sends unrelated requests to the real agent, whose model answers at
// once. It must run under agenttest.Isolate.
func (j Job) openCode(ctx context.Context) (s Sample, err error) {
	const answer = "Done."
	model, err := agenttest.StartModel(func(_ context.Context, _ *agenttest.Request, reply *agenttest.Reply) { reply.Say(answer) })
	if err != nil {
		return s, err
	}
	defer model.Close()
	home, workspace := filepath.Join(j.Scratch, "home"), filepath.Join(j.Scratch, "workspace")
	for _, dir := range []string{home, workspace} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return s, err
		}
	}
	recipe, err := model.Recipe(agenttest.OpenCode, j.Tools, home)
	if err != nil {
		return s, err
	}
	profile := acp.Profile{Name: agenttest.OpenCode, Command: recipe.Argv, Env: recipe.Env, IsolateEnv: true, Workspace: workspace}
	err = withAgent(profile, func(agent *deskhand.Agent) error {
		for i := range j.Count + 1 {
			began := time.Now()
			response, err := agent.Chat(ctx, asking(fmt.Sprint("Request ", i)))
			if err != nil {
				return err
			}
			s.Times = append(s.Times, time.Since(began))
			if said := response.Message().Content; said != answer {
				return fmt.Errorf("the agent said %q", said)
			}
		}
		return nil
	})
	return s, err
}

// PlayAgent is an agent on stdio whose prompt is a count and a pause. It says
// the time of day that often.
func PlayAgent(ctx context.Context, args []string) int {
	agent := sim.NewAgent(sim.AgentOptions{OnEvent: func(sim.AgentEvent) {}, Script: func(_ context.Context, turn *sim.AgentTurn) error {
		var count int
		var pause time.Duration
		_, order, _ := strings.Cut(turn.Text, "stamps:")
		if _, err := fmt.Sscan(order, &count, &pause); err != nil {
			return err
		}
		for range count {
			time.Sleep(pause)
			turn.Say(fmt.Sprintln(time.Now().UnixNano()))
		}
		return nil
	}})
	return agent.Run(ctx, args, os.Environ(), os.Stdin, os.Stdout, os.Stderr)
}

// stream times each chunk from before the agent encodes it until the caller has
// it. That includes the pipe, so it is more than the engine adds.
func (j Job) stream(ctx context.Context) (s Sample, err error) {
	self, err := os.Executable()
	if err != nil {
		return s, err
	}
	err = withAgent(acp.Profile{Name: "stamps", Command: []string{self, AgentVerb}, Workspace: j.Scratch}, func(agent *deskhand.Agent) error {
		if err := streamStamps(ctx, agent, 100, 0, func(string) {}); err != nil { // to start the agent
			return err
		}
		if j.Kind == Answer {
			return j.meter(&s, func() error { return streamStamps(ctx, agent, j.Count, 0, func(string) {}) })
		}
		return streamStamps(ctx, agent, j.Count, time.Millisecond, func(text string) {
			now := time.Now().UnixNano()
			for stamp := range strings.FieldsSeq(text) { // Chunks may have coalesced.
				said, _ := strconv.ParseInt(stamp, 10, 64)
				s.Times = append(s.Times, time.Duration(now-said))
			}
		})
	})
	return s, err
}

func streamStamps(ctx context.Context, agent *deskhand.Agent, count int, pause time.Duration, receive func(string)) error {
	request := asking(fmt.Sprintf("stamps: %d %d ", count, pause))
	// With a tool on offer, every chunk is scanned for a call of it.
	request.Tools = []messages.ChatTool{{Function: messages.ChatFunction{Name: "unused"}}}
	received := 0
	_, err := agent.Stream(ctx, request, func(chunk deskhand.ChatChunk) error {
		text := chunk.Delta().Content
		received += len(text)
		receive(text)
		return nil
	})
	if err == nil && received < count*stampLength-1 { // The last line break may be trimmed.
		return fmt.Errorf("%d stamps came to only %d bytes", count, received)
	}
	return err
}
