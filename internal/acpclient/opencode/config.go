package opencode

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// ContentVariable holds a configuration that OpenCode merges over its files.
const ContentVariable = "OPENCODE_CONFIG_CONTENT"

// Settings are the values of PermissionVariable and ContentVariable.
type Settings struct{ Permission, Content string }

// Asking returns the user's settings with ours added. config is OpenCode's resolved
// configuration, or does not exist. Rules that the user has put in s stay as they are.
func (s Settings) Asking(config gjson.Result) Settings {
	// Its title agent would send each session's first prompt to the model a second time.
	s.Content = withDefault(s.Content, `{"disable":true}`, "agent", "title")
	s.Content = withDefault(s.Content, `{"permission":`+planRules(config)+`}`, "agent", "plan")
	if s.Permission != "" {
		return s
	}
	s.Permission = permission(config)
	if !config.Exists() {
		// The user's rules are unknown, so they must all win. A name that is also in the
		// older setting "tools" keeps its rules, and goes to the head of the list.
		for _, tool := range append([]string{mcpTools}, askingTools...) {
			s.Content = withDefault(s.Content, "true", "tools", tool+lastInList)
		}
	}
	return s
}

// withDefault sets the value at path, unless there is one. A text that is not a plain
// JSON object is left alone, and so is the order of whatever the path does not enter.
func withDefault(object, value string, path ...string) string {
	if len(path) == 0 {
		return cmp.Or(object, value)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(object, "{}")), &members) != nil || members == nil {
		return object
	}
	members[path[0]] = json.RawMessage(withDefault(string(members[path[0]]), value, path[1:]...))
	merged, _ := json.Marshal(members) // Each part is valid JSON.
	return string(merged)
}

// planRules restores the rule by which the mode "plan" edits only its plan, since
// our rule for edits replaces it.
func planRules(config gjson.Result) string {
	rules := []rule{{"edit", anything, deny}}
	users := slices.Concat(readRules(config.Get("permission")), readRules(config.Get("agent.plan.permission")))
	if config.Exists() && !slices.ContainsFunc(users, func(r rule) bool { return r.action == deny && matches(r.tool, "edit") }) {
		rules = append(rules, rule{"edit", ".opencode/plans/*.md", ask})
	}
	return writeRules(rules)
}

// ContextLengths returns those that the configuration gives, by model id.
func ContextLengths(config gjson.Result) map[string]int64 {
	lengths := map[string]int64{}
	for provider, settings := range config.Get("provider").ForEach {
		for model, traits := range settings.Get("models").ForEach {
			if length := traits.Get("limit.context").Int(); length > 0 {
				lengths[provider.Str+"/"+model.Str] = length
			}
		}
	}
	return lengths
}
