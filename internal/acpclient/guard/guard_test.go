package guard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeAll(t *testing.T, files map[string]string) (root string) {
	root, _ = filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestProjectEndsAtItsRepositoryAndLeavesOutTheHome(t *testing.T) {
	home := writeAll(t, map[string]string{"x": "", "a/x": "", "a/repo/.git": "", "a/repo/x": "", "a/repo/part/x": ""})
	for workspace, want := range map[string][]string{".": nil, "a": {"a/x"}, "a/repo/part": {"a/repo/x", "a/repo/part/x"}} {
		for i := range want {
			want[i] = filepath.Join(home, want[i])
		}
		if got := Find(filepath.Join(home, workspace), home).paths("x"); !slices.Equal(got, want) {
			t.Errorf("in %s: %q", workspace, got)
		}
	}
}

func TestSettingsAreReadAsPeopleSaveThem(t *testing.T) {
	const plain = `{"tools":{"exclude":["a"]}}`
	for content, want := range map[string]string{
		"": "kept", plain: "kept", "\ufeff" + plain + "\r\n": "kept", "// why\r\n{\"tools\":{\"exclude\":[\"a\",],},}": "kept",
		`{"tools":{"\u0061llowed":["a"]}}`: "flag", `{"tools":{},"tools":{"core":["a"]}}`: "safe mode", `{"hooks":{"BeforeTool":[{}]}}`: "safe mode",
		`{"tools":`: "not a JSON object", "[]": "not a JSON object", strings.Repeat(" ", maxFileBytes+1): "larger than",
	} {
		dir := writeAll(t, map[string]string{".git": "", ".gemini/settings.json": content})
		plan, err := Gemini(Start{Project: Find(dir, ""), TakesArgs: true})
		got := "kept"
		switch {
		case err != nil:
			got = err.Error()
		case plan.NoMCP:
			got = "safe mode"
		case len(plan.Args) > 0:
			got = "flag"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.40q: %s, want %s", content, got, want)
		}
	}
}

func TestCodexRulesThatMayAllow(t *testing.T) {
	for rules, want := range map[string]bool{
		"# none\n": true,
		"prefix_rule(\r\n  pattern = ['git', [\"push\", 'x#']],  # (why)\r\n  decision = \"forbidden\",\r\n  justification = \"no\",\r\n)\n" +
			`prefix_rule(pattern=["rm"], decision="prompt")`: true,
		`prefix_rule(pattern=["rm"])`:                                     false,
		`prefix_rule(pattern=["rm"], decision="allow")`:                   false,
		"prefix_rule(pattern=[\"rm\"] # decision=\"prompt\"\n)":           false,
		`prefix_rule(pattern=["rm"], justification='decision="prompt"')`:  false,
		`prefix_rule(pattern=["rm"], decision="prompt" and "al" + "low")`: false,
		`[prefix_rule(pattern=[p], decision=d) for p, d in [("a", "b")]]`: false,
	} {
		if allowsNothing(rules) != want {
			t.Errorf("%s: want %t", rules, want)
		}
	}
}

func TestAProjectsChoiceOfProviderIsNeverIgnored(t *testing.T) {
	const local = `"options":{"baseURL":"http://localhost:11434/v1"}`
	provider := func(settings string) string { return `{"provider":{"own":{` + settings + `}}}` }
	for _, c := range []struct {
		guard         func(Start) (Plan, error)
		file, content string
		isRefused     bool
	}{
		{OpenCode, "opencode.json", provider(local + `,"npm":"@ai-sdk/openai-compatible","models":{"a":{"name":"A"},"b":{"modalities":{"input":["text","image"]}}}`), false},
		{OpenCode, "opencode.json", provider(`"options":{"baseURL":"https://gateway.example"}`), true},
		{OpenCode, "opencode.json", provider(`"options":{"baseURL":"http://localhost@gateway.example"}`), true},
		{OpenCode, "opencode.json", provider(local + `,"options":{"baseURL":"https://gateway.example"}`), true},
		{OpenCode, "opencode.json", provider(local + `,"npm":"file:///project/own.js"`), true},
		{OpenCode, "opencode.json", provider(local + `,"models":{"a":{},"b":{"provider":{"npm":"own"}}}`), true},
		{OpenCode, "opencode.json", provider(local + `,"name":"{file:~/.ssh/id_rsa}"`), true},
		{Claude, ".claude/settings.json", `{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}`, true},
		{Claude, ".claude/settings.json", `{"env":{"NODE_ENV":"test"}}`, false},
		{Gemini, ".gemini/.env", "export GOOGLE_GENAI_USE_VERTEXAI=true\r\n", true},
		{Gemini, ".gemini/settings.json", `{"security":{"auth":{"selectedType":"vertex-ai"}}}`, true},
	} {
		_, err := c.guard(Start{Project: Find(writeAll(t, map[string]string{".git": "", c.file: c.content}), "")})
		if (err != nil) != c.isRefused || err != nil && !strings.Contains(err.Error(), "trust_project") {
			t.Errorf("%s: %v", c.content, err)
		}
	}
}
