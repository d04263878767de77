package actors

import (
	"cmp"
	"context"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const turnAction = "chat"

// agentTurn ties one chat request to the gate, the journal and its caller.
type agentTurn struct {
	agent    *Agent
	request  *messages.ChatRequest
	relay    *chunkRelay // nil unless the caller streams
	response *messages.ChatResponse
}

// session is the turn's name in approvals, events and the journal.
func (t *agentTurn) session() string { return cmp.Or(t.request.Conversation, t.agent.Name()) }

func (t *agentTurn) run(ctx context.Context, grant poolGrant) error {
	sys := t.agent.sys
	entry := messages.JournalEntry{Time: time.Now(), Kind: messages.EntryTurn, Session: t.session(), Action: turnAction, App: t.agent.Name()}
	id, _, err := sys.store.Begin(context.WithoutCancel(ctx), store.Intent{Entry: entry})
	if err != nil {
		return chaterr.New(messages.ChatUnavailable, "nothing was sent, because the store failed: %w", err)
	}
	options := acp.TurnOptions{Denies: sys.opts.Policy.Denies, Permit: func(ctx context.Context, req messages.ApprovalRequest) error {
		req.Session = t.session()
		q := question{key: req.Key, scope: grant.scope, run: approval.Run(t.request.Run), approver: t.request.Approver}
		_, err := sys.approve(ctx, q, func() messages.ApprovalRequest { return req })
		return err
	}}
	if t.relay != nil {
		options.OnChunk = t.relay.put
	}
	t.response, err = grant.process.Chat(ctx, grant.conversation, t.request, options)
	if err := sys.store.Finish(context.WithoutCancel(ctx), id, turnSettlement(err)); err != nil {
		sys.log.Warn("a turn's outcome was not journaled", "agent", t.agent.Name(), "error", err)
	}
	return err
}

func turnSettlement(err error) store.Settlement {
	if err == nil {
		return store.Settlement{Outcome: messages.Delivered, OK: true}
	}
	failure := chaterr.From(err)
	return store.Settlement{Outcome: failure.Outcome, Code: messages.Code(failure.Code)}
}

func (t *agentTurn) announce(took time.Duration, err error) {
	s := turnSettlement(err)
	t.agent.sys.events.Publish(messages.Event{
		Kind: messages.EventTurn, Time: time.Now(), Session: t.session(), Agent: t.agent.Name(),
		Action: turnAction, Outcome: s.Outcome, Code: s.Code, Duration: took,
	})
}

// deliver passes chunks to yield on the caller's goroutine until the job ends.
func (t *agentTurn) deliver(job *agentJob, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	defer job.cancel(nil) // in case yield panics
	if t.relay == nil {
		<-job.done
		return t.response, job.err
	}
	var refused error
	for over := false; !over && refused == nil; {
		select {
		case <-t.relay.ready:
		case <-job.done:
			over = true
		}
		refused = t.relay.flush(yield)
	}
	if refused != nil {
		job.cancel(chaterr.New(messages.ChatCancelled, "the reader gave up: %w", refused))
		<-job.done
	}
	if job.err != nil {
		return nil, job.err
	}
	if refused == nil {
		refused = t.relay.finish(t.response, yield)
	}
	if refused != nil {
		failure := chaterr.New(messages.ChatCancelled, "the turn finished, but its reader gave up: %w", refused)
		failure.Outcome, failure.Partial = messages.Delivered, t.response.Message().Content
		return nil, failure
	}
	return t.response, nil
}
