package acpclient

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// gatedElsewhere recognises a call of an MCP tool that asks for approval itself.
// It goes by what the agent says, never by the arguments, which the model writes.
func (t *turn) gatedElsewhere(call *agentCall, request gjson.Result) bool {
	if call.keyKind() != kindOther || t.denied(kindOther) {
		return false
	}
	for _, server := range t.request.MCPServers {
		if slices.ContainsFunc(server.GatedTools, func(tool string) bool { return call.isOf(server.Name, tool, request) }) {
			return true
		}
	}
	return false
}

// isOf reports whether a permission request is for this tool of this server. An
// agent's own mark decides where there is one, and otherwise the call's first title.
func (c *agentCall) isOf(server, tool string, request gjson.Result) bool {
	claudeName := "mcp__" + server + "__" + tool
	gemini, claude := request.Get("toolCall._meta.gemini-cli.mcp"), request.Get("toolCall._meta.claudeCode")
	switch {
	case gemini.Exists():
		return gemini.Get("server_name").Str == server && gemini.Get("tool_name").Str == tool
	case claude.Get("mcpServer").Exists():
		return claude.Get("mcpServer.name").Str == server && claude.Get("toolName").Str == claudeName
	case c.codexMCP:
		// Codex ties a server's own questions to the call too, but marks only the approval.
		return request.Get("_meta.is_mcp_tool_approval").Bool() && c.server == server && c.tool == tool
	}
	// These are OpenCode's, Copilot's, an older Claude's and the archived Codex's.
	titles := []string{server + "_" + tool, server + "-" + tool, claudeName, "Tool: " + server + "/" + tool}
	return !c.modelTitled && slices.Contains(titles, c.announced)
}

// shownTitle cuts a gated tool's title down to its name. Gemini CLI puts the
// arguments there, and they may hold text to be typed.
func (t *turn) shownTitle(call *agentCall) string {
	for _, server := range t.request.MCPServers {
		for _, tool := range server.GatedTools {
			if call.keyKind() == kindOther && strings.Contains(call.announced, tool) {
				return tool
			}
		}
	}
	return call.title
}

// toolHints tells the model of an agent that hides MCP tools what to search for.
func (t *turn) toolHints() (hints []string) {
	if !t.process.quirks.hidesTools {
		return nil
	}
	for _, server := range t.request.MCPServers {
		for _, tool := range server.GatedTools {
			hints = append(hints, "You have the tool "+tool+", from the MCP server "+server.Name+". If it is not listed, find it with your tool search.")
		}
	}
	return hints
}
