package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
)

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
	eng, err := deskhand.New(deskhand.Config{Agents: []acp.Profile{profile}})
	if err != nil {
		return s, err
	}
	defer eng.Close()
	agent, err := eng.Agent(profile.Name)
	if err != nil {
		return s, err
	}
	for i := range j.Count + 1 {
		began := time.Now()
		response, err := agent.Chat(ctx, deskhand.ChatRequest{Messages: []deskhand.ChatMessage{{Role: "user", Content: fmt.Sprint("Request ", i)}}})
		if err != nil {
			return s, err
		}
		s.Times = append(s.Times, time.Since(began))
		if said := response.Message().Content; said != answer {
			return s, fmt.Errorf("the agent said %q", said)
		}
	}
	return s, nil
}
