package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrNotFound means that there is no such session, pending request or grant.
var ErrNotFound = errors.New("not found")

// approve passes one question through the gate. It blocks, so it runs in a
// goroutine and never in an actor. A refusal is a *messages.Error.
//
// describe is called only if no standing rule allows the key. asked reports
// that a request was pending, during which the world may have changed.
func (s *System) approve(ctx context.Context, q question, describe func() messages.ApprovalRequest) (asked bool, err error) {
	v, err := s.checkRules(ctx, q)
	if err == nil && v.ruling == ruleUndecided { // A stored grant may yet allow it, and describing costs a read.
		v, err = s.askSomeone(ctx, q, nil)
	}
	if err != nil || v.ruling == ruleAllow {
		return false, err
	}
	shown := printable(describe())
	shown.Key, shown.Session = visible.Text(q.key), visible.Text(shown.Session)
	if v.ruling == ruleUndecided {
		if v, err = s.askSomeone(ctx, q, &shown); err != nil {
			return false, err
		}
		if v.ruling == ruleAllow && !v.asked {
			return false, nil
		}
	}
	refusal := v.refusal(q.key)
	if err := s.remember(context.WithoutCancel(ctx), q, &shown, v, refusal); err != nil && refusal == nil {
		return v.asked, storeFailure(err)
	}
	switch {
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), errClosed):
		return v.asked, interrupted(ctx)
	case refusal != nil:
		return v.asked, refusal
	}
	return v.asked, nil
}

// foresee returns the refusal that approve is sure to give, without asking anyone.
func (s *System) foresee(ctx context.Context, q question) error {
	q.anyApp = true
	v, err := s.askSomeone(ctx, q, nil)
	if err != nil {
		return err
	}
	if refusal := v.refusal(q.key); refusal != nil && v.ruling != ruleUndecided {
		return refusal
	}
	return nil
}

// forgetScope drops a closed session's grants and denies its waiters.
func (s *System) forgetScope(scope string) { s.send(s.approval, forgetScope{scope}) }

func (s *System) checkRules(ctx context.Context, q question) (verdict, error) {
	msg := &checkRules{newRequest[verdict](), q}
	s.send(s.approval, msg)
	return msg.await(ctx, s.ctx)
}

func (s *System) askSomeone(ctx context.Context, q question, shown *messages.ApprovalRequest) (verdict, error) {
	// Read each time, so that a revocation by another process takes hold at once.
	stored, err := s.store.Grants(ctx)
	if ctx.Err() != nil {
		return verdict{}, interrupted(ctx)
	}
	if err != nil {
		return verdict{}, storeFailure(err)
	}
	msg := &askSomeone{newRequest[verdict](), q, ctx, stored, nil}
	if shown != nil {
		msg.shown = new(*shown)
	}
	s.send(s.approval, msg)
	v, err := msg.await(ctx, s.ctx)
	if err != nil {
		s.send(s.approval, withdraw{msg})
	}
	if errors.Is(err, errClosed.Code) {
		return verdict{ruling: ruleDeny, decision: messages.Decision{Answer: messages.AnswerDeny, Reason: "the session was closed"}, asked: true}, nil
	}
	return v, err
}

// remember journals a verdict, and stores the grant that "always" makes.
func (s *System) remember(ctx context.Context, q question, shown *messages.ApprovalRequest, v verdict, refusal *messages.Error) error {
	entry := messages.JournalEntry{
		Time: time.Now(), Kind: messages.EntryApproval, Session: shown.Session, Action: shown.Action,
		Key: q.key, App: cmp.Or(shown.Agent, q.app), Answer: v.recordedAnswer(), OK: refusal == nil,
	}
	if refusal != nil {
		entry.Code = refusal.Code
	}
	if err := s.store.Record(ctx, entry); err != nil || v.decision.Answer != messages.AnswerAlways {
		return err
	}
	grant := q.grantFor(v.decision)
	grant.Created = entry.Time
	return s.store.Grant(ctx, grant)
}

func (v verdict) refusal(key string) *messages.Error {
	reason := ""
	if v.decision.Reason != "" {
		reason = " (" + v.decision.Reason + ")"
	}
	switch {
	case v.ruling == ruleAllow:
		return nil
	case v.ruling == ruleTimeout:
		return notSent(messages.CodeApprovalTimeout, "BLOCKED: nobody approved %s in time. Do not retry until the user says so.", key)
	case v.ruling == ruleUnavailable:
		return notSent(messages.CodeApprovalUnavailable,
			"BLOCKED: %s needs approval, and there is nobody to ask%s. Do not retry: the user must grant it (--allow %s) or set up an approver.", key, reason, key)
	case !v.asked:
		return notSent(messages.CodeApprovalDenied, "BLOCKED: a deny rule forbids %s. Do not retry it or work around it.", key)
	default:
		return notSent(messages.CodeApprovalDenied, "BLOCKED: %s was denied%s. Do not retry it or work around it.", key, reason)
	}
}

// printable is applied here, where every request passes, so that no approver
// can be made to print an escape sequence.
func printable(r messages.ApprovalRequest) messages.ApprovalRequest {
	fields := []*string{&r.Action, &r.Agent, &r.App, &r.WindowTitle, &r.Text, &r.Detail}
	if r.Element != nil {
		r.Element = new(*r.Element)
		fields = append(fields, &r.Element.Role, &r.Element.Label, &r.Element.Value)
	}
	for _, field := range fields {
		*field = visible.Text(*field)
	}
	return r
}

// Approvals returns the pending requests, oldest first.
func (s *System) Approvals(ctx context.Context) ([]messages.ApprovalRequest, error) {
	msg := listPending{newRequest[[]messages.ApprovalRequest]()}
	s.send(s.approval, msg)
	requests, err := msg.await(ctx, s.ctx)
	slices.SortFunc(requests, func(a, b messages.ApprovalRequest) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return requests, err
}

// Answer settles a pending request. A late or second answer does nothing, and
// gives ErrNotFound.
func (s *System) Answer(ctx context.Context, id string, decision messages.Decision) error {
	msg := decide{newRequest[bool](), id, decision}
	s.send(s.approval, msg)
	open, err := msg.await(ctx, s.ctx)
	if err == nil && !open {
		return fmt.Errorf("approval request %q: %w; it was answered, timed out or lost its caller", id, ErrNotFound)
	}
	return err
}

// Grants returns the stored grants, then those of open sessions.
func (s *System) Grants(ctx context.Context) ([]messages.Grant, error) {
	stored, err := s.store.Grants(ctx)
	if err != nil {
		return nil, err
	}
	msg := listGrants{newRequest[[]messages.Grant]()}
	s.send(s.approval, msg)
	held, err := msg.await(ctx, s.ctx)
	slices.SortStableFunc(held, func(a, b messages.Grant) int { return a.Created.Compare(b.Created) })
	return append(stored, held...), err
}

// Revoke removes the grant with this key, app and session, or gives ErrNotFound.
func (s *System) Revoke(ctx context.Context, grant messages.Grant) error {
	var found bool
	var err error
	if grant.Session == "" {
		found, err = s.store.Revoke(ctx, grant.Key, grant.App)
	} else {
		msg := revokeGrant{newRequest[bool](), grant}
		s.send(s.approval, msg)
		found, err = msg.await(ctx, s.ctx)
	}
	if err == nil && !found {
		return fmt.Errorf("grant of %q: %w", grant.Key, ErrNotFound)
	}
	return err
}
