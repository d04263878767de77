package actors

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/gate"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxPendingApprovals = 4096
	// maxEndings is how many ended requests can tell a late answer what became of them.
	maxEndings = 256
)

// Package gate has the messages that come from workers.
type (
	decide struct {
		tree.Request[struct{}]
		id       string
		decision messages.Decision
	}
	nobodyToAsk struct{ id, remedy string }
	listPending struct {
		tree.Request[[]messages.ApprovalRequest]
	}
	listGrants struct {
		tree.Request[[]messages.Grant]
	}
	listScopeGrants struct {
		tree.Request[[]messages.Grant]
		scope string
	}
	restoreGrants struct {
		scope  string
		grants []messages.Grant
	}
	revokeGrant struct {
		tree.Request[bool]
		grant messages.Grant
	}
)

func newDecide(id string, decision messages.Decision) decide {
	return decide{tree.NewRequest[struct{}](), id, decision}
}

// approvalActor is the Approval actor. It holds the session grants and knows
// what is pending. A restart forgets both, which can only lead to more asking.
type approvalActor struct {
	policy   *approval.Policy
	approver approval.Approver
	events   *eventbus.Bus
	log      *slog.Logger

	grants  map[string][]messages.Grant // by scope
	pending map[string]*pendingAsk      // by request id
	endings []ending                    // oldest first
}

type ending struct {
	id     string
	answer messages.Answer
}

type pendingAsk struct {
	gate.Ask
	shown        messages.ApprovalRequest
	expiry       tree.Timer
	stopApprover context.CancelFunc
}

func newApprovalActor(policy *approval.Policy, approver approval.Approver, events *eventbus.Bus, log *slog.Logger) *approvalActor {
	return &approvalActor{
		policy: policy, approver: approver, events: events, log: log,
		grants: map[string][]messages.Grant{}, pending: map[string]*pendingAsk{},
	}
}

func (a *approvalActor) Receive(ctx tree.Context, msg any) {
	switch msg := msg.(type) {
	case gate.Check:
		msg.Answer(gate.Resolution{Ruling: gate.StandingRule(a.policy, msg.Question, a.grants[msg.Scope])})
	case gate.Ask:
		a.ask(ctx, msg)
	case decide:
		if err := a.decide(msg.id, msg.decision); err != nil {
			msg.Fail(err)
		} else {
			msg.Answer(struct{}{})
		}
	case nobodyToAsk:
		if p := a.pending[msg.id]; p != nil {
			if ruling := p.Unattended(a.policy); ruling != gate.Undecided {
				a.resolve(p, gate.Resolution{Ruling: ruling, Decision: messages.Decision{Reason: msg.remedy}})
			}
		}
	case gate.Withdraw:
		if p := a.pending[msg.ID]; p != nil {
			a.resolve(p, gate.Withdrawal("the caller has gone"))
		}
	case gate.ForgetScope:
		a.forget(msg.Scope)
	case listPending:
		requests := make([]messages.ApprovalRequest, 0, len(a.pending))
		for _, p := range a.pending {
			requests = append(requests, p.shown)
		}
		msg.Answer(requests)
	case listGrants:
		var all []messages.Grant
		for _, grants := range a.grants {
			all = append(all, grants...)
		}
		msg.Answer(all)
	case listScopeGrants:
		msg.Answer(slices.Clone(a.grants[msg.scope]))
	case restoreGrants:
		a.grants[msg.scope] = msg.grants
	case revokeGrant:
		msg.Answer(a.revoke(msg.grant))
	case *actor.Stopping:
		for _, p := range a.pending {
			p.Drop() // Nobody denied it, and its caller is told so.
			a.resolve(p, gate.Withdrawal(""))
		}
	}
}

func (a *approvalActor) ask(ctx tree.Context, msg gate.Ask) {
	approver := msg.Approver
	if approver == nil {
		approver = a.approver
	}
	ruling := gate.StandingRule(a.policy, msg.Question, a.grants[msg.Scope], msg.Stored)
	if ruling == gate.Undecided && approver == nil {
		ruling = msg.Unattended(a.policy)
	}
	switch {
	case ruling != gate.Undecided || msg.Shown == nil:
		msg.Answer(gate.Resolution{Ruling: ruling})
		return
	case msg.Ctx.Err() != nil:
		msg.Fail(callerr.Ended(msg.Ctx))
		return
	case len(a.pending) >= maxPendingApprovals:
		msg.Fail(callerr.NotSent(messages.CodeOverloaded, "%d approvals are pending; answer some first", maxPendingApprovals))
		return
	}

	shown := *msg.Shown
	shown.Created = time.Now()
	shown.Expires = shown.Created.Add(a.policy.Timeout)
	if gone, ok := msg.Ctx.Deadline(); ok && gone.Before(shown.Expires) {
		shown.Expires = gone
	}
	asking, stop := context.WithCancel(msg.Ctx)
	p := &pendingAsk{Ask: msg, shown: shown, stopApprover: stop}
	p.expiry.Set(ctx, a.policy.Timeout, newDecide(shown.ID, messages.Decision{Answer: messages.AnswerTimeout}))
	a.pending[shown.ID] = p
	a.announce(&shown, "")
	if approver != nil {
		t, self := ctx.Tree(), ctx.Self()
		// It is not a counted task: Close must not wait on an approver that is stuck reading a terminal.
		go func() { t.Send(self, consult(asking, a.log, approver, shown)) }()
	}
}

// consult asks an approver, and returns the message that tells the actor its word.
func consult(ctx context.Context, log *slog.Logger, approver approval.Approver, shown messages.ApprovalRequest) (report any) {
	report = newDecide(shown.ID, messages.Decision{Answer: messages.AnswerDeny, Reason: "the approver failed"})
	task.Try(log, "the approver", func() {
		switch decision, err := approver.Approve(ctx, shown); {
		case err == nil:
			if err := checkScope(&shown, decision); err != nil {
				decision = messages.Decision{Answer: messages.AnswerDeny, Reason: err.Error()}
			}
			report = newDecide(shown.ID, decision)
		case errors.Is(err, approval.ErrUnavailable):
			report = nobodyToAsk{shown.ID, err.Error()}
		}
	})
	return report
}

// decide fails, and changes nothing, if the request is not open to this answer.
func (a *approvalActor) decide(id string, decision messages.Decision) error {
	p := a.pending[id]
	if p != nil && p.Ctx.Err() != nil {
		a.resolve(p, gate.Withdrawal("the caller has gone"))
		p = nil
	}
	if p == nil {
		return a.tooLate(id)
	}
	if err := checkScope(&p.shown, decision); err != nil {
		return err
	}
	if decision = p.Understood(decision); decision.Answer == messages.AnswerSession {
		for _, grant := range p.GrantsFor(decision.Scope) {
			grant.Session, grant.Created = p.shown.Session, time.Now()
			if !slices.ContainsFunc(a.grants[p.Scope], func(held messages.Grant) bool { return isSameGrant(held, grant) }) {
				a.grants[p.Scope] = append(a.grants[p.Scope], grant)
			}
		}
	}
	a.resolve(p, gate.Resolution{Ruling: gate.RulingOf(decision.Answer), Decision: decision})
	a.settleCovered(p, decision)
	return nil
}

// checkScope refuses a lasting answer whose scope was not offered, since it may have been meant for another kind of request.
func checkScope(shown *messages.ApprovalRequest, d messages.Decision) error {
	if d.Scope == "" || d.Answer != messages.AnswerSession && d.Answer != messages.AnswerAlways || shown.Offer(d.Scope) != nil {
		return nil
	}
	var offered []messages.Scope
	for _, offer := range shown.Offers {
		offered = append(offered, offer.Scope)
	}
	return callerr.NotSent(messages.CodeInvalidAction, "the request does not offer the scope %.40q; it offers %q", d.Scope, offered)
}

// tooLate says what became of a request, since one who denies it must learn that it was allowed.
func (a *approvalActor) tooLate(id string) error {
	what := "it was answered, timed out or lost its caller"
	if i := slices.IndexFunc(a.endings, func(e ending) bool { return e.id == id }); i >= 0 {
		switch a.endings[i].answer {
		case messages.AnswerOnce, messages.AnswerSession, messages.AnswerAlways, messages.AnswerCovered:
			what = "it had already been allowed, so the action may have been carried out"
		case messages.AnswerDeny:
			what = "it had already been denied"
		case messages.AnswerTimeout:
			what = "it had timed out, so nothing was sent"
		case messages.AnswerWithdrawn:
			what = "it had been withdrawn, so nothing was sent"
		}
	}
	return fmt.Errorf("approval request %q: %w; %s", id, ErrNotFound, what)
}

// settleCovered allows the requests that would not have been made, had this answer come before them.
func (a *approvalActor) settleCovered(answered *pendingAsk, decision messages.Decision) {
	grants := answered.GrantsFor(decision.Scope)
	for _, p := range a.pending {
		serves := decision.Answer == messages.AnswerAlways || decision.Answer == messages.AnswerSession && p.Scope == answered.Scope
		if serves && p.Ctx.Err() == nil && gate.StandingRule(a.policy, p.Question, grants) == gate.Allow {
			a.resolve(p, gate.Resolution{Ruling: gate.Allow, Decision: messages.Decision{Answer: messages.AnswerCovered}})
		}
	}
}

func (a *approvalActor) forget(scope string) {
	delete(a.grants, scope)
	for _, p := range a.pending {
		if p.Scope == scope {
			a.resolve(p, gate.Withdrawal("the session was closed"))
		}
	}
}

func (a *approvalActor) resolve(p *pendingAsk, r gate.Resolution) {
	delete(a.pending, p.shown.ID)
	p.expiry.Stop()
	p.stopApprover()
	r.Asked = true
	a.endings = append(a.endings[max(0, len(a.endings)+1-maxEndings):], ending{p.shown.ID, r.Answer()})
	a.announce(&p.shown, r.Answer())
	p.Answer(r)
}

func (a *approvalActor) announce(shown *messages.ApprovalRequest, answer messages.Answer) {
	a.events.Publish(messages.Event{
		Kind: messages.EventApproval, Session: shown.Session, CallID: shown.CallID, Agent: shown.Agent,
		ApprovalID: shown.ID, Key: shown.Key, Action: shown.Action, Answer: answer,
	})
}

func (a *approvalActor) revoke(target messages.Grant) (found bool) {
	for scope, grants := range a.grants {
		a.grants[scope] = slices.DeleteFunc(grants, func(held messages.Grant) bool {
			same := isSameGrant(held, target)
			found = found || same
			return same
		})
	}
	return found
}

func isSameGrant(a, b messages.Grant) bool {
	return a.Owner == b.Owner && a.Session == b.Session && a.Key == b.Key && a.App == b.App
}
