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
	field("Action", req.Action)
	field("App", req.App)
	field("Site", req.Site)
	field("Window", req.WindowTitle)
	if e := req.Element; e != nil {
		element := fmt.Sprintf("#%d %s", e.Index, e.Role)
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
	field("Detail", req.Detail)
	field("Screenshot", screenshot)
	field("Session", req.Session)
	field("Request", req.ID+", open until "+req.Expires.Local().Format(time.TimeOnly))
	if req.Foreground {
		field("Warning", "this runs in the foreground: it takes your keyboard focus and pointer")
	}
	return b.String()
}

func question(req messages.ApprovalRequest) string {
	choices := "  [o]nce   [s]ession   [a]lways   [d]eny, or \"d REASON\"\n"
	if here := cmp.Or(req.Site, req.App); here != "" {
		choices += fmt.Sprintf("  \"s app\" and \"a app\" grant it for %s only\n", visible.Text(here))
	}
	if req.Unmasked != "" {
		choices += "  [r]eveal shows the masked text\n"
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
	here := cmp.Or(req.Site, req.App)
	onlyApp := strings.EqualFold(rest, "app") && here != ""
	scope := ""
	if onlyApp {
		scope = ", in " + visible.Text(here) + " only"
	}

	switch word {
	case "o", "once", "y", "yes":
		if rest == "" {
			return messages.Decision{Answer: messages.AnswerOnce}, "Allowed once."
		}
	case "s", "session":
		if rest == "" || onlyApp {
			return messages.Decision{Answer: messages.AnswerSession, OnlyApp: onlyApp}, "Allowed for this session" + scope + "."
		}
	case "a", "always":
		if rest == "" || onlyApp {
			return messages.Decision{Answer: messages.AnswerAlways, OnlyApp: onlyApp},
				"Always allowed" + scope + ". To undo: engine approvals revoke " + visible.Text(req.Key)
		}
	case "", "d", "deny", "n", "no":
		return messages.Decision{Answer: messages.AnswerDeny, Reason: rest}, "Denied."
	}
	// The line is not passed on: it may have been meant for another window.
	return messages.Decision{Answer: messages.AnswerDeny, Reason: "the answer was not understood"}, "Denied: that is not one of the answers."
}
