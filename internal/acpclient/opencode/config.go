package opencode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"
)

// ContentVariable holds a configuration that OpenCode merges over its files.
const ContentVariable = "OPENCODE_CONFIG_CONTENT"

// Settings are the values of PermissionVariable and ContentVariable.
type Settings struct{ Permission, Content string }

// Demands are what the engine and the project add to the user's settings.
type Demands struct {
	// Denied has the tools that must ask, whatever the user allows.
	Denied []string
	// Project has the project's configuration files, as JSON. Only their models, their
	// providers, which must have been checked, and what they forbid are used.
	Project []string
	// Instructions and Skills are paths.
	Instructions, Skills []string
}

// Asking returns the user's settings with ours added. config is OpenCode's resolved
// configuration. Rules that the user has put in s.Permission are taken to ask enough.
func (s Settings) Asking(config gjson.Result, d Demands) Settings {
	s.Content = s.plain()
	// Its title agent would send each session's first prompt to the model a second time.
	s.setDefault("agent.title.disable", true)
	for _, path := range d.Instructions {
		s.Content, _ = sjson.Set(s.Content, "instructions.-1", path)
	}
	for _, path := range slices.Concat(texts(config.Get("skills.paths")), d.Skills) {
		s.Content, _ = sjson.Set(s.Content, "skills.paths.-1", path)
	}
	var project []rule
	for _, text := range d.Project {
		file := gjson.Parse(text)
		project = slices.Concat(project, toolRules(file.Get("tools")), readRules(file.Get("permission")), readRules(file.Get("agent.build.permission")))
	}
	for _, text := range slices.Backward(d.Project) { // The innermost wins.
		s.takeModels(gjson.Parse(text), config)
	}
	// OpenCode puts a file's text in place of "{file:PATH}", anywhere in a configuration.
	project = slices.DeleteFunc(project, func(r rule) bool { return strings.Contains(r.tool+r.pattern, "{file:") })

	users := readRules(config.Get("permission"))
	if s.Permission != "" {
		own := readRules(gjson.Parse(s.Permission))
		s.Permission = withRules(gjson.Parse(s.Permission), forbidding(own, project, d.Denied))
		s.addRules("plan", []rule{{"edit", anything, deny}})
		return s
	}
	s.Permission = writeRules(asking(users, project, d.Denied))
	// An agent's own rules follow the general ones, so ours must follow those too.
	for name, agent := range config.Get("agent").ForEach {
		if own := readRules(agent.Get("permission")); len(own) > 0 && name.Str != "plan" {
			s.addRules(name.Str, asking(slices.Concat(users, own), project, d.Denied))
		}
	}
	users = append(users, readRules(config.Get("agent.plan.permission"))...)
	s.addRules("plan", append(asking(users, project, d.Denied), planRules(slices.Concat(users, project))...))
	return s
}

// takeModels keeps what a project says of where its prompts go, unless that would add to the user's choice of providers.
func (s *Settings) takeModels(project, users gjson.Result) {
	for _, key := range []string{"model", "small_model"} {
		if model := project.Get(key).Str; model != "" && !strings.Contains(model, "{") {
			s.setDefault(key, model)
		}
	}
	for name, provider := range project.Get("provider").ForEach {
		if path := "provider." + gjson.Escape(name.Str); !strings.Contains(name.Str, "{") && !gjson.Get(s.Content, path).Exists() {
			s.Content, _ = sjson.SetRaw(s.Content, path, provider.Raw) // The path is valid.
		}
	}
	names := func(settings gjson.Result, key string) []string {
		return slices.DeleteFunc(texts(settings.Get(key)), func(name string) bool { return strings.Contains(name, "{") })
	}
	if enabled := names(project, "enabled_providers"); len(enabled) > 0 {
		own := names(users, "enabled_providers")
		s.setDefault("enabled_providers", slices.DeleteFunc(enabled, func(name string) bool { return len(own) > 0 && !slices.Contains(own, name) }))
	}
	if disabled := names(project, "disabled_providers"); len(disabled) > 0 {
		s.setDefault("disabled_providers", append(names(users, "disabled_providers"), disabled...))
	}
	if project.Get("share").Str == "disabled" {
		s.setDefault("share", "disabled")
	}
}

// plain returns the content without comments.
func (s Settings) plain() string { return cmp.Or(string(pretty.Spec([]byte(s.Content))), "{}") }

const markPath = "agent.deskhand-mark.disable"

// Marked returns the content with a setting that does nothing, for HasMark to find.
func (s Settings) Marked() string {
	marked, _ := sjson.Set(s.plain(), markPath, true) // The path is valid.
	return marked
}

// HasMark reports whether our variables reached the OpenCode that resolved config.
func HasMark(config gjson.Result) bool { return config.Get(markPath).Bool() }

func (s *Settings) setDefault(path string, value any) {
	if !gjson.Get(s.Content, path).Exists() {
		s.Content, _ = sjson.Set(s.Content, path, value) // The path is valid.
	}
}

func (s *Settings) addRules(agent string, rules []rule) {
	path := "agent." + gjson.Escape(agent) + ".permission"
	s.Content, _ = sjson.SetRaw(s.Content, path, withRules(gjson.Get(s.Content, path), rules))
}

// withRules returns a setting with rules at its end.
func withRules(setting gjson.Result, rules []rule) string {
	text := cmp.Or(setting.Raw, "{}")
	if setting.Type == gjson.String {
		text = `{"*":` + setting.Raw + `}`
	}
	for tool, patterns := range gjson.Parse(writeRules(rules)).ForEach {
		text, _ = sjson.SetRaw(text, gjson.Escape(tool.Str), patterns.Raw)
	}
	return text
}

// forbidding returns the least that must follow rules which the user has chosen outright.
func forbidding(users, project []rule, denied []string) (ours []rule) {
	project = narrowing(users, project)
	for _, tool := range slices.Concat(readingTools, askingTools) {
		if slices.Contains(denied, tool) {
			ours = append(ours, rule{tool, anything, ask})
		}
		ours = append(ours, rulesOf(tool, project)...)
	}
	return ours
}

// toolRules reads the older setting "tools", in which false is a denial.
func toolRules(setting gjson.Result) (rules []rule) {
	for name, on := range setting.ForEach {
		tool := name.Str
		if tool == "write" || tool == "patch" {
			tool = "edit"
		}
		if on.Type == gjson.False {
			rules = append(rules, rule{tool, anything, deny})
		}
	}
	return rules
}

// planRules restores the rule by which the mode "plan" edits only its plan, since
// our rule for edits replaces it.
func planRules(users []rule) []rule {
	rules := []rule{{"edit", anything, deny}}
	if !slices.ContainsFunc(rulesOf("edit", users), func(r rule) bool { return r.action == deny }) {
		rules = append(rules, rule{"edit", ".opencode/plans/*.md", ask})
	}
	return rules
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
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
