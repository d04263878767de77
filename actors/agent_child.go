package actors

import (
	"context"
	"errors"
	"log/slog"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// What an ACP child tells its pool. Each names the child by number.
type (
	agentReady struct {
		number  uint64
		process *acpclient.Process
	}
	agentReaped struct {
		number uint64
		cause  error // why its start failed, if it did
	}
)

// What an ACP child is told.
type (
	agentStarted struct {
		process *acpclient.Process
		err     error
	}
	// agentLost says that the process has died, or that the pool distrusts it.
	agentLost struct{}
)

// agentDeps is what an ACP child is given. It never changes.
type agentDeps struct {
	launcher *acpclient.Launcher
	open     context.Context
	tasks    *task.Group
	log      *slog.Logger
}

// agentChild is the actor of one agent process. It fails when that process is
// lost, and reaps it however the actor comes to stop.
type agentChild struct {
	*agentDeps
	number    uint64
	workspace string

	start   agentStarted  // the watcher's, until watched is closed
	watched chan struct{} // closed once the process has ended, or is to be stopped
	unwatch context.CancelFunc

	process *acpclient.Process
	lost    bool
}

func (c *agentChild) Receive(ctx tree.Context, msg any) {
	t, self, parent := ctx.Tree(), ctx.Self(), ctx.Parent()
	switch msg := msg.(type) {
	case *actor.Started:
		var life context.Context
		life, c.unwatch = context.WithCancel(c.open)
		c.watched = make(chan struct{})
		c.tasks.Go("an agent's process", func() { c.watch(life, func(msg any) { t.Send(self, msg) }) })
	case agentStarted:
		c.started(ctx, msg)
	case agentLost:
		c.lost = true
		ctx.Fail(c.whyLost())
	case *actor.Stopping:
		c.unwatch()
		graceful := !c.lost
		c.tasks.Go("an agent's stop", func() {
			<-c.watched
			defer t.Send(parent, agentReaped{c.number, c.whyUnstarted()})
			c.exit(graceful)
		})
	}
}

// watch starts the process, and tells the actor how that went and when it dies.
func (c *agentChild) watch(ctx context.Context, tell func(msg any)) {
	defer close(c.watched)
	c.start.err = callerr.ErrPanic // It stands only if Start panics.
	task.Try(c.log, "an agent's start", func() { c.start.process, c.start.err = c.launcher.Start(ctx, c.workspace) })
	tell(c.start)
	if c.start.err != nil {
		return
	}
	select {
	case <-c.start.process.Done():
		tell(agentLost{})
	case <-ctx.Done():
	}
}

func (c *agentChild) started(ctx tree.Context, msg agentStarted) {
	switch {
	case msg.err == nil:
		c.process = msg.process
		c.log.Debug("agent started", "pid", c.process.PID())
		ctx.Send(ctx.Parent(), agentReady{c.number, c.process})
	case errors.Is(msg.err, messages.ChatInvalidRequest): // The agent is not to blame.
		ctx.Stop(ctx.Self())
	case errors.Is(msg.err, messages.ChatUnavailable):
		ctx.Fail(permanent{msg.err})
	default:
		ctx.Fail(msg.err)
	}
}

func (c *agentChild) whyLost() error {
	if c.process != nil && c.process.Err() != nil {
		return c.process.Err()
	}
	return chaterr.New(messages.ChatAgentExited, "%s was lost: it left a request unanswered", c.launcher.Profile().Label)
}

// whyUnstarted is for the requests that never got this process. If it did
// start, then a panic came between it and them.
func (c *agentChild) whyUnstarted() error {
	if c.start.err != nil {
		return c.start.err
	}
	return callerr.ErrPanic
}

func (c *agentChild) exit(graceful bool) {
	switch process := c.start.process; {
	case c.start.err != nil:
	case graceful:
		process.Stop()
		c.log.Debug("agent stopped", "pid", process.PID())
	default:
		// Its stderr may quote a prompt, so it goes to the caller and not here.
		c.log.Warn("agent was lost", "pid", process.PID())
		process.Kill()
	}
}
