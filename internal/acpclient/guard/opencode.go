package guard

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/opencode"
)

var openCodeTools = map[string][]string{Edit: {"edit"}, Execute: {"bash"}, Fetch: {"webfetch", "websearch"}}

// OpenCode reads none of a project's settings, and is given what is kept of them. Its
// rules depend on the user's own, so the launcher writes them from Plan.OpenCode.
func OpenCode(s Start) (plan Plan, err error) {
	kept := &opencode.Demands{Denied: s.deniedOf(openCodeTools)}
	plan.OpenCode = kept
	if len(s.Project.dirs) == 0 {
		return plan, nil
	}
	plan.Env = []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1"}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"} {
		if kept.Instructions = s.Project.paths(name); len(kept.Instructions) > 0 {
			break
		}
	}
	kept.Skills = s.Project.paths(".opencode/skill", ".opencode/skills")
	for _, kind := range strings.Fields("agent mode plugin tool") {
		plan.Ignored = append(plan.Ignored, s.Project.paths(".opencode/"+kind, ".opencode/"+kind+"s")...)
	}
	for _, path := range s.Project.paths("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc") {
		file, err := readJSON(path)
		if err != nil {
			return Plan{}, err
		}
		kept.Project = append(kept.Project, file.Raw)
		for _, pattern := range texts(file.Get("instructions")) {
			if filepath.IsLocal(pattern) && !strings.Contains(pattern, ":") { // It could also be a URL, or any file of the user's.
				found, _ := filepath.Glob(filepath.Join(strings.TrimSuffix(filepath.Dir(path), ".opencode"), pattern))
				kept.Instructions = append(kept.Instructions, found...)
			}
		}
		if !only(file, "$schema", "model", "instructions", "permission", "tools") || allows(file.Get("permission")) {
			plan.ignore(path)
		}
	}
	return plan, nil
}

func allows(permission gjson.Result) bool { return strings.Contains(permission.Raw, `"allow"`) }
