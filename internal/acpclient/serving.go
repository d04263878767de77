package acpclient

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxServing bounds the requests that one turn works on at once.
const maxServing = 64

// agentRequest is a request of the agent's that a turn is working on. The agent
// withdraws it with $/cancel_request, or by finishing the tool call that it is about.
type agentRequest struct {
	id, toolCallID string
	ctx            context.Context
	withdraw       context.CancelFunc
}

// beginServing returns nil if there is no turn, or if it can take no more.
func (t *turn) beginServing(id string, params gjson.Result) *agentRequest {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over || isDone(t.stopped) || len(t.serving) >= maxServing {
		return nil
	}
	r := &agentRequest{id: id, toolCallID: strings.Clone(params.Get("toolCall.toolCallId").Str)}
	r.ctx, r.withdraw = context.WithCancel(t.ctx)
	t.serving = append(t.serving, r)
	t.worked = true
	t.handlers.Add(1)
	return r
}

func (t *turn) endServing(r *agentRequest) {
	r.withdraw()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.serving = slices.DeleteFunc(t.serving, func(other *agentRequest) bool { return other == r })
	t.heard = time.Now()
}

// withdrawWhere needs t.mu.
func (t *turn) withdrawWhere(matches func(*agentRequest) bool) {
	for _, r := range t.serving {
		if matches(r) {
			r.withdraw()
		}
	}
}

// withdraw looks in every session, since $/cancel_request names none.
func (p *Process) withdraw(id string) {
	p.mu.Lock()
	sessions := slices.Collect(maps.Values(p.byConversation))
	p.mu.Unlock()
	for _, s := range sessions {
		if t := s.turn.Load(); t != nil {
			t.mu.Lock()
			t.withdrawWhere(func(r *agentRequest) bool { return r.id == id })
			t.mu.Unlock()
		}
	}
}
