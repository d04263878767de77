package actors

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// agentWork is something to do on one of an agent's processes.
type agentWork struct {
	budget       time.Duration
	conversation string
	workspace    string
	servers      []messages.MCPServer

	run   func(context.Context, poolGrant) error
	ended func(took time.Duration, err error) // optional
}

// agentJob takes work through the pool. It has a goroutine of its own, so that
// a slow caller holds no process, and a caller that gives up need not wait for
// the agent to agree.
type agentJob struct {
	agentWork
	agent  *Agent
	began  time.Time
	cancel context.CancelCauseFunc

	done chan struct{}
	err  error // set before done is closed
}

func (a *Agent) begin(ctx context.Context, work agentWork) *agentJob {
	j := &agentJob{agentWork: work, agent: a, began: time.Now(), done: make(chan struct{})}
	ctx, j.cancel = context.WithCancelCause(ctx)
	a.sys.tasks.run("a request to agent "+a.Name(), func() {
		defer j.cancel(nil)
		defer context.AfterFunc(a.sys.ctx, func() { j.cancel(errAgentClosed) })()
		spent := chaterr.New(messages.ChatTimeout, "%s did not finish within %v: %w", a.profile.Label, work.budget, context.DeadlineExceeded)
		ctx, cancel := context.WithTimeoutCause(ctx, work.budget, spent)
		defer cancel()
		j.work(ctx)
	})
	return j
}

func (j *agentJob) finish(err error) {
	if err != nil {
		failure := chaterr.From(err)
		if j.agent.sys.ctx.Err() != nil {
			failure.Code, failure.Message = errAgentClosed.Code, errAgentClosed.Message
		}
		j.err = failure
	}
	if j.ended != nil {
		j.ended(time.Since(j.began), j.err)
	}
	close(j.done)
}

func (j *agentJob) work(ctx context.Context) {
	needs, err := j.needs()
	if err != nil {
		j.finish(err)
		return
	}
	pool, err := j.agent.pool(ctx)
	if err != nil {
		j.finish(err)
		return
	}
	// Every warm process may have died unnoticed; after that, one is started.
	for spare := j.agent.profile.Pool.MaxProcesses; !isClosed(j.done); spare-- {
		j.attempt(ctx, pool, &poolTicket{
			conversation: j.conversation, needs: needs, retry: spare < j.agent.profile.Pool.MaxProcesses,
			cancel: j.cancel, granted: make(chan poolGrant, 1),
		}, spare > 0)
	}
}

func (j *agentJob) needs() (poolNeeds, error) {
	dir, err := filepath.Abs(j.workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return poolNeeds{}, chaterr.New(messages.ChatInvalidRequest, "the workspace must be an existing directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return poolNeeds{}, chaterr.New(messages.ChatInvalidRequest, "the workspace %s must be a directory", dir)
	}
	needs := poolNeeds{workspace: dir}
	for _, server := range j.servers {
		needs.servers += fmt.Sprintf("%q %q %q\n", server.Name, server.URL, server.Headers)
	}
	return needs, nil
}

// attempt finishes the job, unless it met a warm process that had died without
// getting the prompt, or whose workspace has been replaced.
func (j *agentJob) attempt(ctx context.Context, pool *actor.PID, ticket *poolTicket, mayRepeat bool) {
	sys := j.agent.sys
	sys.send(pool, admitTicket{ticket})
	var grant poolGrant
	select {
	case grant = <-ticket.granted:
	case <-ctx.Done():
		failure := chaterr.Ended(ctx)
		failure.Message += " (it was still starting, or busy with other requests)"
		grant.err = failure
	}
	if grant.err != nil {
		sys.send(pool, releaseTicket{ticket: ticket})
		j.finish(grant.err)
		return
	}
	if mayRepeat && grant.warm && !grant.process.InWorkspace() {
		sys.send(pool, releaseTicket{ticket, poolReceipt{outdated: true}})
		return
	}
	opened := grant.conversation.Opened()
	err := j.run(ctx, grant)
	receipt := poolReceipt{
		succeeded: err == nil, opened: grant.conversation.Opened() > opened,
		outdated: errors.Is(err, messages.ChatAuthRequired), // agents read their credentials as they start
	}
	if err == nil {
		sys.send(pool, releaseTicket{ticket, receipt}) // first, so that the caller's next request finds room
		j.finish(nil)
		return
	}
	if !mayRepeat || !grant.warm || !errors.Is(err, messages.ChatAgentExited) || !errors.Is(err, messages.NotSent) {
		j.finish(err)
	}
	receipt.suspect = !grant.process.Settle(grant.conversation)
	sys.send(pool, releaseTicket{ticket, receipt})
}
