// Package opencode writes the settings under which OpenCode asks before it acts,
// and still refuses whatever its user has denied.
//
// OpenCode's rules are an ordered list, in which the last match wins. Each names
// tools and a pattern of what they are given, both with wildcards.
package opencode

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// PermissionVariable holds rules that OpenCode merges over its configuration's.
const PermissionVariable = "OPENCODE_PERMISSION"

const (
	allow, ask, deny = "allow", "ask", "deny"
	anything         = "*"
	// An MCP tool is named SERVER_TOOL and asks about the text "*". So "?" matches
	// it, and not the paths of external_directory.
	mcpTools, mcpPattern = "*_*", "?"
	// A merge leaves a name that the user has written where it stands in the list.
	// With this ending a name matches the same tools, and is new, so it comes last.
	lastInList = " *"
)

var (
	// The mode "plan" adds rules for edits, so that tool is the last.
	askingTools  = []string{"bash", "webfetch", "websearch", "edit"}
	readingTools = []string{"read", "glob", "grep", "list", "lsp", "skill", "external_directory"}
)

type rule struct{ tool, pattern, action string }

// asking returns the rules that follow the user's. A tool that would run unasked now
// asks. Every denial stays, and so does the user's allow rule for a particular command
// or path, unless its tool is among denied.
func asking(users, project []rule, denied []string) []rule {
	project = narrowing(users, project)
	users = slices.Concat(users, project)
	ours := []rule{{mcpTools, mcpPattern, ask}}
	for _, r := range users {
		if r.tool == anything {
			r.tool = mcpTools
		}
		switch {
		case r.pattern != anything || !strings.ContainsAny(r.tool, "_*?"):
		case r.action == deny && strings.Contains(r.tool, "_") && !matches(r.tool, "external_directory"):
			ours = append(ours, r) // As written, it also hides the tools from the model.
		default:
			ours = append(ours, rule{r.tool, mcpPattern, stricter(r.action)})
		}
	}
	for _, tool := range readingTools {
		ours = append(ours, rulesOf(tool, project)...)
	}
	// OpenCode never passes on a subagent's question, and waits for the answer for
	// ever, so the tool that starts one is taken away.
	ours = append(ours, rule{"task", anything, deny})
	for _, tool := range askingTools {
		ours = append(ours, rule{tool, anything, ask})
		for _, r := range rulesOf(tool, users) {
			if r.pattern == anything || slices.Contains(denied, tool) {
				r.action = stricter(r.action)
			}
			ours = append(ours, r)
		}
	}
	return ours
}

// narrowing returns a project's rules in a form that loosens none of the user's. Of its
// allow rules only the exceptions to its own denials are left, and they ask.
func narrowing(users, project []rule) (kept []rule) {
	for _, r := range project {
		deniesIt := func(other rule) bool {
			return other.action == deny && (matches(other.tool, r.tool) || matches(r.tool, other.tool))
		}
		switch {
		case r.action == deny:
			kept = append(kept, r)
		case r.action == ask, slices.ContainsFunc(kept, deniesIt):
			kept = append(kept, rule{r.tool, r.pattern, ask})
			kept = append(kept, slices.DeleteFunc(slices.Clone(users), func(own rule) bool { return !deniesIt(own) })...)
		}
	}
	return kept
}

// rulesOf returns the rules that bear on a tool, under its own name.
func rulesOf(tool string, rules []rule) (own []rule) {
	for _, r := range rules {
		if matches(r.tool, tool) {
			own = append(own, rule{tool, r.pattern, r.action})
		}
	}
	return own
}

func stricter(action string) string {
	if action == allow {
		return ask
	}
	return action
}

func readRules(setting gjson.Result) (rules []rule) {
	if setting.Type == gjson.String {
		return []rule{{anything, anything, setting.Str}}
	}
	for tool, patterns := range setting.ForEach {
		if patterns.Type == gjson.String {
			rules = append(rules, rule{tool.Str, anything, patterns.Str})
			continue
		}
		for pattern, action := range patterns.ForEach {
			rules = append(rules, rule{tool.Str, pattern.Str, action.Str})
		}
	}
	return rules
}

// writeRules keeps the order, which a map would lose. A rule that is repeated takes
// its last place, and a tool's rules must otherwise stand together.
func writeRules(rules []rule) string {
	var tools, patterns []string
	var kept []rule
	for _, r := range rules {
		kept = append(slices.DeleteFunc(kept, func(old rule) bool { return old.tool == r.tool && old.pattern == r.pattern }), r)
	}
	for i, r := range kept {
		patterns = append(patterns, quote(r.pattern)+":"+quote(r.action))
		if i+1 == len(kept) || kept[i+1].tool != r.tool {
			tools, patterns = append(tools, quote(r.tool+lastInList)+":{"+strings.Join(patterns, ",")+"}"), nil
		}
	}
	return "{" + strings.Join(tools, ",") + "}"
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func matches(pattern, tool string) bool {
	matched, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(strings.TrimSuffix(pattern, lastInList)))+"$", tool) // It is quoted.
	return matched
}
