package gate

import (
	"slices"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// Question is what the gate needs in order to rule.
type Question struct {
	CallID string
	Key    string
	// Place is what a narrowed rule or grant must match.
	approval.Place
	Owner string // whose grants count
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
	if policy.DeniesAt(q.Key, q.Place) {
		return Deny
	}
	if q.NeedsPerson() {
		return Undecided
	}
	if q.Bypass || policy.AllowsAt(q.Key, q.Place) || q.anyApp && policy.AllowsSomewhere(q.Key) {
		return Allow
	}
	if q.coveredBy(slices.Concat(grants...)) {
		return Allow
	}
	return Undecided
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
