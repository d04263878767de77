package mcptool

import (
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// Results is the form in which a client gets its results.
type Results string

// The forms. The zero value is ResultsAuto.
const (
	// ResultsAuto goes by the client's name.
	ResultsAuto Results = "auto"
	// ResultsText is for a model: the text and the picture alone, and isError only
	// when the desktop itself is out of order.
	ResultsText Results = "text"
	// ResultsFull is for a program: structured content too, and isError for any failure.
	ResultsFull Results = "full"
)

// resultsHeader chooses the form over HTTP.
const resultsHeader = "X-Deskhand-Results"

// Check reports a form that does not exist.
func (r Results) Check() error {
	if !slices.Contains([]Results{"", ResultsAuto, ResultsText, ResultsFull}, r) {
		return fmt.Errorf("results cannot be %.32q: use auto, text or full", string(r))
	}
	return nil
}

// hostTraits are the ways in which a host spoils a full result.
type hostTraits struct {
	// showsJSON says that its model gets the structured content, beside the text or in
	// its place. Codex, and older releases of Claude Code, then drop the picture too.
	showsJSON bool
	// givesUp says that it takes a few results with isError for an outage.
	givesUp bool
}

func traitsOf(client string, results Results) hostTraits {
	switch {
	case results == ResultsFull:
	// Hermes Agent and Pydantic AI keep the names that their libraries give every client.
	case results == ResultsText, client == "mcp", client == "fastmcp":
		return hostTraits{showsJSON: true, givesUp: true}
	case slices.Contains([]string{"codex-mcp-client", "claude-code", "copilot-cli"}, client):
		return hostTraits{showsJSON: true}
	}
	return hostTraits{}
}

// outages are the failures that no other call of the model's could mend.
var outages = []messages.Code{messages.CodeDriverUnavailable, messages.CodeNodeLost, messages.CodeClosed, messages.CodeStoreError}

// fit leaves out of a result what the host would misuse. Its text says that it failed.
func (h hostTraits) fit(out *mcp.CallToolResult) {
	if res, ok := out.StructuredContent.(deskhand.Result); ok && h.givesUp {
		out.IsError = slices.Contains(outages, res.Code)
	}
	if h.showsJSON {
		out.StructuredContent = nil
	}
}
