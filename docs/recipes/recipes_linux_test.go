// Package recipes runs docs/guides/recipes.md. scripts/recipes.sh installs what it needs.
package recipes

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const (
	answer   = "Ada Lovelace"
	mistakes = 4 // more than any host puts up with as errors
	pngStart = "iVBORw0KGgo"
)

func TestMain(m *testing.M) {
	if os.Getenv("DESKHAND_RECIPES") == "" {
		fmt.Println("skipped: these tests are a part of make recipes")
		return
	}
	os.Exit(agenttest.Isolate(m.Run))
}

type object = map[string]any

// user has a fresh home, the installed packages and no Go.
type user struct {
	*testing.T
	model      *agenttest.Model
	home, work string
	env        []string
	blocks     map[string]string // of the recipe, by language
}

// newUser takes its model's settings from the real agent of that name, if one is given.
func newUser(t *testing.T, heading, agent string, script agenttest.Script) *user {
	tools := realtest.Tools(t)
	u := &user{T: t, home: t.TempDir(), work: t.TempDir(), blocks: readRecipe(t, heading)}
	var err error
	u.model, err = agenttest.StartModel(script)
	u.must(err)
	t.Cleanup(u.model.Close)
	if agent != "" {
		recipe, err := u.model.Recipe(agent, tools, u.home)
		u.must(err)
		u.env = recipe.Env
	}
	var path []string
	for _, dir := range []string{"hosts/python/bin", "hosts/hermes/bin", "node22/bin", "adapters/node_modules/.bin", "adapters/node_modules/@anthropic-ai/claude-agent-sdk-linux-x64"} {
		path = append(path, filepath.Join(tools, dir))
	}
	if heading == "AI SDK" {
		path[0] = filepath.Join(tools, "hosts/node/node_modules/.bin")
		u.must(os.Symlink(filepath.Join(tools, "hosts/node/node_modules"), filepath.Join(u.work, "node_modules")))
	}
	u.env = child.Merge(u.env, []string{
		"HOME=" + u.home, "PATH=" + strings.Join(path, ":") + ":/usr/bin:/bin", "LANG=C.UTF-8",
		"OPENAI_BASE_URL=" + u.model.URL + "/v1", "OPENAI_API_KEY=unused", "OPENAI_AGENTS_DISABLE_TRACING=1",
	})
	u.must(os.Mkdir(filepath.Join(u.home, ".local"), 0o700))
	u.must(os.CopyFS(filepath.Join(u.home, ".local/share"), os.DirFS(filepath.Join(tools, "hosts/share"))))
	return u
}

func readRecipe(t *testing.T, heading string) map[string]string {
	page, err := os.ReadFile("../guides/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks[block[1]] = block[2]
	}
	return blocks
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) appendTo(path, text string) {
	before, _ := os.ReadFile(path)
	u.must(os.MkdirAll(filepath.Dir(path), 0o700))
	u.must(os.WriteFile(path, append(before, text...), 0o600))
}

func (u *user) shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.work, u.env, 30*time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// run checks that the model finished, and that the form, which prints to answer.txt, was given the answer.
func (u *user) run(script string) {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	defer cancel()
	output, err := u.shell(ctx, script+"\n[ ! -f answer.txt ] || cat answer.txt")
	if err != nil || !strings.Contains(output, "Submitted.") || !strings.Contains(output, answer+"\n") {
		var results []string
		if requests := u.model.Requests(); len(requests) > 0 {
			results = requests[len(requests)-1].Results
		}
		u.Fatalf("%v, after:\n%s\nThe model was told:\n%s", err, output, strings.Join(results, "\n--\n"))
	}
}

// wantOneCopy checks what the model had been given of its capture when it first acted on it.
func (u *user) wantOneCopy(afterResults int) {
	u.Helper()
	for _, req := range u.model.Requests() {
		if len(req.Results) != afterResults {
			continue
		}
		capture := req.Results[mistakes+2]
		pictures, buttons := bytes.Count(req.Body, []byte(pngStart)), len(okButton.FindAllString(capture, -1))
		if pictures != 1 || buttons != 1 || strings.Contains(capture, "window_id\"") || strings.Contains(capture, `window_id\"`) {
			u.Errorf("the model has %d pictures, and the text %s", pictures, capture)
		}
		return
	}
	u.Error("the model never saw the form")
}

var (
	okButton  = regexp.MustCompile(`(\d+)\W+(?:push )?button \\?"OK`)
	textField = regexp.MustCompile(`(\d+)\W+(?:text|entry)\b`)
)

// fillForm is a model that makes mistakes, then opens a form and fills it in.
func fillForm(req *agenttest.Request, step int, reply *agenttest.Reply) {
	element := func(pattern *regexp.Regexp) (index int) {
		if match := pattern.FindStringSubmatch(req.Results[mistakes+2]); match != nil {
			index, _ = strconv.Atoi(match[1])
		}
		return index
	}
	var call object
	switch step - mistakes {
	case 0:
		call = object{"action": "launch_app", "app": "sh", "arguments": []string{"-c", "zenity --entry >answer.txt"}}
	case 1:
		call = object{"action": "wait_for", "app": "zenity", "seconds": 30}
	case 2:
		call = object{"action": "capture", "app": "zenity"}
	case 3:
		call = object{"action": "type", "element": element(textField), "text": answer}
	case 4:
		call = object{"action": "click", "element": element(okButton)}
	case 5:
		call = object{"action": "wait", "seconds": 1}
	case 6:
		reply.Say("Submitted.")
		return
	default:
		call = object{"action": "click", "element": 900 + step}
	}
	reply.Call("computer_use", call)
}

func formFiller(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
	fillForm(req, len(req.Results), reply)
}

func TestHermes(t *testing.T) {
	u := newUser(t, "Hermes Agent", "", func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		switch step := len(req.Results); {
		case step < mistakes+3:
			fillForm(req, step, reply)
		case step == mistakes+3:
			path := regexp.MustCompile(`MEDIA:[^"\s]+`).FindString(req.Results[step-1])
			reply.Call("vision_analyze", object{"image_url": strings.TrimPrefix(path, "MEDIA:"), "question": "What is there?"})
		default:
			fillForm(req, step-1, reply)
		}
	})
	u.appendTo(filepath.Join(u.home, ".hermes/config.yaml"),
		fmt.Sprintf("model: {provider: custom, default: m1, base_url: %q, api_key: unused, supports_vision: true, context_length: 128000}\n%s", u.model.URL+"/v1", u.blocks["yaml"]))
	ctx, stop := context.WithCancel(t.Context())
	var person sync.WaitGroup
	approved := 0
	person.Go(func() {
		for poll := time.Tick(300 * time.Millisecond); ctx.Err() == nil; <-poll {
			pending, _ := u.shell(ctx, "deskhand approvals --json")
			if id := gjson.Get(pending, "@dig:id|0").Str; id != "" {
				if _, err := u.shell(ctx, "deskhand approvals approve "+id); err == nil {
					approved++
				}
			}
		}
	})
	defer func() {
		stop()
		if person.Wait(); approved != 3 {
			t.Errorf("%d requests were approved, want 3", approved)
		}
	}()
	u.run(u.blocks["sh"])
	u.wantOneCopy(mistakes + 4)
}

func TestClaudeCode(t *testing.T) {
	u := newUser(t, "Claude Code", agenttest.Claude, formFiller)
	u.run(u.blocks["sh"])
	u.wantOneCopy(mistakes + 3)
}

func TestCodex(t *testing.T) {
	u := newUser(t, "Codex", agenttest.Codex, formFiller)
	u.appendTo(filepath.Join(u.home, ".codex/config.toml"), u.blocks["toml"])
	u.run(u.blocks["sh"])
	u.wantOneCopy(mistakes + 3)
}

func TestAISDK(t *testing.T) {
	u := newUser(t, "AI SDK", "", formFiller)
	u.appendTo(filepath.Join(u.work, "recipe.mjs"), u.blocks["js"])
	u.run("node recipe.mjs")
	u.wantOneCopy(mistakes + 3)
}

func TestPydanticAI(t *testing.T) {
	u := newUser(t, "Pydantic AI", "", formFiller)
	u.appendTo(filepath.Join(u.work, "recipe.py"), u.blocks["python"])
	u.run("python recipe.py")
	u.wantOneCopy(mistakes + 3)
}

func TestOpenAIAgentsSDK(t *testing.T) {
	u := newUser(t, "OpenAI Agents SDK", "", func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		switch len(req.Results) {
		case 0, 1: // The screen does not change between them.
			reply.Computer(object{"type": "screenshot"})
		case 2:
			reply.Computer(object{"type": "click", "button": "left", "x": 9000, "y": 5}, object{"type": "type", "text": "astray"})
		case 3:
			reply.Computer(object{"type": "type", "text": answer}, object{"type": "keypress", "keys": []string{"ENTER"}}, object{"type": "wait"})
		default:
			reply.Say("Submitted.")
		}
	})
	u.appendTo(filepath.Join(u.work, "recipe.py"), u.blocks["python"])
	u.run("yes y | python recipe.py | tee output; ! grep astray output")
	requests := u.model.Requests()
	if pictures := bytes.Count(requests[len(requests)-1].Body, []byte(pngStart)); pictures != 4 {
		t.Errorf("four calls gave %d pictures", pictures)
	}
}
