package acp

// quirks are the ways in which one real agent differs from the protocol, or from
// what we want of it.
type quirks struct {
	// askingMode is the mode in which it asks before it acts, where that is not
	// the one that it starts in.
	askingMode string
	// defaultEnv is for an agent that can be made to ask only by its environment.
	// A variable that the user has set is left alone.
	defaultEnv map[string]string
	// missingIsEmpty is for an agent that reads a file before it creates one, and
	// gives up at the protocol's "not found".
	missingIsEmpty bool
	// hidesTools says that its model must search for an MCP server's tools, and
	// is not told that they exist.
	hidesTools bool
	// errorsAsText says that a provider's failure may arrive as an unmarked answer.
	errorsAsText bool
	// thoughtsApart says that no other count includes the reasoning tokens.
	thoughtsApart bool
	// noticePrefix begins a chunk that is the agent's own word, and not the model's.
	noticePrefix string
	// retryPrefix begins a thought in which it says why it calls its model again.
	retryPrefix string
	// dropsUnanswered says that it forgets a prompt whose answer did not finish.
	dropsUnanswered bool
	// needsWaking says that it can lose the first message after a quiet spell.
	needsWaking bool
}

// OpenCode merges these over its configuration.
const (
	// A pattern, unlike a bare "ask", keeps the user's own rules for particular
	// commands and paths. An MCP tool is named SERVER_TOOL and asks about the text
	// "*", so "?" matches it, and not the paths of external_directory.
	// OpenCode never passes on a subagent's question, and waits for the answer for
	// ever, so the tool "task", which starts one, is taken away.
	openCodeAsks = `{"bash":{"*":"ask"},"edit":{"*":"ask"},"webfetch":"ask","websearch":"ask","*_*":{"?":"ask"},"task":"deny"}`
	// The rule for edits above would replace the one by which the mode "plan" makes none.
	openCodePlans = `{"agent":{"plan":{"permission":{"edit":{"*":"deny",".opencode/plans/*.md":"ask"}}}}}`
)

// quirksOf goes by the first name that it knows: the one that an agent gives
// for itself, or that of a shipped profile.
func quirksOf(names ...string) quirks {
	for _, name := range names {
		switch name {
		case "claude", "@agentclientprotocol/claude-agent-acp":
			return quirks{askingMode: "default"}
		case "codex", "codex-acp", "@agentclientprotocol/codex-acp":
			return quirks{askingMode: "read-only", hidesTools: true}
		case "copilot", "Copilot":
			return quirks{errorsAsText: true}
		case "gemini-cli":
			return quirks{missingIsEmpty: true, thoughtsApart: true, noticePrefix: "[MODE_UPDATE] ", retryPrefix: "[Retry ", dropsUnanswered: true}
		case "opencode":
			return quirks{defaultEnv: map[string]string{"OPENCODE_PERMISSION": openCodeAsks, "OPENCODE_CONFIG_CONTENT": openCodePlans}, needsWaking: true}
		}
	}
	return quirks{}
}
