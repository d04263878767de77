package mcptool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// The answer is required and has no default, since some hosts accept a form
// that asks for nothing without showing it.
const answerSchema = `{
	"type": "object",
	"properties": {"answer": {
		"type": "string",
		"title": "Allow it?",
		"enum": ["once", "session", "always", "deny"],
		"enumNames": ["Allow once", "Allow for this session", "Always allow", "Deny"]
	}},
	"required": ["answer"]
}`

var errCannotElicit = fmt.Errorf("%w: this MCP client does not support elicitation; "+
	"with engine mcp --queue, the user can answer with engine approvals", approval.ErrUnavailable)

// An elicitor puts a form to the client that made a call.
type elicitor func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error)

type elicitorKey struct{}

// Approver asks the user of the MCP client whose call needs approval. It works
// under ServeStdio only: on HTTP, a client must not answer its own requests.
func Approver() approval.Approver {
	return approval.Func(func(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
		elicit, ok := ctx.Value(elicitorKey{}).(elicitor)
		if !ok {
			return messages.Decision{}, errCannotElicit
		}
		reply, err := elicit(ctx, &mcp.ElicitParams{Mode: "form", Message: question(&req), RequestedSchema: json.RawMessage(answerSchema)})
		if err != nil {
			return messages.Decision{}, err
		}
		return decisionOf(reply), nil
	})
}

func canElicit(req *mcp.CallToolRequest) bool {
	caps := req.ClientCapabilities()
	// A client that names no mode predates modes, and takes forms.
	return caps != nil && caps.Elicitation != nil && (caps.Elicitation.Form != nil || caps.Elicitation.URL == nil)
}

func decisionOf(reply *mcp.ElicitResult) messages.Decision {
	if reply == nil || reply.Action != "accept" {
		return messages.Decision{Answer: messages.AnswerDeny}
	}
	answer, _ := reply.Content["answer"].(string)
	return messages.Decision{Answer: messages.Answer(answer)} // The gate denies what it does not know.
}

// question quotes what came from the screen or the model, so that it cannot
// pose as a line of ours.
func question(req *messages.ApprovalRequest) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Allow %s", req.Action)
	if e := req.Element; e != nil {
		fmt.Fprintf(&b, " on %s %q", e.Role, e.Label)
	} else if p := req.Coordinate; p != nil {
		fmt.Fprintf(&b, " at [%d, %d]", p.X, p.Y)
	}
	if req.App != "" || req.WindowTitle != "" {
		fmt.Fprintf(&b, " in %q (%q)", req.WindowTitle, req.App)
	}
	b.WriteString("?")
	if req.Text != "" {
		fmt.Fprintf(&b, "\nText: %q", req.Text)
	}
	if req.Detail != "" {
		fmt.Fprintf(&b, "\nDetail: %s", req.Detail)
	}
	if req.Foreground {
		b.WriteString("\nIt takes the focus from you.")
	}
	fmt.Fprintf(&b, "\nA lasting answer grants %s.", req.Key)
	return b.String()
}
