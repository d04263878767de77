package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// Describe shows all of a request, a field a line. screenshot is the file that
// holds its image, if any does.
func Describe(req messages.ApprovalRequest, screenshot string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Approval needed: %s\n", visible.Text(req.Key))
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "  %-11s%s\n", name, visible.Text(value))
		}
	}
	field("Client", req.Client)
	field("Agent", req.Agent)
	field("Asks to", req.Summary)
	field("After", req.After)
	field("Action", req.Action)
	field("App", req.App)
	field("Site", req.Site)
	field("Window", req.WindowTitle)
	if e := req.Element; e != nil {
		element := e.Role
		if e.Index >= 0 {
			element = fmt.Sprintf("#%d %s", e.Index, e.Role)
		}
		if e.Label != "" {
			element += ` "` + e.Label + `"`
		}
		if !e.Bounds.Empty() {
			element += fmt.Sprintf(" at %d,%d size %dx%d", e.Bounds.X, e.Bounds.Y, e.Bounds.Width, e.Bounds.Height)
		}
		field("Element", element)
		field("Holds", e.Value)
	}
	if p := req.Coordinate; p != nil {
		field("Point", fmt.Sprintf("%d,%d", p.X, p.Y))
	}
	if e := req.ToElement; e != nil {
		field("To", fmt.Sprintf(`#%d %s "%s"`, e.Index, e.Role, e.Label))
	}
	if req.Text != "" {
		field("Text", `"`+req.Text+`"`) // The quotes show spaces at either end.
	}
	if !strings.Contains(req.Summary, req.Detail) {
		field("Detail", req.Detail)
	}
	field("Address", req.Address)
	field("Download", req.Download)
	for _, r := range req.Requests {
		field("Sends", r.Method+" "+r.URL)
		for _, f := range r.Fields {
			field("", strings.TrimPrefix(f.Name+` = "`+f.Value+`"`, " = "))
		}
		field("", r.Omitted)
	}
	field("Screenshot", screenshot)
	field("Session", req.Session)
	field("Request", req.ID+", open until "+req.Expires.Local().Format(time.TimeOnly))
	if req.Foreground {
		field("Warning", "this runs in the foreground: it takes your keyboard focus and pointer")
	}
	return b.String()
}

// DescribeOffers lists what a lasting answer can cover, each after prefix and its scope's name.
func DescribeOffers(req messages.ApprovalRequest, prefix string) string {
	var b strings.Builder
	for _, offer := range req.Offers {
		fmt.Fprintf(&b, "    %s%-18s%s\n", prefix, offer.Scope, visible.Text(offer.Text))
	}
	return b.String()
}

func question(req messages.ApprovalRequest) string {
	var choices string
	if offer := req.Offer(messages.ScopePrepare); offer != nil {
		choices = fmt.Sprintf("  [p]repare: allow this, and let the session %s\n", visible.Text(offer.Text))
	}
	choices += "  [o]nce   [d]eny, or \"d REASON\"\n"
	if req.Unmasked != "" {
		choices += "  [r]eveal shows the masked text\n"
	}
	if len(req.Offers) > 0 {
		choices += "  Or allow this and more, for the [s]ession or [a]lways:\n" + DescribeOffers(req, "s|a ")
	}
	return choices + "Allow? [deny] "
}

func asksToReveal(line string, req messages.ApprovalRequest) bool {
	word := strings.ToLower(strings.TrimSpace(line))
	return req.Unmasked != "" && (word == "r" || word == "reveal")
}

// interpret reads an answer, and says back what it was taken for. All that is
// not plainly a yes is a denial.
func interpret(line string, req messages.ApprovalRequest) (decision messages.Decision, confirmation string) {
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	word, rest = strings.ToLower(strings.TrimRight(word, ",:")), strings.TrimSpace(rest)
	switch word {
	case "o", "once", "y", "yes":
		if rest == "" {
			return messages.Decision{Answer: messages.AnswerOnce}, "Allowed once."
		}
	case "p", "prepare":
		if rest == "" {
			return interpret("session prepare", req)
		}
	case "s", "session":
		if offer := offerNamed(rest, req); offer != nil {
			return messages.Decision{Answer: messages.AnswerSession, Scope: offer.Scope}, "Allowed. This session may " + visible.Text(offer.Text) + "."
		}
	case "a", "always":
		if offer := offerNamed(rest, req); offer != nil {
			return messages.Decision{Answer: messages.AnswerAlways, Scope: offer.Scope},
				"Always allowed to " + visible.Text(offer.Text) + ". To undo: engine approvals revoke " + visible.Text(offer.Key)
		}
	case "", "d", "deny", "n", "no":
		return messages.Decision{Answer: messages.AnswerDeny, Reason: rest}, "Denied."
	}
	// The line is not passed on: it may have been meant for another window.
	return messages.Decision{Answer: messages.AnswerDeny, Reason: "the answer was not understood"}, "Denied: that is not one of the answers."
}

// offerNamed returns the offer that the end of a lasting answer names, or nil.
func offerNamed(name string, req messages.ApprovalRequest) *messages.Offer {
	name = strings.ToLower(name)
	otherNames := map[string]messages.Scope{"": messages.ScopeAnywhere, "app": messages.ScopeHere, "site": messages.ScopeHere}
	return req.Offer(cmp.Or(otherNames[name], messages.Scope(name)))
}
