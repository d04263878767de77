package actors

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// question is what the gate needs in order to rule.
type question struct {
	key string
	app string // the target app, which a narrowed grant must match
	// anyApp is for foresight, when the app is not known yet.
	anyApp bool
	// scope owns the session grants. It is unique to one session or
	// conversation, even if a later one takes the same name.
	scope    string
	bypass   bool
	run      approval.Run
	approver approval.Approver // nil for the engine's
}

// ruling is the gate's word on a question.
type ruling int

const (
	ruleUndecided ruling = iota // no standing rule or grant applies
	ruleAllow
	ruleDeny
	ruleUnavailable
	ruleTimeout
)

// standingRule applies the policy and the grants, in their order of rank.
func standingRule(policy *approval.Policy, q question, grants ...[]messages.Grant) ruling {
	if policy.Denies(q.key) {
		return ruleDeny
	}
	if q.bypass || policy.Allows(q.key) {
		return ruleAllow
	}
	for _, list := range grants {
		if slices.ContainsFunc(list, q.coveredBy) {
			return ruleAllow
		}
	}
	return ruleUndecided
}

// A grant is never a pattern: it covers its one key.
func (q question) coveredBy(g messages.Grant) bool {
	return g.Key == q.key && (g.App == "" || q.anyApp || strings.EqualFold(g.App, q.app))
}

// unattendedRule applies when there is nobody to ask.
func unattendedRule(policy *approval.Policy, run approval.Run) ruling {
	switch {
	case slices.Contains(policy.Unattended, run):
		return ruleAllow
	case policy.Queue:
		return ruleUndecided
	default:
		return ruleUnavailable
	}
}

// understood turns any decision into one of the five answers, failing closed.
func understood(d messages.Decision, app string) messages.Decision {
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

func rulingOf(answer messages.Answer) ruling {
	switch answer {
	case messages.AnswerOnce, messages.AnswerSession, messages.AnswerAlways:
		return ruleAllow
	case messages.AnswerTimeout:
		return ruleTimeout
	default:
		return ruleDeny
	}
}

// grantFor is the grant that a lasting decision makes.
func (q question) grantFor(d messages.Decision) messages.Grant {
	grant := messages.Grant{Key: q.key}
	if d.OnlyApp {
		grant.App = q.app
	}
	return grant
}
