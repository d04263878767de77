package acp

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Shipped returns the built-in profiles. The first five are tested with the real
// programs: opencode, copilot, gemini, codex and claude. The rest have the
// commands that the ACP registry gives, and have not been run.
func Shipped() []Profile {
	profiles := []Profile{{
		Name: "opencode", Label: "OpenCode", Command: []string{"opencode", "acp"},
		InstallHint: npmHint("opencode-ai"), LoginHint: "run `opencode auth login`",
	}, {
		Name: "copilot", Label: "GitHub Copilot CLI", Command: []string{"copilot", "--acp"},
		InstallHint: npmHint("@github/copilot"), LoginHint: "run `copilot login`",
		ModelDisabled: copilotModelDisabled, ExplainExit: explainCopilotExit, CumulativeUsage: true,
	}, {
		Name: "gemini", Label: "Gemini CLI", Command: []string{"gemini", "--acp"},
		InstallHint: npmHint("@google/gemini-cli"), LoginHint: "run `gemini` and sign in, or set GEMINI_API_KEY",
	}, {
		Name: "codex", Label: "Codex", Command: []string{"codex-acp"},
		InstallHint: npmHint("@agentclientprotocol/codex-acp"), LoginHint: "run `codex login`",
	}, {
		Name: "claude", Label: "Claude Agent", Command: []string{"claude-agent-acp"},
		InstallHint: npmHint("@agentclientprotocol/claude-agent-acp") + " under Node.js 22 or later",
		LoginHint:   "run `claude` and sign in, or set ANTHROPIC_API_KEY",
	},
		notRun("auggie", "Auggie CLI", "auggie --acp", npmHint("@augmentcode/auggie")),
		notRun("cagent", "Docker cagent", "cagent acp", releaseHint("docker/cagent")),
		notRun("code-assistant", "Code Assistant", "code-assistant acp", releaseHint("stippi/code-assistant")),
		notRun("droid", "Factory Droid", "droid exec --output-format acp", "install it from https://factory.ai"),
		notRun("goose", "Goose", "goose acp", releaseHint("block/goose")),
		notRun("junie", "Junie", "junie --acp=true", npmHint("@jetbrains/junie-cli")),
		notRun("kimi", "Kimi CLI", "kimi acp", releaseHint("MoonshotAI/kimi-cli")),
		notRun("qoder", "Qoder CLI", "qodercli --acp", npmHint("@qoder-ai/qodercli")),
		notRun("qwen", "Qwen Code", "qwen --acp", npmHint("@qwen-code/qwen-code")),
		notRun("stakpak", "Stakpak", "stakpak acp", releaseHint("stakpak/agent")),
		notRun("vibe", "Mistral Vibe", "vibe-acp", releaseHint("mistralai/mistral-vibe")),
	}
	for i, profile := range profiles {
		prefix := "DESKHAND_" + strings.ToUpper(strings.ReplaceAll(profile.Name, "-", "_"))
		profiles[i].CommandVar, profiles[i].ArgsVar = prefix+"_COMMAND", prefix+"_ARGS"
	}
	return profiles
}

func notRun(name, label, command, installHint string) Profile {
	return Profile{Name: name, Label: label, Command: strings.Fields(command), InstallHint: installHint}
}

func npmHint(name string) string { return "install it with `npm install -g " + name + "`" }

func releaseHint(repository string) string {
	return "install it from https://github.com/" + repository + "/releases"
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
