package guard

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/sjson"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// codexHarmless are the settings that neither allow a command nor start a program, and
// those that the session's mode replaces.
var codexHarmless = strings.Fields(`model review_model model_reasoning_effort model_reasoning_summary model_verbosity
	model_context_window model_auto_compact_token_limit plan_mode_reasoning_effort service_tier personality
	instructions developer_instructions compact_prompt project_doc_max_bytes project_doc_fallback_filenames
	tool_output_token_limit web_search features history tui file_opener hide_agent_reasoning show_raw_agent_reasoning
	approval_policy approvals_reviewer sandbox_mode sandbox_workspace_write`)

// Codex is refused a project whose settings could act. Its adapter trusts every
// workspace, and has no way to leave its settings out.
func Codex(s Start) (Plan, error) {
	for _, path := range s.Project.paths(".codex/config.toml") {
		data, err := readFile(path)
		if err != nil {
			return Plan{}, err
		}
		var settings object
		if err := toml.Unmarshal(data, &settings); err != nil {
			return Plan{}, fmt.Errorf("%s: %w", path, err)
		}
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if !slices.Contains(codexHarmless, key) {
				return Plan{}, fmt.Errorf("%s sets %.64q, by which Codex could act without asking; remove it, or %s", path, key, Remedy)
			}
		}
	}
	for _, dir := range s.Project.paths(".codex/rules") {
		path, err := firstAllowing(dir)
		if err != nil {
			return Plan{}, err
		}
		if path != "" {
			return Plan{}, fmt.Errorf("%s may allow commands, which Codex would run without asking; remove those rules, or %s", path, Remedy)
		}
	}
	return withoutShell(s), nil
}

// withoutShell takes the shell away where it is denied and the user's own rules could let
// a command through. Elsewhere Codex keeps it, since it reads files with it.
func withoutShell(s Start) (plan Plan) {
	if !slices.Contains(s.Denied, Execute) {
		return plan
	}
	if path, _ := firstAllowing(filepath.Join(cmp.Or(child.Getenv(s.Env, "CODEX_HOME"), filepath.Join(Home(s.Env), ".codex")), "rules")); path == "" {
		return plan
	}
	config, _ := sjson.Set(child.Getenv(s.Env, "CODEX_CONFIG"), "features.shell_tool", false) // The path is valid.
	plan.Env = []string{"CODEX_CONFIG=" + config}
	if s.TakesArgs { // The archived adapter reads these instead.
		plan.Args = []string{"-c", "features.shell_tool=false"}
	}
	return plan
}

// firstAllowing returns a file of rules in dir that may allow a command, if there is one.
func firstAllowing(dir string) (string, error) {
	entries, _ := os.ReadDir(dir) // What we cannot list, Codex cannot either.
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".rules" {
			if rules, err := readFile(path); err != nil || !allowsNothing(string(rules)) {
				return path, err
			}
		}
	}
	return "", nil
}

var (
	// Rules are a program in Starlark. These are its comments, plain strings and spaces.
	starlarkText = regexp.MustCompile(`#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\s+`)
	// In what is left, "!" stands for a decision that does not allow, and "$" for any other string.
	strictRules = regexp.MustCompile(`^(prefix_rule\((\w+=[][$!,]+)*decision=!(,(\w+=[][$!,]+)*)?\))*$`)
)

// allowsNothing recognises plain rules that all forbid or ask. One with no decision allows.
func allowsNothing(rules string) bool {
	if strings.Contains(rules, `"""`) || strings.Contains(rules, `'''`) {
		return false
	}
	return strictRules.MatchString(starlarkText.ReplaceAllStringFunc(rules, func(token string) string {
		switch {
		case token[0] != '"' && token[0] != '\'':
			return ""
		case slices.Contains([]string{"forbidden", "prompt"}, token[1:len(token)-1]):
			return "!"
		}
		return "$"
	}))
}
