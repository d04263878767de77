// Package turn runs an agent's requests. Each has a worker of its own, so that
// a slow caller holds no process, and a caller that gives up need not wait for
// the agent to agree.
package turn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/gate"
	"github.com/deskhand-engine/deskhand/actors/internal/placement"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrClosed ends the requests of an engine that is closing.
var ErrClosed = chaterr.New(messages.ChatClosed, "the engine is closed")

// Pool is a worker's way to its agent's actor.
type Pool interface {
	// Admit asks for a place, which arrives on the ticket.
	Admit(ctx context.Context, ticket *placement.Ticket) error
	// Release ends a ticket that was admitted, whatever became of it.
	Release(ticket *placement.Ticket, receipt placement.Receipt)
}

// Runner runs the requests of one agent.
type Runner struct {
	Profile acp.Profile
	Pool    Pool
	Gate    *gate.Gate
	Store   store.Store
	Events  *eventbus.Bus
	Tasks   *task.Group
	Log     *slog.Logger
	Tracer  trace.Tracer
	// Describe describes a desktop session.
	Describe func(ctx context.Context, session string) (messages.SessionInfo, error)
	// Open ends when the engine begins to close.
	Open context.Context
	// Step tells Config.Trace where a worker is.
	Step func(step string)
}

// reply is how a request ended.
type reply struct {
	response *messages.ChatResponse
	models   []messages.ChatModel
	options  []messages.AgentOption
	err      error
}

// request is something to do on one of the agent's processes.
type request struct {
	id           string
	budget       time.Duration
	conversation string
	workspace    string
	servers      []messages.MCPServer

	run      func(context.Context, *call.Call[reply], placement.Place) reply
	answered func(*reply) // optional
}

// Models lists the agent's models.
func (r *Runner) Models(ctx context.Context) ([]messages.ChatModel, error) {
	got := r.await(ctx, request{
		id: call.NewID(), budget: r.Profile.ListTimeout, workspace: r.Profile.Workspace,
		run: func(ctx context.Context, _ *call.Call[reply], place placement.Place) (got reply) {
			got.models, got.err = place.Process.Models(ctx, place.Conversation)
			return got
		},
	}, nil, nil)
	return got.models, got.err
}

// Options lists the agent's config options.
func (r *Runner) Options(ctx context.Context) ([]messages.AgentOption, error) {
	got := r.await(ctx, request{
		id: call.NewID(), budget: r.Profile.ListTimeout, workspace: r.Profile.Workspace,
		run: func(ctx context.Context, _ *call.Call[reply], place placement.Place) (got reply) {
			got.options, got.err = place.Process.Options(ctx, place.Conversation)
			return got
		},
	}, nil, nil)
	return got.options, got.err
}

// await starts a worker for req, and waits for its reply. more and take are as in call.Waiter.
func (r *Runner) await(ctx context.Context, req request, more <-chan struct{}, take func()) reply {
	spent := chaterr.New(messages.ChatTimeout, "%s did not finish within %v: %w", r.Profile.Label, req.budget, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, req.budget, spent)
	defer cancel()
	c := call.New(ctx, call.Hooks[reply]{
		Ended:    func(ctx context.Context) error { return chaterr.Ended(ctx) },
		CutShort: cutShort,
		Answered: func(got *reply) {
			if got.err != nil {
				got.err = r.failure(req.id, got.err)
			}
			if req.answered != nil {
				req.answered(got)
			}
		},
		Closed:    r.Open.Done(),
		ErrClosed: ErrClosed,
	})
	// A caller that is busy in take would not see the close.
	defer context.AfterFunc(r.Open, func() { c.Cancel(ErrClosed) })()
	c.Run(r.Tasks, r.Log, "call "+req.id+" of agent "+r.Profile.Name, &worker{runner: r, request: req, call: c})
	return c.Wait(call.Waiter{More: more, Take: take})
}

func cutShort(reason error, p call.Progress) reply {
	failure := chaterr.From(reason)
	if p.Written {
		failure.Outcome = messages.Unknown
		failure.Message += "\nThe agent may have acted on the prompt, which is not sent again."
	}
	return reply{err: failure}
}

// failure is where every error of a request gets its id. Whatever fails during
// a close has failed because of it.
func (r *Runner) failure(id string, err error) *messages.ChatError {
	failure := chaterr.From(err)
	failure.CallID = id
	if r.Open.Err() != nil {
		failure.Code, failure.Message = ErrClosed.Code, ErrClosed.Message
	}
	return failure
}

// worker takes one request through the pool.
type worker struct {
	runner  *Runner
	request request
	call    *call.Call[reply]

	ticket  *placement.Ticket // nil unless it has yet to be released
	place   placement.Place
	receipt placement.Receipt
}

// Do implements call.Work.
func (w *worker) Do(ctx context.Context) reply {
	w.runner.Step("start")
	needs, err := w.request.needs()
	if err != nil {
		return reply{err: err}
	}
	// Every warm process may have died unnoticed; after that, one is started.
	for tries := 0; ; tries++ {
		mayRepeat := tries < w.runner.Profile.Pool.MaxProcesses
		if err := w.findPlace(ctx, needs, tries > 0); err != nil {
			return reply{err: err}
		}
		if mayRepeat && w.place.Warm && !w.place.Process.Current() {
			w.release(placement.Receipt{Outdated: true})
			continue
		}
		got := w.run(ctx)
		diedUnnoticed := w.place.Warm && errors.Is(got.err, messages.ChatAgentExited) && errors.Is(got.err, messages.NotSent)
		if !mayRepeat || !diedUnnoticed {
			return got
		}
		w.Finish()
	}
}

func (w *worker) findPlace(ctx context.Context, needs placement.Needs, retry bool) error {
	_, span := w.runner.Tracer.Start(ctx, "deskhand.queue")
	defer span.End()
	ticket := &placement.Ticket{
		Conversation: w.request.conversation, Needs: needs, Retry: retry,
		Cancel: w.call.Cancel, Placed: make(chan placement.Place, 1),
	}
	if err := w.runner.Pool.Admit(ctx, ticket); err != nil {
		return err
	}
	w.ticket, w.place, w.receipt = ticket, placement.Place{}, placement.Receipt{}
	select {
	case w.place = <-ticket.Placed:
	case <-ctx.Done():
		failure := chaterr.Ended(ctx)
		failure.Message += " (it was still starting, or busy with other requests)"
		w.place.Err = failure
	}
	if w.place.Err != nil {
		w.release(placement.Receipt{})
	}
	return w.place.Err
}

func (w *worker) run(ctx context.Context) reply {
	w.runner.Step("placed")
	opened := w.place.Conversation.Opened()
	w.receipt.Suspect = true // It stands if the request panics, since the turn may run on.
	got := w.request.run(ctx, w.call, w.place)
	w.receipt = placement.Receipt{
		Succeeded: got.err == nil, Opened: w.place.Conversation.Opened() > opened,
		Outdated: errors.Is(got.err, messages.ChatAuthRequired), // Agents read their credentials as they start.
	}
	if got.err == nil { // The place is freed before the reply, so that the caller's next request finds room.
		w.release(w.receipt)
	}
	return got
}

// Finish implements call.Work. After a failure it keeps the place until the
// agent has ended the turn, or has shown that it will not.
func (w *worker) Finish() {
	if w.ticket == nil {
		return
	}
	defer func() { w.release(w.receipt) }()
	if w.place.Process != nil && !w.place.Process.Settle(w.place.Conversation) {
		w.receipt.Suspect = true
	}
}

func (w *worker) release(receipt placement.Receipt) {
	w.runner.Pool.Release(w.ticket, receipt)
	w.ticket = nil
}

func (r *request) needs() (placement.Needs, error) {
	dir, err := filepath.Abs(r.workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return placement.Needs{}, chaterr.New(messages.ChatInvalidRequest, "the workspace must be an existing directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return placement.Needs{}, chaterr.New(messages.ChatInvalidRequest, "the workspace %s must be a directory", dir)
	}
	needs := placement.Needs{Workspace: dir}
	for _, server := range r.servers {
		needs.Servers += fmt.Sprintf("%q %q %q\n", server.Name, server.URL, server.Headers)
	}
	return needs, nil
}
