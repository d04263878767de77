package acpclient

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp"
)

// Shipped returns the built-in profiles. The first five are tested with the real
// programs: opencode, copilot, gemini, codex and claude. The rest have the
// commands that the ACP registry gives, and have not been run.
func Shipped() []acp.Profile {
	profiles := []acp.Profile{{
		Name: "opencode", Label: "OpenCode", Command: []string{"opencode", "acp"},
		InstallHint: npmHint("opencode-ai"), LoginHint: "run `opencode auth login`", Credentials: anyProvider("OPENCODE_*"),
	}, {
		Name: "copilot", Label: "GitHub Copilot CLI", Command: []string{"copilot", "--acp"},
		InstallHint: npmHint("@github/copilot"), LoginHint: "run `copilot login`", Credentials: []string{"COPILOT_*"},
		ModelDisabled: copilotModelDisabled, ExplainExit: explainCopilotExit, CumulativeUsage: true,
	}, {
		Name: "gemini", Label: "Gemini CLI", Command: []string{"gemini", "--acp"},
		InstallHint: npmHint("@google/gemini-cli"), LoginHint: "run `gemini` and sign in, or set GEMINI_API_KEY",
		Credentials: []string{"GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"},
	}, {
		Name: "codex", Label: "Codex", Command: []string{"codex-acp"},
		InstallHint: npmHint("@agentclientprotocol/codex-acp"), LoginHint: "run `codex login`",
		Credentials: []string{"CODEX_*", "OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY"},
	}, {
		Name: "claude", Label: "Claude Agent", Command: []string{"claude-agent-acp"},
		InstallHint: npmHint("@agentclientprotocol/claude-agent-acp") + " under Node.js 22 or later",
		LoginHint:   "run `claude` and sign in, or set ANTHROPIC_API_KEY",
		Credentials: []string{"CLAUDE_*", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_*_API_KEY", "ANTHROPIC_*BASE_URL"},
	},
		notRun("auggie", "Auggie CLI", "auggie --acp", npmHint("@augmentcode/auggie"), "AUGMENT_*"),
		notRun("cagent", "Docker cagent", "cagent acp", releaseHint("docker/cagent"), modelCredentials...),
		notRun("code-assistant", "Code Assistant", "code-assistant acp", releaseHint("stippi/code-assistant"), modelCredentials...),
		notRun("droid", "Factory Droid", "droid exec --output-format acp", "install it from https://factory.ai", "FACTORY_API_KEY"),
		notRun("goose", "Goose", "goose acp", releaseHint("block/goose"), anyProvider("GOOSE_*")...),
		notRun("junie", "Junie", "junie --acp=true", npmHint("@jetbrains/junie-cli"), anyProvider("JUNIE_*")...),
		notRun("kimi", "Kimi CLI", "kimi acp", releaseHint("MoonshotAI/kimi-cli"), "KIMI_*", "MOONSHOT_API_KEY"),
		notRun("qoder", "Qoder CLI", "qodercli --acp", npmHint("@qoder-ai/qodercli"), "QODER_*"),
		notRun("qwen", "Qwen Code", "qwen --acp", npmHint("@qwen-code/qwen-code"), anyProvider("QWEN_*")...),
		notRun("stakpak", "Stakpak", "stakpak acp", releaseHint("stakpak/agent"), anyProvider("STAKPAK_*")...),
		notRun("vibe", "Mistral Vibe", "vibe-acp", releaseHint("mistralai/mistral-vibe"), "MISTRAL_API_KEY"),
	}
	for i, profile := range profiles {
		prefix := "DESKHAND_" + strings.ToUpper(strings.ReplaceAll(profile.Name, "-", "_"))
		profiles[i].CommandVar, profiles[i].ArgsVar = prefix+"_COMMAND", prefix+"_ARGS"
	}
	return profiles
}

func notRun(name, label, command, installHint string, credentials ...string) acp.Profile {
	return acp.Profile{Name: name, Label: label, Command: strings.Fields(command), InstallHint: installHint, Credentials: slices.Clone(credentials)}
}

func npmHint(name string) string { return "install it with `npm install -g " + name + "`" }

func releaseHint(repository string) string {
	return "install it from https://github.com/" + repository + "/releases"
}

// Lookup returns the shipped profile with the given name.
func Lookup(name string) (acp.Profile, bool) {
	for _, profile := range Shipped() {
		if profile.Name == name {
			return profile, true
		}
	}
	return acp.Profile{}, false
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
