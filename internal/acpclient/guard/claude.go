package guard

import (
	"path/filepath"
	"slices"
)

type object = map[string]any

var claudeTools = map[string][]string{Edit: {"Edit", "Write", "NotebookEdit"}, Execute: {"Bash", "PowerShell", "Monitor"}, Fetch: {"WebFetch", "WebSearch"}}

// Claude reads only its user's settings. It would also take up a project's in the middle
// of a session, so this does not depend on what the project has now.
func Claude(s Start) (plan Plan, err error) {
	options, settings := object{}, object{}
	ask, deny := append([]string{}, s.deniedOf(claudeTools)...), []string{} // An ask rule ranks above any allow rule.
	if slices.Contains(s.Denied, Execute) {
		settings["sandbox"] = object{"autoAllowBashIfSandboxed": false}
	}
	plan.Ignored = s.Project.paths(".mcp.json")
	for _, path := range s.Project.paths(".claude/settings.json", ".claude/settings.local.json") {
		file, err := readJSON(path)
		if err != nil {
			return Plan{}, err
		}
		ask, deny = append(ask, texts(file.Get("permissions.ask"))...), append(deny, texts(file.Get("permissions.deny"))...)
		if !only(file, "$schema", "permissions.ask", "permissions.deny") {
			plan.ignore(path)
		}
	}
	if len(s.Project.dirs) > 0 {
		// An added folder gives its instructions and skills, and not its settings.
		dirs := []string{s.Project.workspace}
		for _, path := range s.Project.paths("CLAUDE.md", "CLAUDE.local.md", ".claude") {
			dirs = append(dirs, filepath.Dir(path))
		}
		slices.Sort(dirs)
		options["settingSources"], options["additionalDirectories"] = []string{"user"}, slices.Compact(dirs)
		plan.Env = []string{"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1"}
	}
	settings["permissions"], options["settings"] = object{"ask": ask, "deny": deny}, settings
	plan.Meta = object{"claudeCode": object{"options": options}}
	return plan, nil
}
