package guard

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

var geminiTools = map[string][]string{Edit: {"write_file", "replace"}, Execute: {"run_shell_command"}, Fetch: {"web_fetch"}}

// geminiHarmless are the settings that neither allow a tool nor start a program. The
// session's mode is set whatever "general" says.
var geminiHarmless = strings.Fields(`$schema general ui output model context.fileName context.fileFiltering context.importFormat
	tools.exclude tools.confirmationRequired mcp.excluded privacy`)

// Gemini follows the settings of a folder that it trusts. Its flags can replace their
// allow rules. Anything else takes its safe mode, which has no MCP tools.
func Gemini(s Start) (plan Plan, err error) {
	own := Project{dirs: s.Project.dirs[max(len(s.Project.dirs)-1, 0):]} // It looks no higher for settings.
	plan.Ignored = s.Project.paths(".gemini/.env")
	safeMode := len(plan.Ignored) > 0
	for _, path := range plan.Ignored {
		if variables, _ := readFile(path); providerVariable.Match(variables) { // What we cannot read chooses nothing.
			return Plan{}, choosesProvider(path)
		}
	}
	var excluded []string
	for _, path := range own.paths(".gemini/settings.json") {
		file, err := readJSON(path)
		if err != nil {
			return Plan{}, err
		}
		if file.Get("security.auth").Exists() {
			return Plan{}, choosesProvider(path)
		}
		excluded = texts(file.Get("tools.exclude"))
		if only(file, geminiHarmless...) {
			continue
		}
		plan.ignore(path)
		if s.TakesArgs && only(file, append([]string{"tools.allowed"}, geminiHarmless...)...) {
			plan.Args = []string{"--allowed-tools=none"}
		} else {
			safeMode = true
		}
	}
	var policy strings.Builder
	for _, tool := range s.deniedOf(geminiTools) {
		fmt.Fprintf(&policy, "[[rule]]\ntoolName = %q\ndecision = \"ask_user\"\npriority = 1\n", tool)
	}
	if safeMode {
		plan.Env, plan.NoMCP = []string{"GEMINI_RESTRICTED_MODE=true"}, true
		for _, entry := range excluded {
			policy.WriteString(geminiDenial(entry))
		}
		if plan.Instructions, err = instructions(s.Project.paths("GEMINI.md")); err != nil {
			return Plan{}, err
		}
	}
	if s.TakesArgs {
		plan.Policy = policy.String()
	}
	return plan, nil
}

// geminiDenial turns an entry such as "run_shell_command(rm)" into a rule.
func geminiDenial(entry string) string {
	tool, command, narrowed := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
	rule := object{"toolName": tool, "decision": "deny", "priority": 2}
	if narrowed {
		rule["toolName"], rule["commandPrefix"] = "run_shell_command", command
	}
	text, _ := toml.Marshal(object{"rule": []object{rule}}) // Strings and numbers always encode.
	return string(text)
}
