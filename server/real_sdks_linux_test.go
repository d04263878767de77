package server_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// realTime, which "make clients" sets, selects the slow tasks: a turn that outlasts
// Node's patience, and retries with the clients' own waits between them.
const realTime = "DESKHAND_REAL_TIME"

// An sdkTask is a way to call a client, and after the slash what the model does.
type sdkTask struct {
	name         string
	value, error string // the JSON that the client returns, or a part of its error
	commands     int    // how often the agent's command runs
}

var sdkTasks = []sdkTask{
	{name: "text/greet", value: `"Hello, world."`, commands: 1},
	{name: "stream/greet", value: `"Hello, world."`, commands: 1},
	{name: "tools/weather", value: `"It is cold."`},
	{name: "streamedTools/weather", value: `"It is cold."`},
	{name: "structured/repairable", value: `{"city":"Oslo","people":7}`},
	{name: "structured/hopeless", error: "missing property 'people'"},
	{name: "text/fail", error: "the model broke", commands: 1},
	{name: "stream/fail", error: "the model broke", commands: 1},
}

var slowSDKTasks = []sdkTask{
	{name: "text/dawdle", value: `"Hello, world."`, commands: 1},
	{name: "text/fail", error: "the model broke", commands: 1},
}

var taskInPrompt = regexp.MustCompile(`@(\w+)/(\w+)@([\w-]+)@`)

// commandLog is the file to which a task's command adds one byte.
func commandLog(dir, task, client string) string {
	return filepath.Join(dir, strings.ReplaceAll(task, "/", "-")+"-"+client)
}

func sdkScript(dir string) agenttest.Script {
	return func(ctx context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		found := taskInPrompt.FindStringSubmatch(string(req.Body))
		switch act := found[2]; {
		case act == "weather" && strings.Contains(req.Prompt, "minus four in Oslo") && strings.Contains(req.Prompt, "Let me see."):
			reply.Say("It is cold.")
		case act == "weather":
			reply.Think("I need the tool.")
			reply.Say(`Let me see.<tool_call>{"id":"1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}</tool_call>`)
		case act == "repairable" && strings.Contains(req.Prompt, "missing property 'people'"):
			reply.Say("```json\n{\"city\":\"Oslo\",\"people\":7}\n```")
		case act == "repairable", act == "hopeless":
			reply.Say(`{"city":"Oslo"}`)
		case len(req.Results) == 0:
			reply.Shell("printf x >> " + commandLog(dir, found[1]+"/"+act, found[3]))
		case act == "fail":
			reply.Fail(http.StatusBadRequest, "the model broke")
		case act == "dawdle" && len(req.Results) <= 3:
			select {
			case <-time.After(110 * time.Second):
				reply.Shell("true " + strings.Repeat("again ", len(req.Results)))
			case <-ctx.Done():
			}
		default:
			reply.Think("A greeting.")
			reply.Say("Hello, ")
			reply.Say("world.")
		}
	}
}

// sdkCommands returns the programs in testdata/clients, set to do the tasks.
func sdkCommands(t *testing.T, url string, tasks []sdkTask) []*exec.Cmd {
	home, clients := t.TempDir(), filepath.Join(realtest.Tools(t), "clients")
	if err := os.CopyFS(home, os.DirFS("testdata/clients")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(clients, "node_modules"), filepath.Join(home, "node_modules")); err != nil {
		t.Fatal(err)
	}
	commands := []*exec.Cmd{
		exec.CommandContext(t.Context(), filepath.Join(realtest.Tools(t), "node22", "bin", "node"), "clients.mjs"),
		exec.CommandContext(t.Context(), realtest.Program(t, "python3"), "clients.py"),
	}
	for _, cmd := range commands {
		for _, task := range tasks {
			cmd.Args = append(cmd.Args, task.name)
		}
		cmd.Dir, cmd.Env = home, []string{
			"HOME=" + home, "PATH=" + os.Getenv("PATH"), "PYTHONPATH=" + filepath.Join(clients, "python"), realTime + "=" + os.Getenv(realTime),
			"OPENAI_BASE_URL=" + url + "/v1", "OPENAI_API_KEY=" + token, "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false",
		}
	}
	return commands
}

func TestPopularClientsAgainstARealAgent(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	dir, tasks := t.TempDir(), sdkTasks
	if os.Getenv(realTime) != "" {
		tasks = slowSDKTasks
	}
	_, recipe := agenttest.Start(t, agenttest.OpenCode, sdkScript(dir))
	serve := startServe(t, append(recipe.Env, givenTokens...), append(agentArgs(t, "opencode", recipe), "--allow=acp:*")...)

	commands := sdkCommands(t, serve.url, tasks)
	outputs := make([][]byte, len(commands))
	var running sync.WaitGroup
	for i, cmd := range commands {
		running.Go(func() {
			var stderr bytes.Buffer
			var err error
			cmd.Stderr = &stderr
			if outputs[i], err = cmd.Output(); err != nil {
				t.Errorf("%s: %v\n%s", cmd.Args[1], err, &stderr)
			}
		})
	}
	running.Wait()

	results := gjson.ParseBytes(bytes.Join(outputs, nil))
	for _, client := range strings.Fields("ai-sdk ai-sdk-chat langchain langchain-responses agents-sdk python-chat python-responses") {
		for _, task := range tasks {
			got := results.Get(`..#(client=="` + client + `")#|#(task=="` + task.name + `")`)
			ran, _ := os.ReadFile(commandLog(dir, task.name, client))
			if got.Get("value").Raw != task.value || !strings.Contains(got.Get("error").Str, task.error) || len(ran) != task.commands {
				t.Errorf("%s, %s: the command ran %d times, and the client gave %s", client, task.name, len(ran), got.Raw)
			}
		}
	}
}

func TestEffortReachesTheModelAndARestartLosesResponses(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	model, recipe := agenttest.Start(t, agenttest.ArchivedCodex, func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		reply.Say(gjson.GetBytes(req.Body, "reasoning.effort").Str)
	})
	env, args := slices.Concat(recipe.Env, givenTokens), append(agentArgs(t, "codex", recipe), "--state-dir", t.TempDir())
	serve := startServe(t, env, args...)
	chat := serve.want(200, token, chatRoute, `{"model":"codex","reasoning_effort":"low","messages":[{"role":"user","content":"hi"}]}`)
	response := serve.want(200, token, responsesRoute, `{"model":"codex","reasoning":{"effort":"high"},"input":"hi"}`)
	if chat.get(firstContent) != "low" || response.get("output.0.content.0.text") != "high" {
		t.Errorf("the model's efforts were in %s and %s", chat.body, response.body)
	}
	serve.terminate()
	lost := startServe(t, env, args...).want(400, token, responsesRoute, `{"model":"codex","input":"more","previous_response_id":"`+response.get("id")+`"}`)
	if lost.get("error.code") != "previous_response_not_found" || !strings.Contains(lost.body, "restart") || len(model.Requests()) != 2 {
		t.Errorf("after a restart and %d calls of the model: %s", len(model.Requests()), lost.body)
	}
}
