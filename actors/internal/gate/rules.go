package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// Question is what the gate needs in order to rule.
type Question struct {
	CallID string
	Key    string
	App    string // the target app, which a narrowed rule or grant must match
	Site   string // as approval.Place has it; they may match this instead
	Owner  string // whose grants count
	// Scope owns the session grants. It is unique to one session or
	// conversation, even if a later one takes the same name.
	Scope    string
	Bypass   bool
	Run      approval.Run
	Approver approval.Approver // nil for the engine's

	anyApp bool // for a precheck, when the app is not known yet
}

// NeedsPerson reports whether only an answer to this very question can allow it.
func (q Question) NeedsPerson() bool { return q.Key == approval.ConfirmKey }

func (q Question) place() approval.Place { return approval.Place{App: q.App, Site: q.Site} }

// grantSite is the site to which a grant can be narrowed, or "". That of a launch goes by its program.
func (q Question) grantSite() string {
	if q.Site == approval.UnknownSite || q.Key == approval.DesktopKey(messages.LaunchApp, "") {
		return ""
	}
	return q.Site
}

// Here is what "only here" narrows a grant to: the site, or else the app.
func (q Question) Here() string { return cmp.Or(q.grantSite(), q.App) }

// Ruling is the gate's word on a question.
type Ruling int

// The rulings.
const (
	Undecided Ruling = iota // no standing rule or grant applies
	Allow
	Deny
	Unavailable
	Timeout
)

// StandingRule applies the policy and the grants, in their order of rank.
func StandingRule(policy *approval.Policy, q Question, grants ...[]messages.Grant) Ruling {
	if policy.DeniesAt(q.Key, q.place()) {
		return Deny
	}
	if q.NeedsPerson() {
		return Undecided
	}
	if q.Bypass || policy.AllowsAt(q.Key, q.place()) || q.anyApp && policy.AllowsSomewhere(q.Key) {
		return Allow
	}
	for _, list := range grants {
		if slices.ContainsFunc(list, q.CoveredBy) {
			return Allow
		}
	}
	return Undecided
}

// CoveredBy reports whether g allows q. A grant is never a pattern: it covers its one key.
func (q Question) CoveredBy(g messages.Grant) bool {
	here := q.App
	if strings.Contains(g.App, "://") { // An app can give itself any name.
		here = q.Site
	}
	return g.Owner == q.Owner && g.Key == q.Key && (g.App == "" || q.anyApp || strings.EqualFold(g.App, here))
}

// UnattendedRule applies when there is nobody to ask.
func UnattendedRule(policy *approval.Policy, run approval.Run) Ruling {
	switch {
	case slices.Contains(policy.Unattended, run):
		return Allow
	case policy.Queue:
		return Undecided
	default:
		return Unavailable
	}
}

// Unattended is UnattendedRule for q.
func (q Question) Unattended(policy *approval.Policy) Ruling {
	if q.NeedsPerson() {
		policy = &approval.Policy{Queue: policy.Queue}
	}
	return UnattendedRule(policy, q.Run)
}

// Understood turns any decision into one of the five answers, failing closed.
func Understood(d messages.Decision, app string) messages.Decision {
	switch d.Answer {
	case messages.AnswerSession, messages.AnswerAlways:
		if d.OnlyApp && app == "" { // Granting every app would be more than was meant.
			return messages.Decision{Answer: messages.AnswerOnce}
		}
		return d
	case messages.AnswerOnce, messages.AnswerDeny, messages.AnswerTimeout:
		return d
	default:
		return messages.Decision{Answer: messages.AnswerDeny, Reason: "the approver's answer was not understood"}
	}
}

// RulingOf is the ruling that an answer amounts to.
func RulingOf(answer messages.Answer) Ruling {
	switch answer {
	case messages.AnswerOnce, messages.AnswerSession, messages.AnswerAlways:
		return Allow
	case messages.AnswerTimeout:
		return Timeout
	default:
		return Deny
	}
}

// GrantFor is the grant that a lasting decision makes.
func (q Question) GrantFor(d messages.Decision) messages.Grant {
	grant := messages.Grant{Key: q.Key, Owner: q.Owner}
	if d.OnlyApp {
		grant.App = q.Here()
	}
	return grant
}
