package gate

import (
	"context"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// Asker is a Gate or a Remote.
type Asker interface {
	Approve(ctx context.Context, q Question, describe func() messages.ApprovalRequest) (asked bool, err error)
	Precheck(ctx context.Context, q Question) error
	Allows(ctx context.Context, q Question) bool
}

// Remote is the Gate of another engine, which answers with Rule. Only what that
// engine's policy allows outright is decided here, since all else can change.
type Remote struct {
	port.Gate
	// Own is this engine's gate, whose deny rules hold as well.
	Own *Gate
}

// Approve is Gate.Approve.
func (r Remote) Approve(ctx context.Context, q Question, describe func() messages.ApprovalRequest) (bool, error) {
	if r.Own.Policy.DeniesAt(q.Key, q.Place) {
		return r.Own.Approve(ctx, q, describe)
	}
	if r.Allows(ctx, q) {
		return false, nil
	}
	plain := q.plain()
	plain.Request = new(describe())
	ruling, err := r.Rule(ctx, plain)
	return ruling.Asked, err
}

// Precheck is Gate.Precheck.
func (r Remote) Precheck(ctx context.Context, q Question) error {
	if r.Own.Policy.DeniesAt(q.Key, q.Place) {
		return r.Own.Precheck(ctx, q)
	}
	if StandingRule(r.Policy(), q) == Allow {
		return nil
	}
	plain := q.plain()
	plain.Precheck = true
	_, err := r.Rule(ctx, plain)
	return err
}

// Allows is Gate.Allows.
func (r Remote) Allows(ctx context.Context, q Question) bool {
	if r.Own.Policy.DeniesAt(q.Key, q.Place) {
		return false
	}
	if ruling := StandingRule(r.Policy(), q); ruling != Undecided {
		return ruling == Allow
	}
	ruling, err := r.Rule(ctx, q.plain())
	return err == nil && ruling.Allowed
}

func (q Question) plain() port.Question {
	return port.Question{CallID: q.CallID, Key: q.Key, App: q.App, Site: q.Site, Commits: q.Commits, Owner: q.Owner, Bypass: q.Bypass, Run: q.Run}
}

// Rule answers a Remote.
func (g *Gate) Rule(ctx context.Context, scope string, approver approval.Approver, plain port.Question) (port.Ruling, error) {
	q := Question{
		CallID: plain.CallID, Key: plain.Key, Place: approval.Place{App: plain.App, Site: plain.Site, Commits: plain.Commits}, Owner: plain.Owner,
		Scope: scope, Bypass: plain.Bypass, Run: plain.Run, Approver: approver,
	}
	switch {
	case plain.Precheck:
		return port.Ruling{}, g.Precheck(ctx, q)
	case plain.Request == nil:
		return port.Ruling{Allowed: g.Allows(ctx, q)}, nil
	}
	asked, err := g.Approve(ctx, q, func() messages.ApprovalRequest { return *plain.Request })
	return port.Ruling{Allowed: err == nil, Asked: asked}, err
}
