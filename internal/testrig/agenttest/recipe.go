package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The real agents. All but the last have the names of their profiles.
const (
	OpenCode = "opencode"
	Codex    = "codex"
	Gemini   = "gemini"
	Claude   = "claude"
	Copilot  = "copilot"
	// ArchivedCodex is the adapter that Codex's present one replaced.
	ArchivedCodex = "codex-archived"
)

// Agents returns the name of each real agent, the quickest to start first.
func Agents() []string { return []string{ArchivedCodex, Codex, Claude, Copilot, Gemini, OpenCode} }

// A Recipe starts one real agent against a scripted model.
type Recipe struct {
	// Profile names the shipped profile that the agent belongs to.
	Profile string
	Argv    []string
	// Env is the agent's whole environment.
	Env []string
	// Model is the id of the model that a session starts on, and OtherModel
	// that of one it can switch to. The script sees them without "mock/".
	Model, OtherModel string
}

// Recipe prepares the named agent to talk to m. The agents are installed under
// the directory tools, and home is an empty directory that the caller removes.
//
// It fails outside a loopback-only network, where an agent could call home.
func (m *Model) Recipe(name, tools, home string) (Recipe, error) {
	if !Offline() {
		return Recipe{}, fmt.Errorf("%s must run with no network but loopback: call agenttest.Isolate or agenttest.Isolated first", name)
	}
	var recipe Recipe
	var configName, config string
	packages := "agents"
	switch name {
	case OpenCode:
		recipe = Recipe{
			Argv: []string{"opencode", "acp", "--pure"}, Model: "mock/m1", OtherModel: "mock/m2",
			Env: []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"npm_config_registry=" + m.URL + "/npm/", // it looks for a plugin regardless, and takes a 404
			},
		}
		configName, config = ".config/opencode/opencode.json", openCodeConfig
	case Codex, ArchivedCodex:
		recipe = Recipe{Argv: []string{"codex-acp"}, Model: "gpt-5.5", OtherModel: "gpt-5.2"}
		configName, config = ".codex/config.toml", codexConfig
		if name == Codex {
			packages, recipe.OtherModel = "adapters", "gpt-6.1-sol"
		}
	case Claude:
		recipe = Recipe{
			Argv: []string{"claude-agent-acp"}, Model: "default", OtherModel: "haiku",
			Env: []string{"ANTHROPIC_BASE_URL=" + m.URL, "ANTHROPIC_API_KEY=unused", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=0"},
		}
		packages, configName, config = "adapters", ".claude/settings.json", "{}"
	case Copilot:
		recipe = Recipe{
			Argv: []string{"copilot", "--acp"}, Model: "mock/m1", OtherModel: "mock/m2",
			Env: []string{"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=mock/m1"},
		}
		packages, configName, config = "adapters", ".copilot/providers.json", copilotConfig
	case Gemini:
		recipe = Recipe{
			Argv: []string{"gemini", "--acp", "-m", "gemini-2.5-pro"}, Model: "gemini-2.5-pro", OtherModel: "gemini-3.8-flash",
			Env: []string{
				"GEMINI_API_KEY=unused", "GOOGLE_GEMINI_BASE_URL=" + m.URL,
				"GEMINI_CLI_TRUST_WORKSPACE=true", "METADATA_SERVER_DETECTION=none",
			},
		}
		configName, config = ".gemini/settings.json", geminiConfig
	default:
		return Recipe{}, fmt.Errorf("no recipe for agent %q: use one of %v", name, Agents())
	}

	recipe.Profile = strings.TrimSuffix(name, "-archived")
	bin, err := filepath.Abs(filepath.Join(tools, packages, "node_modules", ".bin"))
	if err == nil {
		recipe.Argv[0], err = exec.LookPath(filepath.Join(bin, recipe.Argv[0]))
	}
	if err != nil {
		return Recipe{}, fmt.Errorf("%s is not installed; run make tools: %w", name, err)
	}
	node := "node"
	if packages == "adapters" { // They need a later one than Debian's.
		node = filepath.Join(bin, "../../../node22/bin/node")
	}
	node, err = exec.LookPath(node)
	if err != nil {
		return Recipe{}, fmt.Errorf("%s needs Node.js: %w", name, err)
	}
	temp, configPath := filepath.Join(home, "tmp"), filepath.Join(home, configName)
	for _, dir := range []string{temp, filepath.Dir(configPath)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return Recipe{}, err
		}
	}
	recipe.Env = append(recipe.Env, "HOME="+home, "TMPDIR="+temp, "PATH="+bin+":"+filepath.Dir(node)+":/usr/bin:/bin")
	return recipe, os.WriteFile(configPath, []byte(strings.ReplaceAll(config, "$URL", m.URL)), 0o600)
}

const openCodeConfig = `{
  "autoupdate": false,
  "share": "disabled",
  "snapshot": false,
  "enabled_providers": ["mock"],
  "model": "mock/m1",
  "provider": {"mock": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "$URL/v1"},
    "models": {
      "m1": {"limit": {"context": 128000, "output": 4096}, "modalities": {"input": ["text", "image", "pdf"], "output": ["text"]}},
      "m2": {}
    }
  }}
}`

const copilotConfig = `{
  "providers": [{"name": "mock", "type": "openai", "baseUrl": "$URL/v1"}],
  "models": [
    {"provider": "mock", "id": "m1", "capabilities": {"supports": {"vision": true}}},
    {"provider": "mock", "id": "m2"}
  ]
}`

const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
openai_base_url = "$URL/v1"
chatgpt_base_url = "$URL/chatgpt"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
apps = false
plugins = false

[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

const geminiConfig = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "telemetry": {"enabled": false},
  "privacy": {"usageStatisticsEnabled": false}
}`
