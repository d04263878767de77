package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
)

const firstContent = "choices.0.message.content"

func TestHeadersChooseTheAgentsOptions(t *testing.T) {
	agent := sim.AgentOptions{
		Options: map[string][]string{"mode": {"ask", "plan"}, "effort": {"low", "high"}, "fast": {"off", "on"}},
		Script:  func(_ context.Context, turn *sim.AgentTurn) error { turn.Say(fmt.Sprint(turn.Options)); return nil },
	}
	simulated(t, setup{agent: agent, policy: approval.Policy{Allow: []string{"acp:sim:switch_mode"}}}, func(r *rig) {
		if got := r.want(200, token, "GET /v1/agents/sim/options", "").get(`data.#(id=="mode").values.#.id`); got != `["ask","plan"]` {
			r.Errorf("the modes are %s", got)
		}
		got := r.want(200, token, chatRoute, hello, "X-Deskhand-Mode", "plan", "X-Deskhand-Effort", "high", "X-Deskhand-Option", "fast=on").get(firstContent)
		if got != "map[effort:high fast:on mode:plan]" {
			r.Errorf("the agent had %s", got)
		}
		r.want(400, token, chatRoute, hello, "X-Deskhand-Mode", "plna")
		r.want(400, token, chatRoute, hello, "X-Deskhand-Option", "fast")
		r.wantPrompts(1)
	})
}

func TestClientsWorkspaceMustBeWithinAnAllowedOne(t *testing.T) {
	base, _ := filepath.EvalSymlinks(t.TempDir())
	root, project, beside := filepath.Join(base, "root"), filepath.Join(base, "root", "project"), filepath.Join(base, "root2")
	for _, err := range []error{os.MkdirAll(project, 0o700), os.Mkdir(beside, 0o700), os.Symlink(beside, filepath.Join(root, "link"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	agent := sim.AgentOptions{Script: func(_ context.Context, turn *sim.AgentTurn) error { turn.Say(turn.Cwd); return nil }}
	simulated(t, setup{agent: agent, options: server.Options{Workspaces: []string{root}}}, func(r *rig) {
		for _, dir := range []string{root, project} {
			if got := r.want(200, token, chatRoute, hello, "X-Deskhand-Workspace", dir).get(firstContent); got != dir {
				r.Errorf("the agent worked in %s, want %s", got, dir)
			}
		}
		for _, dir := range []string{beside, root + "/..", root + "/link", root + "/missing", "project"} {
			r.want(403, token, chatRoute, hello, "X-Deskhand-Workspace", dir)
		}
		r.wantPrompts(2)
	})
}

func TestStreamShowsTheAgentsWork(t *testing.T) {
	agent := sim.AgentOptions{Script: func(_ context.Context, turn *sim.AgentTurn) error { turn.Ask("read", "cat a.go"); return nil }}
	simulated(t, setup{agent: agent, policy: approval.Policy{Allow: []string{"acp:*"}}}, func(r *rig) {
		body := r.want(200, token, chatRoute, strings.Replace(hello, "{", `{"stream":true,`, 1)).body
		if !strings.Contains(body, `"deskhand_work":{"call_id":"`) || !strings.Contains(body, `"title":"cat a.go"`) {
			r.Errorf("the stream is %s", body)
		}
	})
}
