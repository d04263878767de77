package acp

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Shipped returns the built-in profiles: opencode, copilot, gemini and codex.
func Shipped() []Profile {
	return []Profile{{
		Name: "opencode", Label: "OpenCode",
		Command:    []string{"opencode", "acp"},
		CommandVar: "DESKHAND_OPENCODE_COMMAND", ArgsVar: "DESKHAND_OPENCODE_ARGS",
		InstallHint: "install it with `npm install -g opencode-ai`",
		LoginHint:   "run `opencode auth login`",
	}, {
		Name: "copilot", Label: "GitHub Copilot CLI",
		Command:    []string{"copilot", "--acp"},
		CommandVar: "DESKHAND_COPILOT_COMMAND", ArgsVar: "DESKHAND_COPILOT_ARGS",
		InstallHint:     "install it with `npm install -g @github/copilot`",
		LoginHint:       "run `copilot login`",
		ModelDisabled:   copilotModelDisabled,
		ExplainExit:     explainCopilotExit,
		CumulativeUsage: true,
	}, {
		Name: "gemini", Label: "Gemini CLI",
		Command:    []string{"gemini", "--acp"},
		CommandVar: "DESKHAND_GEMINI_COMMAND", ArgsVar: "DESKHAND_GEMINI_ARGS",
		InstallHint: "install it with `npm install -g @google/gemini-cli`",
		LoginHint:   "run `gemini` and sign in, or set GEMINI_API_KEY",
	}, {
		Name: "codex", Label: "Codex",
		Command:    []string{"codex-acp"},
		CommandVar: "DESKHAND_CODEX_COMMAND", ArgsVar: "DESKHAND_CODEX_ARGS",
		InstallHint: "install it with `npm install -g @zed-industries/codex-acp`",
		LoginHint:   "run `codex login`",
	}}
}

// Lookup returns the shipped profile with the given name.
func Lookup(name string) (Profile, bool) {
	for _, profile := range Shipped() {
		if profile.Name == name {
			return profile, true
		}
	}
	return Profile{}, false
}

// copilotModelDisabled spots models that an organisation's policy has turned off.
func copilotModelDisabled(_ string, entry []byte) bool {
	return strings.EqualFold(gjson.GetBytes(entry, "_meta.copilotEnablement").Str, "disabled")
}

func explainCopilotExit(stderr string) string {
	if text := strings.ToLower(stderr); strings.Contains(text, "gh-copilot") && strings.Contains(text, "deprecat") {
		return "this is the retired gh-copilot extension, which has no ACP mode: install @github/copilot instead"
	}
	return ""
}
