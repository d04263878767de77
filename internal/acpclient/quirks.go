package acpclient

// quirks are the ways in which one real agent differs from the protocol, or from
// what we want of it.
type quirks struct {
	// askingMode is the mode in which it asks before it acts, where that is not
	// the one that it starts in.
	askingMode string
	// clouds has, for each variable that makes it use a cloud's models, the
	// credentials of that cloud.
	clouds map[string][]string
	// missingIsEmpty is for an agent that reads a file before it creates one, and
	// gives up at the protocol's "not found".
	missingIsEmpty bool
	// hidesTools says that its model must search for an MCP server's tools, and
	// is not told that they exist.
	hidesTools bool
	// errorsAsText says that a provider's failure may arrive as an unmarked answer.
	errorsAsText bool
	// errorPrefixes begin a chunk that may only repeat the error which follows it.
	errorPrefixes []string
	// dropsPDFs says that it takes an attached PDF, and does not give it to its model.
	dropsPDFs bool
	// lastCallUsage says that its usage is that of a turn's last model call alone.
	lastCallUsage bool
	// thoughtsApart says that no other count includes the reasoning tokens.
	thoughtsApart bool
	// noticePrefixes begin a chunk that is the agent's own word, and not the model's.
	noticePrefixes []string
	// retryPrefix begins a thought in which it says why it calls its model again.
	retryPrefix string
	// dropsUnanswered says that it forgets a prompt whose answer did not finish.
	dropsUnanswered bool
	// needsWaking says that it can lose the first message after a quiet spell.
	needsWaking bool
	// punctual says that it writes all of an answer before the result.
	punctual bool
}

// codexWarnings begin the warnings of Codex's archived adapter, which sends each
// as one unmarked chunk of the answer. Its last release has no others that we know of.
var codexWarnings = []string{
	"Model metadata for `", "This session was recorded with model `", "Configured value for `",
	"Context compacted\n", "Heads up: Long threads and multiple compactions",
	"Falling back from WebSockets to HTTPS transport.", "Under-development features enabled: ",
	"Exceeded skills context budget", "Skill descriptions were shortened to fit", "Failed to load skill ",
	"Failed to save the conversation transcript; Codex", "The maximum number of unified exec processes",
	"Your account was flagged for potentially high-risk", "Codex's Linux sandbox uses bubblewrap",
}

// quirksOf goes by the first name that it knows: the one that an agent gives
// for itself, or that of a shipped profile.
func quirksOf(names ...string) quirks {
	for _, name := range names {
		switch name {
		case "claude", "@agentclientprotocol/claude-agent-acp":
			return quirks{
				punctual: true, askingMode: "default", errorPrefixes: []string{"API Error: ", "Prompt is too long", "Failed to authenticate", "Invalid API key", "You've hit your"},
				clouds: map[string][]string{"CLAUDE_CODE_USE_BEDROCK": awsCredentials, "CLAUDE_CODE_USE_VERTEX": googleCredentials, "CLAUDE_CODE_USE_FOUNDRY": azureCredentials},
			}
		case "codex", "@agentclientprotocol/codex-acp":
			return quirks{punctual: true, askingMode: "read-only", hidesTools: true}
		case "codex-acp":
			return quirks{punctual: true, askingMode: "read-only", hidesTools: true, dropsPDFs: true, noticePrefixes: codexWarnings}
		case "copilot", "Copilot":
			return quirks{punctual: true, errorsAsText: true}
		case "gemini":
			return quirks{clouds: map[string][]string{"GOOGLE_GENAI_USE_VERTEXAI": googleCredentials, "GOOGLE_GENAI_USE_GCA": googleCredentials, "GOOGLE_CLOUD_PROJECT": googleCredentials}}
		case "gemini-cli":
			return quirks{punctual: true, askingMode: "default", missingIsEmpty: true, thoughtsApart: true, noticePrefixes: []string{"[MODE_UPDATE] "}, retryPrefix: "[Retry ", dropsUnanswered: true}
		case "opencode", "OpenCode":
			return quirks{punctual: true, needsWaking: true, lastCallUsage: true}
		}
	}
	return quirks{}
}
