package gate

import (
	"context"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/messages"
)

// The messages that a Gate sends to the Approval actor.
type (
	// Check asks whether a session grant covers a question.
	Check struct {
		tree.Request[Resolution]
		Question
	}
	// Ask puts a question to an approver, unless a rule or a grant answers it.
	Ask struct {
		tree.Request[Resolution]
		Question
		Ctx    context.Context
		Stored []messages.Grant
		// Shown is nil to learn whether anyone could be asked, without asking.
		Shown *messages.ApprovalRequest
	}
	// Withdraw says that nobody waits for a request any more.
	Withdraw struct{ ID string }
	// ForgetScope drops the grants of a closed session or conversation, and withdraws its requests.
	ForgetScope struct{ Scope string }
)

// Resolution answers a Check or an Ask.
type Resolution struct {
	Ruling   Ruling
	Decision messages.Decision
	Asked    bool // a request was pending, so time has passed
}

// Withdrawal resolves a pending request that nobody answered, and nobody waits for.
func Withdrawal(reason string) Resolution {
	return Resolution{Ruling: Deny, Decision: messages.Decision{Answer: messages.AnswerWithdrawn, Reason: reason}, Asked: true}
}

// Answer names even a ruling that nobody answered, for events and the journal.
func (r Resolution) Answer() messages.Answer {
	switch {
	case r.Decision.Answer != "":
		return r.Decision.Answer
	case r.Ruling == Allow:
		return messages.AnswerOnce
	default:
		return messages.AnswerDeny
	}
}

func (r Resolution) refusal(key string) *messages.Error {
	reason := ""
	if r.Decision.Reason != "" {
		reason = " (" + r.Decision.Reason + ")"
	}
	switch {
	case r.Ruling == Allow:
		return nil
	case r.Ruling == Timeout:
		return callerr.NotSent(messages.CodeApprovalTimeout, "BLOCKED: nobody approved %s in time. Do not retry until the user says so.", key)
	case r.Ruling == Unavailable:
		return callerr.NotSent(messages.CodeApprovalUnavailable,
			"BLOCKED: %s needs approval, and there is nobody to ask%s. Do not retry: the user must grant it (--allow %s) or set up an approver.", key, reason, key)
	case r.Decision.Answer == messages.AnswerWithdrawn:
		return callerr.NotSent(messages.CodeApprovalDenied, "BLOCKED: the request for %s was withdrawn%s.", key, reason)
	case !r.Asked:
		return callerr.NotSent(messages.CodeApprovalDenied, "BLOCKED: a deny rule forbids %s. Do not retry it or work around it.", key)
	default:
		denial := callerr.NotSent(messages.CodeApprovalDenied, "BLOCKED: %s was denied%s. Do not retry it or work around it.", key, reason)
		if reason != "" {
			denial.Cause = reasonError(r.Decision.Reason)
		}
		return denial
	}
}

// reasonError carries an approver's own words, for an agent to be told.
type reasonError string

func (e reasonError) Error() string  { return string(e) }
func (e reasonError) Reason() string { return string(e) }
