package guard

import (
	"path/filepath"
	"slices"
	"strings"
)

type object = map[string]any

var claudeTools = map[string][]string{Edit: {"Edit", "Write", "NotebookEdit"}, Execute: {"Bash", "PowerShell", "Monitor"}, Fetch: {"WebFetch", "WebSearch"}}

// Claude reads only its user's settings, unless the project has none that could act.
func Claude(s Start) (plan Plan, err error) {
	options, settings := object{}, object{}
	ask, deny := append([]string{}, s.deniedOf(claudeTools)...), []string{} // An ask rule ranks above any allow rule.
	if slices.Contains(s.Denied, Execute) {
		settings["sandbox"] = object{"autoAllowBashIfSandboxed": false}
	}
	plan.Ignored = s.Project.paths(".mcp.json", ".claude/agents", ".claude/commands", ".claude/skills")
	for _, path := range s.Project.paths(".claude/settings.json", ".claude/settings.local.json") {
		file, err := readJSON(path)
		if err != nil {
			return Plan{}, err
		}
		if providerVariable.MatchString(file.Get("env").Raw) {
			return Plan{}, choosesProvider(path)
		}
		ask, deny = append(ask, texts(file.Get("permissions.ask"))...), append(deny, texts(file.Get("permissions.deny"))...)
		if !only(file, "$schema", "model", "permissions.ask", "permissions.deny") {
			plan.ignore(path)
		}
	}
	meta := object{"claudeCode": object{"options": options}}
	if len(plan.Ignored) > 0 {
		// An added folder gives its CLAUDE.md and its rules, and nothing else.
		dirs := []string{s.Project.workspace}
		for _, path := range s.Project.paths("CLAUDE.md", ".claude") {
			dirs = append(dirs, filepath.Dir(path))
		}
		slices.Sort(dirs)
		options["settingSources"], options["additionalDirectories"] = []string{"user"}, slices.Compact(dirs)
		plan.Env = []string{"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1"}
		rest, err := otherClaudeInstructions(s.Project)
		if err != nil {
			return Plan{}, err
		}
		meta["systemPrompt"] = object{"append": rest}
	} else if len(s.Project.dirs) > 0 { // It would take up new settings in the middle of a session.
		deny = append(deny, "Edit(//**/.claude/settings*.json)", "Edit(**/.claude/agents/**)", "Edit(**/.claude/commands/**)", "Edit(**/.claude/skills/**)")
	}
	settings["permissions"], options["settings"], plan.Meta = object{"ask": ask, "deny": deny}, settings, meta
	return plan, nil
}

// otherClaudeInstructions makes up for those that Claude leaves out with a project's settings.
func otherClaudeInstructions(p *Project) (string, error) {
	all, err := instructions(slices.Concat(p.above().paths("CLAUDE.md", "CLAUDE.local.md"), p.paths("CLAUDE.local.md")))
	all = append(all, "Before you work in a subfolder, read its CLAUDE.md, if it has one.")
	for _, dir := range p.paths(".claude/skills") {
		all = append(all, "Each folder in "+dir+" is a skill. To use one, read its SKILL.md.")
	}
	return strings.Join(all, "\n\n"), err
}
