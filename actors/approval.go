package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

const maxPendingApprovals = 4096

// verdict answers a checkRules or an askSomeone.
type verdict struct {
	ruling   ruling
	decision messages.Decision
	asked    bool // a request was pending, so time has passed
}

type (
	// checkRules is the whole exchange for a call that is already granted.
	checkRules struct {
		request[verdict]
		question
	}
	askSomeone struct {
		request[verdict]
		question
		ctx    context.Context
		stored []messages.Grant
		// shown is nil to learn whether anyone could be asked, without asking.
		shown *messages.ApprovalRequest
	}
	withdraw struct{ ask *askSomeone }
	decide   struct {
		request[bool]
		id       string
		decision messages.Decision
	}
	nobodyToAsk struct{ id, remedy string }
	forgetScope struct{ scope string }
	listPending struct {
		request[[]messages.ApprovalRequest]
	}
	listGrants  struct{ request[[]messages.Grant] }
	revokeGrant struct {
		request[bool]
		grant messages.Grant
	}
)

// gatekeeper is the Approval actor. It alone rules, holds the session grants
// and knows what is pending.
type gatekeeper struct {
	sys     *System
	policy  *approval.Policy
	grants  map[string][]messages.Grant // by scope
	pending map[string]*pendingAsk      // by request id
}

type pendingAsk struct {
	*askSomeone
	expiry       *time.Timer
	stopApprover context.CancelFunc
}

func newGatekeeper(sys *System) *gatekeeper {
	return &gatekeeper{sys: sys, policy: &sys.opts.Policy, grants: map[string][]messages.Grant{}, pending: map[string]*pendingAsk{}}
}

func (g *gatekeeper) receive(ctx actor.Context, msg any) {
	switch msg := msg.(type) {
	case *checkRules:
		msg.answer(verdict{ruling: standingRule(g.policy, msg.question, g.grants[msg.scope])})
	case *askSomeone:
		g.ask(ctx.Self(), msg)
	case decide:
		msg.answer(g.decide(msg.id, msg.decision))
	case nobodyToAsk:
		if p := g.pending[msg.id]; p != nil {
			if ruling := unattendedRule(g.policy, p.run); ruling != ruleUndecided {
				g.settle(p, verdict{ruling: ruling, decision: messages.Decision{Reason: msg.remedy}})
			}
		}
	case withdraw:
		g.denyAll(func(p *pendingAsk) bool { return p.askSomeone == msg.ask }, "the caller has gone")
	case forgetScope:
		delete(g.grants, msg.scope)
		g.denyAll(func(p *pendingAsk) bool { return p.scope == msg.scope }, "the session was closed")
	case *actor.Stopping:
		g.denyAll(func(*pendingAsk) bool { return true }, "the engine was closed")
	case listPending:
		requests := make([]messages.ApprovalRequest, 0, len(g.pending))
		for _, p := range g.pending {
			requests = append(requests, *p.shown)
		}
		msg.answer(requests)
	case listGrants:
		var all []messages.Grant
		for _, grants := range g.grants {
			all = append(all, grants...)
		}
		msg.answer(all)
	case revokeGrant:
		msg.answer(g.revoke(msg.grant))
	}
}

func (g *gatekeeper) ask(self *actor.PID, msg *askSomeone) {
	approver := msg.approver
	if approver == nil {
		approver = g.sys.opts.Approver
	}
	ruling := standingRule(g.policy, msg.question, g.grants[msg.scope], msg.stored)
	if ruling == ruleUndecided && approver == nil {
		ruling = unattendedRule(g.policy, msg.run)
	}
	switch {
	case ruling != ruleUndecided || msg.shown == nil:
		msg.answer(verdict{ruling: ruling})
		return
	case msg.ctx.Err() != nil:
		msg.fail(interrupted(msg.ctx))
		return
	case len(g.pending) >= maxPendingApprovals:
		msg.fail(notSent(messages.CodeOverloaded, "%d approvals are pending; answer some first", maxPendingApprovals))
		return
	}

	shown := msg.shown
	shown.ID, shown.Created = strings.ToLower(rand.Text()[:12]), time.Now()
	shown.Expires = shown.Created.Add(g.policy.Timeout)
	if gone, ok := msg.ctx.Deadline(); ok && gone.Before(shown.Expires) {
		shown.Expires = gone
	}
	ctx, stop := context.WithCancel(msg.ctx)
	g.pending[shown.ID] = &pendingAsk{
		askSomeone:   msg,
		stopApprover: stop,
		expiry:       g.sys.after(g.policy.Timeout, self, decide{id: shown.ID, decision: messages.Decision{Answer: messages.AnswerTimeout}}),
	}
	g.announce(shown, "")
	if approver != nil {
		// Not a counted task: Close must not wait on an approver that is stuck reading a terminal.
		go g.consult(ctx, self, approver, *shown)
	}
}

func (g *gatekeeper) consult(ctx context.Context, self *actor.PID, approver approval.Approver, shown messages.ApprovalRequest) {
	var report any = decide{id: shown.ID, decision: messages.Decision{Answer: messages.AnswerDeny, Reason: "the approver failed"}}
	defer func() {
		if reason := recover(); reason != nil {
			g.sys.logPanic("the approver", reason)
		}
		g.sys.send(self, report)
	}()
	switch decision, err := approver.Approve(ctx, shown); {
	case err == nil:
		report = decide{id: shown.ID, decision: decision}
	case errors.Is(err, approval.ErrUnavailable):
		report = nobodyToAsk{shown.ID, err.Error()}
	}
}

// decide reports whether the request was still open to an answer.
func (g *gatekeeper) decide(id string, decision messages.Decision) bool {
	p := g.pending[id]
	if p == nil {
		return false
	}
	if p.ctx.Err() != nil {
		g.deny(p, "the caller has gone")
		return false
	}
	decision = understood(decision, p.app)
	if decision.Answer == messages.AnswerSession && !slices.ContainsFunc(g.grants[p.scope], p.coveredBy) {
		grant := p.grantFor(decision)
		grant.Session, grant.Created = p.shown.Session, time.Now()
		g.grants[p.scope] = append(g.grants[p.scope], grant)
	}
	g.settle(p, verdict{ruling: rulingOf(decision.Answer), decision: decision})
	return true
}

func (g *gatekeeper) denyAll(chosen func(*pendingAsk) bool, reason string) {
	for _, p := range g.pending {
		if chosen(p) {
			g.deny(p, reason)
		}
	}
}

func (g *gatekeeper) deny(p *pendingAsk, reason string) {
	g.settle(p, verdict{ruling: ruleDeny, decision: messages.Decision{Answer: messages.AnswerDeny, Reason: reason}})
}

func (g *gatekeeper) settle(p *pendingAsk, v verdict) {
	delete(g.pending, p.shown.ID)
	p.expiry.Stop()
	p.stopApprover()
	v.asked = true
	g.announce(p.shown, v.recordedAnswer())
	p.answer(v)
}

func (g *gatekeeper) announce(shown *messages.ApprovalRequest, answer messages.Answer) {
	g.sys.events.Publish(messages.Event{
		Kind: messages.EventApproval, Session: shown.Session, Agent: shown.Agent,
		ApprovalID: shown.ID, Key: shown.Key, Action: shown.Action, Answer: answer,
	})
}

func (g *gatekeeper) revoke(target messages.Grant) (found bool) {
	for scope, grants := range g.grants {
		g.grants[scope] = slices.DeleteFunc(grants, func(held messages.Grant) bool {
			same := held.Session == target.Session && held.Key == target.Key && held.App == target.App
			found = found || same
			return same
		})
	}
	return found
}

// recordedAnswer names even a ruling that nobody answered.
func (v verdict) recordedAnswer() messages.Answer {
	switch {
	case v.decision.Answer != "":
		return v.decision.Answer
	case v.ruling == ruleAllow:
		return messages.AnswerOnce
	default:
		return messages.AnswerDeny
	}
}
