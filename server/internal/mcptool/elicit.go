package mcptool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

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
	reply, err := f.elicit(ctx, &mcp.ElicitParams{Mode: "form", Message: question(req), RequestedSchema: answerSchema(req)})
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
	answer, scope, _ := strings.Cut(answer, ":")
	return messages.Decision{Answer: messages.Answer(answer), Scope: messages.Scope(scope)} // The gate denies what it does not know.
}

// answerSchema has a field, since some hosts accept an empty form without showing it.
// The field is optional, since others show only the question, with yes and no.
func answerSchema(req *messages.ApprovalRequest) map[string]any {
	values, names := []string{string(messages.AnswerOnce)}, []string{"Allow once"}
	add := func(at int, answer messages.Answer, words string, offer messages.Offer) {
		value := strings.TrimSuffix(fmt.Sprint(answer, ":", offer.Scope), fmt.Sprint(":", messages.ScopeAnywhere))
		values, names = slices.Insert(values, at, value), slices.Insert(names, at, words+offer.Text)
	}
	for _, offer := range req.Offers {
		at := len(values)
		if offer.Scope == messages.ScopePrepare {
			at = 0
		}
		add(at, messages.AnswerSession, "Allow, and for this session: ", offer)
	}
	for i, offer := range req.Offers {
		if i == 0 || offer.Scope == messages.ScopeAnywhere { // A host shows the answers as one list, which must stay short.
			add(len(values), messages.AnswerAlways, "Allow, and always: ", offer)
		}
	}
	answer := map[string]any{"type": "string", "title": "Allow it?", "enum": append(values, string(messages.AnswerDeny)), "enumNames": append(names, "Deny")}
	return map[string]any{"type": "object", "properties": map[string]any{"answer": answer}}
}

// question quotes what came from the screen or the model, so that it cannot
// pose as a line of ours.
func question(req *messages.ApprovalRequest) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Allow this? %s", req.Summary)
	line := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "\n%s: %q", name, value)
		}
	}
	line("After", req.After)
	line("Site", req.Site)
	line("App", req.App)
	line("Window", req.WindowTitle)
	line("Text", req.Text)
	if !strings.Contains(req.Summary, req.Detail) {
		fmt.Fprintf(&b, "\nDetail: %s", req.Detail)
	}
	line("Address", req.Address)
	line("Download", req.Download)
	for _, request := range req.Requests {
		fmt.Fprintf(&b, "\nSends: %s", request)
	}
	if req.Foreground {
		b.WriteString("\nIt takes the focus from you.")
	}
	fmt.Fprintf(&b, "\nIt needs %s.", req.Key)
	return b.String()
}
