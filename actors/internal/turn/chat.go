package turn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/gate"
	"github.com/deskhand-engine/deskhand/actors/internal/placement"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const chatAction = "chat"

// chat ties one turn to the gate, the journal and its caller.
type chat struct {
	*Runner
	id      string
	began   time.Time
	request *messages.ChatRequest
	relay   *relay // nil unless the caller streams

	ended atomic.Pointer[messages.Event] // nil if yield panics before the turn is answered
}

// Chat runs one turn of a valid request. yield may be nil.
func (r *Runner) Chat(ctx context.Context, req messages.ChatRequest, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	req.Messages = slices.Clone(req.Messages) // The worker can outlive its caller.
	c := &chat{Runner: r, id: call.NewID(), began: time.Now(), request: &req}
	ctx, span := r.Tracer.Start(ctx, "deskhand.turn")
	defer func() { call.EndSpan(span, c.ended.Load()) }()
	work := request{
		id: c.id, budget: r.Profile.Timeout, conversation: c.conversationKey(), servers: req.MCPServers,
		workspace: cmp.Or(req.Workspace, r.Profile.Workspace), run: c.run, answered: c.announce,
	}
	if yield != nil {
		return c.stream(ctx, work, yield)
	}
	got := r.await(ctx, work, nil, nil)
	return got.response, got.err
}

// stream passes chunks to yield on the caller's goroutine until the turn ends.
func (c *chat) stream(ctx context.Context, work request, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.relay = newRelay(c.id)
	var refused error
	take := func() {
		if refused == nil {
			refused = c.relay.flush(yield)
		}
		if refused != nil {
			cancel(chaterr.New(messages.ChatCancelled, "the reader gave up: %w", refused))
		}
	}
	got := c.await(ctx, work, c.relay.ready, take)
	take()
	if got.err != nil {
		return nil, got.err
	}
	if refused == nil {
		refused = c.relay.finish(got.response, yield)
	}
	if refused != nil {
		failure := chaterr.New(messages.ChatCancelled, "the turn finished, but its reader gave up: %w", refused)
		failure.CallID, failure.Outcome, failure.Partial = c.id, messages.Delivered, got.response.Message().Content
		return nil, failure
	}
	return got.response, nil
}

// name is the turn's name in the journal.
func (c *chat) name() string { return cmp.Or(c.request.Conversation, c.Profile.Name) }

// session is its name in approvals and events.
func (c *chat) session() string { return cmp.Or(c.request.Session, c.name()) }

// run is on the worker's goroutine.
func (c *chat) run(ctx context.Context, ticket *call.Call[reply], place placement.Place) (got reply) {
	if err := c.load(ctx, place.Conversation); err != nil {
		return reply{err: storeFailure(ctx, "nothing was sent", err)}
	}
	entry := messages.JournalEntry{Time: time.Now(), Kind: messages.EntryTurn, Session: c.name(), Owner: c.request.Owner, CallID: c.id, Action: chatAction, App: c.Profile.Name}
	id, _, err := c.Store.Begin(ctx, store.Intent{Entry: entry})
	if err != nil {
		return reply{err: storeFailure(ctx, "nothing was sent", err)}
	}
	got.err = &messages.ChatError{Code: messages.ChatAgentError, Outcome: messages.Unknown} // It is journaled after a panic.
	defer func() {
		if err := c.Store.Finish(ctx, id, settlement(got.err)); err != nil {
			c.Log.Warn("a turn's outcome was not journaled", "agent", c.Profile.Name, "call", c.id, "err", err)
		}
	}()
	if !ticket.MayWrite(false) {
		return reply{err: chaterr.Ended(ctx)}
	}
	c.Step("write")
	prompting, span := c.Tracer.Start(ctx, "deskhand.agent.prompt")
	defer span.End()
	got.response, got.err = place.Process.Chat(prompting, place.Conversation, c.request, c.options(place.Scope))
	c.save(ctx, place.Conversation)
	c.Step("reply")
	return got
}

func (c *chat) options(scope string) acpclient.TurnOptions {
	options := acpclient.TurnOptions{Denies: c.Gate.Policy.Denies, Permit: func(ctx context.Context, req messages.ApprovalRequest) error {
		req.Session = c.session()
		q := gate.Question{CallID: c.id, Key: req.Key, Owner: c.request.Owner, Scope: scope, Run: approval.Run(c.request.Run), Approver: c.request.Approver}
		return c.unlessPaused(ctx, func(ctx context.Context, client string) error {
			req.Client = client
			_, err := c.Gate.Approve(ctx, q, func() messages.ApprovalRequest { return req })
			return err
		})
	}}
	options.OnWork = c.showWork
	if c.relay != nil {
		options.OnChunk = c.relay.put
		if c.request.AnnounceStart {
			options.OnWritten = c.relay.put
		}
	}
	return options
}

func (c *chat) showWork(chunk messages.ChatChunk) {
	chunk.Work.CallID = c.id
	c.Events.Publish(messages.Event{Kind: messages.EventWork, Session: c.session(), CallID: c.id, Agent: c.Profile.Name, Work: chunk.Work})
	if c.relay != nil {
		c.relay.put(chunk)
	}
}

func settlement(err error) store.Settlement {
	if err == nil {
		return store.Settlement{Outcome: messages.Delivered, OK: true}
	}
	failure := chaterr.From(err)
	return store.Settlement{Outcome: failure.Outcome, Code: messages.Code(failure.Code)}
}

func (c *chat) announce(got *reply) {
	if got.response != nil {
		got.response.Report.CallID = c.id
	}
	s := settlement(got.err)
	event := messages.Event{
		Kind: messages.EventTurn, Session: c.session(), CallID: c.id, Agent: c.Profile.Name,
		Action: chatAction, Outcome: s.Outcome, Code: s.Code, Duration: time.Since(c.began),
	}
	call.Log(c.Log, event)
	c.Events.Publish(event)
	c.ended.Store(&event)
}
