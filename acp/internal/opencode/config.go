package opencode

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// ContentVariable holds a configuration that OpenCode merges over its files.
const ContentVariable = "OPENCODE_CONFIG_CONTENT"

// Content returns the value of ContentVariable: the user's own, with our settings
// for the agents that it does not mention. One that is not plain JSON is left alone.
func Content(config gjson.Result, users string) string {
	var content, agents map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(users, "{}")), &content) != nil || content == nil {
		return users
	}
	if json.Unmarshal([]byte(cmp.Or(string(content["agent"]), "{}")), &agents) != nil || agents == nil {
		return users
	}
	for name, settings := range map[string]string{
		"title": `{"disable":true}`, // It would send each session's first prompt to the model a second time.
		"plan":  `{"permission":` + planRules(config) + `}`,
	} {
		if agents[name] == nil {
			agents[name] = json.RawMessage(settings)
		}
	}
	content["agent"], _ = json.Marshal(agents) // Each part is valid JSON.
	merged, _ := json.Marshal(content)
	return string(merged)
}

// planRules restores the rule by which the mode "plan" edits only its plan, since
// Permission's rule for edits replaces it.
func planRules(config gjson.Result) string {
	rules := []rule{{"edit", anything, deny}}
	users := slices.Concat(readRules(config.Get("permission")), readRules(config.Get("agent.plan.permission")))
	if !slices.ContainsFunc(users, func(r rule) bool { return r.action == deny && matches(r.tool, "edit") }) {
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
