package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// approve is the engine's approver. It writes a yes down before it gives it.
func approve(ctx context.Context, req m.ApprovalRequest) (m.Decision, error) {
	origin := originOf(ctx)
	if origin.call == nil {
		return m.Decision{}, errInjected
	}
	origin.caller.changeApp(ctx, origin.call.WhileAsked)
	decision, trouble := origin.decide(&req)
	if trouble != "" {
		return misbehave(ctx, trouble)
	}
	return decision, nil
}

// decide returns what the approver says to a call, or else how it fails.
func (o origin) decide(req *m.ApprovalRequest) (_ m.Decision, trouble string) {
	if trouble := o.call.Trouble.Approver; trouble != "" {
		o.caller.injected("approver_" + trouble)
		return m.Decision{}, trouble
	}
	decision := o.call.Decision
	if decision.Answer != m.AnswerDeny && decision.Answer != m.AnswerTimeout {
		o.caller.granted(o, req)
	}
	return decision, ""
}

func misbehave(ctx context.Context, trouble string) (m.Decision, error) {
	yes := m.Decision{Answer: m.AnswerSession}
	switch trouble {
	case nemesis.Stalls:
		<-ctx.Done()
		return yes, nil
	case nemesis.Errs:
		return yes, errInjected
	case nemesis.Panics:
		panic(injectedPanic{})
	case nemesis.Unavailable:
		return yes, approval.ErrUnavailable
	}
	return m.Decision{Answer: "yes please"}, nil
}

func (c *caller) granted(origin origin, req *m.ApprovalRequest) {
	call := origin.call
	grant := history.Grant{Key: req.Key, Answer: call.Decision.Answer}
	if call.Decision.OnlyApp {
		grant.App = req.App
	}
	if req.Agent != "" {
		grant.Key = strings.Replace(req.Key, req.Agent, workload.AnyAgent, 1)
		if !call.Conversation {
			grant.Answer = m.AnswerOnce // Its session ends with the turn.
		}
	} else if grant.Answer != m.AnswerOnce {
		c.grantsLock.Lock()
		c.grants = append(c.grants, grant)
		c.grantsLock.Unlock()
	}
	if grant.Answer == m.AnswerAlways {
		origin.always.Store(&grant)
	}
	c.record(history.Entry{Kind: history.Answered, Call: call, Grant: &grant})
}

// storing notes that the store has begun to write a grant, which it may finish
// after the call has ended. A Revoke that came first found nothing to revoke,
// so the approver's yes counts again from here.
func (c *caller) storing(origin origin) (done func()) {
	c.grantsLock.Lock()
	defer c.grantsLock.Unlock()
	if grant := origin.always.Load(); grant != nil {
		c.grants = append(c.grants, *grant)
		c.record(history.Entry{Kind: history.Answered, Call: origin.call, Grant: grant})
	}
	c.grantWrites++
	return func() {
		c.grantsLock.Lock()
		defer c.grantsLock.Unlock()
		c.grantWrites--
	}
}

// revoke withdraws the grants so far, unless one is still being written.
func (c *caller) revoke() {
	var grants []history.Grant
	c.grantsLock.Lock()
	if c.grantWrites == 0 {
		grants, c.grants = c.grants, nil
	}
	c.grantsLock.Unlock()
	for _, grant := range grants {
		if c.remote() == nil {
			c.abandonOn(c.desk().revoke(grant))
		} else if !c.remote().revoke(grant) {
			continue
		}
		c.grantsLock.Lock()
		if !slices.Contains(c.grants, grant) { // Otherwise its write began meanwhile.
			c.record(history.Entry{Kind: history.Revoked, Grant: &grant})
		}
		c.grantsLock.Unlock()
	}
}
