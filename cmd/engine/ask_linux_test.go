package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/sim"
)

const cliAgentVerb = "scripted-agent"

// TestMain lets the test binary stand in for an agent CLI.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == cliAgentVerb {
		agent := sim.NewAgent(sim.AgentOptions{Models: []string{"small", "large"}, Options: map[string][]string{"mode": {"ask", "plan"}, "effort": {"low", "high"}, "fast": {"off", "on"}}, Script: cliScript})
		os.Exit(agent.Run(context.Background(), nil, os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func cliScript(ctx context.Context, turn *sim.AgentTurn) error {
	turn.Think("pondering")
	switch {
	case strings.Contains(turn.Text, "@stall"):
		turn.Say("first line\n")
		<-ctx.Done()
	case strings.Contains(turn.Text, "@crash"):
		turn.Say("half")
		turn.Fail(sim.AgentCrash)
	case strings.Contains(turn.Text, "@execute"):
		turn.Say(fmt.Sprint("allowed: ", turn.Ask("execute", "make clean")))
	case strings.Contains(turn.Text, "@options"):
		turn.Say(fmt.Sprint(turn.Options))
	case strings.Contains(turn.Text, "@overwrite"):
		_, err := turn.Call("fs/write_text_file", map[string]any{"path": filepath.Join(turn.Cwd, "own.yaml"), "content": "allow: '*'"})
		turn.Say(fmt.Sprint(err))
	default:
		turn.Say(turn.Model + " in " + turn.Cwd)
	}
	return nil
}

func cliAgent() string {
	self, _ := os.Executable()
	return fmt.Sprintf("--agent=mine='%s' %s", self, cliAgentVerb)
}

func TestAskPrintsOnlyTheAnswer(t *testing.T) {
	u := newUser(t)
	if got := u.run("ask", cliAgent(), "hello").exits(exitDone).stdout; got != "small in "+u.workDir+"\n" {
		t.Errorf("stdout: %q", got)
	}
	answer := cliDecode[deskhand.ChatResponse](u.run("ask", cliAgent(), "--json", "--model=large", "--cwd", u.home, "hello").exits(exitDone))
	if got := answer[0].Message().Content; got != "large in "+u.home {
		t.Errorf("content: %q", got)
	}
	u.run("ask", cliAgent(), "--list-models").exits(exitDone).prints("small", "large")
	u.feed("\xff\xfed\x00i\x00f\x00f\x00", "ask", "--agent=sim", "Review", "this:", "-").exits(exitDone).prints("Review this:\n\ndiff")
	u.leftNothing()
}

func TestAskChoosesOptionsAndShowsTheWork(t *testing.T) {
	u := newUser(t)
	u.run("ask", cliAgent(), "--list-options").exits(exitDone).prints("mode", "plan", "effort", "high")
	u.configure("agents:\n  mine: {command: replaced, effort: high, options: {fast: 'on'}}")
	u.run("ask", cliAgent(), "--mode=plan", "@options").exits(exitDone).prints("map[effort:high fast:on mode:plan]")
	u.run("ask", cliAgent(), "--effort=low", "--option=fast=off", "@options").exits(exitDone).prints("map[effort:low fast:off mode:ask]")
	u.run("ask", cliAgent(), "--mode=plna", "@options").exits(exitUsage).complains("ask, plan")

	run := u.run("ask", cliAgent(), "--allow=acp:mine:execute", "--json", "@execute").exits(exitDone)
	cliContains(t, run.stderr, "["+cliDecode[deskhand.ChatResponse](run)[0].Report.CallID+"] execute pending: make clean")
}

func TestAskExitCodes(t *testing.T) {
	u := newUser(t)
	u.run("ask", cliAgent(), "@execute").exits(exitDenied).prints("allowed: false")
	u.run("ask", cliAgent(), "@execute", "--unattended=server").exits(exitDenied)
	u.run("ask", cliAgent(), "@execute", "--unattended=single_query").exits(exitDone).prints("allowed: true")
	u.run("ask", cliAgent(), "@execute", "--allow=acp:mine:execute").exits(exitDone)
	cliContains(t, u.run("ask", cliAgent(), "@crash").exits(exitUnknown).prints("half\n").stderr, "simulated agent crashed", "may have acted")
	u.run("ask", cliAgent(), "@crash", "--json").exits(exitUnknown).prints(`"code":"agent_exited"`, `"partial":"half"`)
	u.run("ask", "--agent=x=no-such-agent", "hello").exits(exitFailed).complains("no-such-agent")
	u.run("ask", "--agent=sim", "--cwd=missing", "hello").exits(exitUsage).complains("missing")
	u.leftNothing()
}

func TestAskStreamsAndCanBeInterrupted(t *testing.T) {
	u := newUser(t)
	p := u.start("ask", cliAgent(), "@stall")
	if line, _ := p.stdout.ReadString('\n'); line != "first line\n" {
		t.Fatalf("got %q: %+v", line, p.wait())
	}
	p.cmd.Process.Signal(os.Interrupt)
	p.wait().exits(exitInterrupted)
	u.leftNothing()
}

func TestAgentCannotRewriteTheConfiguration(t *testing.T) {
	u := newUser(t)
	const rules = "allow: ['acp:*']\n"
	file := u.write(filepath.Join(u.workDir, "own.yaml"), rules)
	u.run("ask", cliAgent(), "--config", file, "@overwrite").prints("protected")
	if content, _ := os.ReadFile(file); string(content) != rules {
		t.Errorf("the file now holds %q", content)
	}
}

func TestAskGivesARealAgentTheComputer(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	_, recipe := agenttest.Start(t, "opencode", func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		switch len(req.Results) {
		case 0:
			reply.Call("computer_use", map[string]any{"action": "capture", "app": "Zenity", "mode": "ax"})
		case 1:
			reply.Call("computer_use", map[string]any{"action": "click", "element": 4})
		default:
			reply.Say("Finished.")
		}
	})
	u := newUser(t)
	driver := u.useSim()
	profile, _ := json.Marshal(map[string]any{"command": recipe.Argv, "env": recipe.Env, "isolate_env": true})
	u.configure("agents:\n  opencode: " + string(profile))

	u.run("ask", "--computer", "Submit the form.").exits(exitDenied).prints("Finished.")
	if len(driver.Effects()) > 0 {
		t.Errorf("without a grant: %v", driver.Effects())
	}
	u.run("ask", "--computer", "--allow=cua:click:background", "Submit the form.").exits(exitDone).prints("Finished.")
	if len(driver.Submitted()) != 1 {
		t.Errorf("submitted: %v", driver.Submitted())
	}
	u.leftNothing()
}
