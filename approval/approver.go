// Package approval says what may be done without asking (Policy), and whom to
// ask about the rest (Approver).
//
// Every change has a key:
//
//	cua:<action>:<background|foreground>   a desktop action
//	cua:prepare, cua:commit                the same, by its effect
//	cua:commit:<control or request>        in a grant: one commit, and no other
//	cua:tool:<name>                        a raw driver tool that no action matches
//	acp:<agent>:<tool kind>                an agent's permission request
package approval

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/messages"
)

// Approver asks someone about a request. It may be called concurrently, and
// must return when ctx ends, which it does once the request is answered some
// other way, times out or loses its caller. ctx carries the values of the
// caller's context.
//
// It must not act on the session that is asking, whose next call waits for this
// one. An error, a panic or an unknown answer is a denial.
type Approver interface {
	Approve(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error)
}

// Func adapts a function to Approver.
type Func func(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error)

// Approve calls f.
func (f Func) Approve(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
	return f(ctx, req)
}

// ErrUnavailable is what an Approver returns, perhaps wrapped with a remedy,
// when it has nobody to ask. The request then goes on as if there were no
// Approver.
var ErrUnavailable = errors.New("nobody can be asked")
