package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// This file says what a lasting answer can cover, and which grants it makes.

// scopes are in the order in which an approver is offered them.
var scopes = []messages.Scope{
	messages.ScopePrepare, messages.ScopePrepareAnywhere, messages.ScopeThis, messages.ScopeHere, messages.ScopeAnywhere,
}

// site is the one to which a grant can be narrowed, or "".
func (q Question) site() string {
	if q.Site == approval.UnknownSite {
		return ""
	}
	return q.Site
}

// here is what a grant of key is narrowed to: the site, or else the app. That of a launch goes by its program.
func (q Question) here(key string) string {
	if key == approval.DesktopKey(messages.LaunchApp, "") {
		return q.App
	}
	return cmp.Or(q.site(), q.App)
}

// GrantsFor returns the grants that a lasting answer makes. There are none for a scope that does not apply.
func (q Question) GrantsFor(scope messages.Scope) (grants []messages.Grant) {
	anywhere := func(key string) { grants = append(grants, messages.Grant{Key: key, Owner: q.Owner}) }
	onlyHere := func(key string) {
		if here := q.here(key); here != "" { // An empty one would mean every app.
			grants = append(grants, messages.Grant{Key: key, Owner: q.Owner, App: here})
		}
	}
	switch {
	case q.NeedsPerson():
	case scope == messages.ScopePrepare && approval.IsInputKey(q.Key):
		onlyHere(approval.PrepareKey)
	case scope == messages.ScopePrepareAnywhere && approval.IsInputKey(q.Key):
		anywhere(approval.PrepareKey)
	case scope == messages.ScopeThis:
		for _, commit := range q.Commits {
			onlyHere(approval.OneCommitKey(commit))
		}
	case scope == messages.ScopeHere:
		onlyHere(q.Key)
	case scope == messages.ScopeAnywhere:
		anywhere(q.Key)
	}
	return grants
}

// offers leaves out what a deny rule would make void.
func (q Question) offers(policy *approval.Policy) (offers []messages.Offer) {
	for _, scope := range scopes {
		grants := q.GrantsFor(scope)
		if len(grants) == 0 || policy.DeniesAt(grants[0].Key, q.Place) {
			continue
		}
		summed := grants[0]
		key := summed.Key
		if scope == messages.ScopeThis {
			key, summed.Key = approval.CommitKey, approval.OneCommitKey(strings.Join(q.Commits, " and "))
		}
		offers = append(offers, messages.Offer{Scope: scope, Key: visible.Text(key), Text: visible.Text(approval.Describe(summed))})
	}
	return offers
}

// Understood turns any decision into one of the five answers, failing closed. A lasting one has a Scope.
func (q Question) Understood(d messages.Decision) messages.Decision {
	switch d.Answer {
	case messages.AnswerSession, messages.AnswerAlways:
		if d.OnlyApp {
			d.Scope = cmp.Or(d.Scope, messages.ScopeHere)
		}
		if d.Scope = cmp.Or(d.Scope, messages.ScopeAnywhere); len(q.GrantsFor(d.Scope)) == 0 {
			return messages.Decision{Answer: messages.AnswerOnce}
		}
		return d
	case messages.AnswerOnce, messages.AnswerDeny, messages.AnswerTimeout:
		return d
	default:
		return messages.Decision{Answer: messages.AnswerDeny, Reason: "the approver's answer was not understood"}
	}
}

// coveredBy reports whether grants allow q: one of its key, or one for each of its commits.
func (q Question) coveredBy(grants []messages.Grant) bool {
	lacks := func(key string) bool {
		return !slices.ContainsFunc(grants, func(g messages.Grant) bool { return g.Key == key && q.isServedBy(g) })
	}
	switch {
	case !lacks(q.Key):
		return true
	case q.Key != approval.CommitKey:
		return false
	case q.anyApp:
		return slices.ContainsFunc(grants, func(g messages.Grant) bool { return approval.IsOneCommitKey(g.Key) && q.isServedBy(g) })
	}
	return len(q.Commits) > 0 && !slices.ContainsFunc(q.Commits, func(commit string) bool { return lacks(approval.OneCommitKey(commit)) })
}

// isServedBy reports whether g is for q's owner and place.
func (q Question) isServedBy(g messages.Grant) bool {
	here := q.App
	if strings.Contains(g.App, "://") { // An app can give itself any name.
		here = q.Site
	}
	return g.Owner == q.Owner && (g.App == "" || q.anyApp || strings.EqualFold(g.App, here))
}
