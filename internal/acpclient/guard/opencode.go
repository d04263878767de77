package guard

import (
	"net"
	"net/url"
	"path/filepath"
	"regexp"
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
		for _, provider := range file.Get("provider").ForEach {
			if !isLocalProvider(provider) {
				return Plan{}, choosesProvider(path)
			}
		}
		kept.Project = append(kept.Project, file.Raw)
		for _, pattern := range texts(file.Get("instructions")) {
			if filepath.IsLocal(pattern) && !strings.Contains(pattern, ":") { // It could also be a URL, or any file of the user's.
				found, _ := filepath.Glob(filepath.Join(strings.TrimSuffix(filepath.Dir(path), ".opencode"), pattern))
				kept.Instructions = append(kept.Instructions, found...)
			}
		}
		if !only(file, "$schema", "model", "small_model", "provider", "enabled_providers", "disabled_providers", "share", "instructions", "permission", "tools") || allows(file.Get("permission")) {
			plan.ignore(path)
		}
	}
	return plan, nil
}

func allows(permission gjson.Result) bool { return strings.Contains(permission.Raw, `"allow"`) }

// isLocalProvider recognises a server on this machine, such as Ollama, that takes no code but the AI SDK's.
func isLocalProvider(provider gjson.Result) bool {
	const models = `models|@values|@flatten|#.provider|@flatten` // A model may name a server of its own.
	address, err := url.Parse(provider.Get("options.baseURL").Str)
	npm := provider.Get("npm").Str
	return err == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()) &&
		(npm == "" || sdkPackage.MatchString(npm)) && len(provider.Get(models).Array()) == 0 && isPlain(provider)
}

var sdkPackage = regexp.MustCompile(`^@ai-sdk/[a-z-]+$`)

// isPlain reports whether a setting means the same to us and to OpenCode, which takes
// the last of two equal keys, and puts a file's text or a variable in place of braces.
func isPlain(setting gjson.Result) bool {
	seen := map[string]bool{}
	for key, value := range setting.ForEach {
		if seen[key.Str] || strings.Contains(key.Str+value.Str, "{") || value.Type == gjson.JSON && !isPlain(value) {
			return false
		}
		seen[key.Str] = key.Str != ""
	}
	return true
}
