package runner

import (
	"context"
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
	yes := m.Decision{Answer: m.AnswerSession}
	if trouble := origin.call.Trouble.Approver; trouble != "" {
		origin.caller.injected("approver_" + trouble)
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
	decision := origin.call.Decision
	if decision.Answer != m.AnswerDeny && decision.Answer != m.AnswerTimeout {
		origin.caller.granted(origin.call, &req)
	}
	return decision, nil
}

func (c *caller) granted(call *history.Call, req *m.ApprovalRequest) {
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
	c.record(history.Entry{Kind: history.Answered, Call: call, Grant: &grant})
}

func (c *caller) revoke() {
	c.grantsLock.Lock()
	grants := c.grants
	c.grants = nil
	c.grantsLock.Unlock()
	for _, grant := range grants {
		c.abandonOn(c.desk().revoke(grant))
		c.record(history.Entry{Kind: history.Revoked, Grant: &grant})
	}
}
