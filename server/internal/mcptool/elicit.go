package mcptool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// The form has a field, since some hosts accept an empty form without showing it.
// The field is optional, since others show only the question, with yes and no.
const answerSchema = `{
	"type": "object",
	"properties": {"answer": {
		"type": "string",
		"title": "Allow it?",
		"enum": ["once", "session", "always", "deny"],
		"enumNames": ["Allow once", "Allow for this session", "Always allow", "Deny"]
	}}
}`

// readingTime is the least that a person needs to read a form and decline it.
const readingTime = 2 * time.Second

const (
	remedy     = `start "engine mcp" with --queue and answer with "engine approvals", or grant the key with --allow`
	formFailed = "The MCP host refused the approval form at once, so it may not have shown it. If so, the user can " + remedy + "."
)

var errCannotElicit = fmt.Errorf("%w: this MCP client does not support elicitation; the user can %s", approval.ErrUnavailable, remedy)

// form is the way to ask the user of the client that made one call.
type form struct {
	elicit func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error)
	queue  bool        // a request that the host does not show can wait for another answer
	failed atomic.Bool // the host did not show one
}

type formKey struct{}

// Approver asks the user of the MCP client whose call needs approval. It works
// under ServeStdio only: on HTTP, a client must not answer its own requests.
func Approver() approval.Approver {
	return approval.Func(func(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
		if form, ok := ctx.Value(formKey{}).(*form); ok {
			return form.ask(ctx, &req)
		}
		return messages.Decision{}, errCannotElicit
	})
}

func (f *form) ask(ctx context.Context, req *messages.ApprovalRequest) (messages.Decision, error) {
	asked := time.Now()
	reply, err := f.elicit(ctx, &mcp.ElicitParams{Mode: "form", Message: question(req), RequestedSchema: json.RawMessage(answerSchema)})
	switch {
	case ctx.Err() != nil:
		return messages.Decision{}, ctx.Err()
	case reply != nil && reply.Action == "accept":
		return decisionOf(reply.Content), nil
	case err == nil && time.Since(asked) >= readingTime:
	case f.queue:
		return messages.Decision{}, fmt.Errorf("%w: the MCP host did not show the form", approval.ErrUnavailable)
	default:
		f.failed.Store(true)
	}
	return messages.Decision{Answer: messages.AnswerDeny}, nil
}

func canElicit(req *mcp.CallToolRequest) bool {
	caps := req.ClientCapabilities()
	// A client that names no mode predates modes, and takes forms.
	return caps != nil && caps.Elicitation != nil && (caps.Elicitation.Form != nil || caps.Elicitation.URL == nil)
}

func decisionOf(accepted map[string]any) messages.Decision {
	if accepted["answer"] == nil {
		return messages.Decision{Answer: messages.AnswerOnce}
	}
	answer, _ := accepted["answer"].(string)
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
	if req.Site != "" {
		fmt.Fprintf(&b, " on %s", req.Site)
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
