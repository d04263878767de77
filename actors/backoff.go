package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/cenkalti/backoff/v4"

	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
)

var errStillCongested = errors.New("the driver's daemon is still congested")

type (
	// cliCall sends a read through the driver's command line.
	cliCall struct {
		tree.Request[driverclient.Reply]
		ctx      context.Context
		driver   *driverclient.Driver
		tool     string
		args     []byte
		attempts uint64
	}
	attemptDue  struct{}
	attemptDone struct {
		reply driverclient.Reply
		err   error
	}
)

// backoffActor is the Backoff actor. It makes one cliCall's timed attempts, and
// then stops.
type backoffActor struct {
	call    cliCall
	tasks   *task.Group
	timeout time.Duration // of each attempt
	delays  backoff.BackOff

	ctx     context.Context
	cancel  context.CancelFunc
	unwatch func() bool
	retryAt tree.Timer
}

func newBackoff(call cliCall, tasks *task.Group, firstDelay, timeout time.Duration) *backoffActor {
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(firstDelay),
		backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0), backoff.WithMaxElapsedTime(0))
	return &backoffActor{call: call, tasks: tasks, timeout: timeout, delays: backoff.WithMaxRetries(delays, call.attempts-1)}
}

func (b *backoffActor) Receive(ctx tree.Context, msg any) {
	t, self := ctx.Tree(), ctx.Self()
	switch msg := msg.(type) {
	case *actor.Started:
		b.ctx, b.cancel = context.WithCancel(b.call.ctx)
		b.unwatch = context.AfterFunc(b.ctx, func() { t.Stop(self) })
		ctx.Send(self, attemptDue{})
	case attemptDue:
		b.tasks.Go("a CLI call", func() {
			done := attemptDone{err: tree.ErrPanic}
			defer func() { t.Send(self, done) }()
			done = b.attempt()
		})
	case attemptDone:
		b.attemptDone(ctx, msg)
	case *actor.Stopping:
		b.unwatch()
		b.cancel()
		b.retryAt.Stop()
		b.call.Drop()
	}
}

func (b *backoffActor) attemptDone(ctx tree.Context, done attemptDone) {
	switch delay := b.delays.NextBackOff(); {
	case done.err == nil:
		b.call.Answer(done.reply)
	case delay == backoff.Stop || errors.Is(done.err, driverclient.ErrNoDaemon):
		b.call.Fail(done.err)
	default:
		b.retryAt.Set(ctx, delay, attemptDue{})
		return
	}
	ctx.Stop(ctx.Self())
}

func (b *backoffActor) attempt() attemptDone {
	ctx, cancel := context.WithTimeout(b.ctx, b.timeout)
	defer cancel()
	reply, err := b.call.driver.CallCLI(ctx, b.call.tool, b.call.args)
	if err == nil && reply.IsError && driverclient.Congested(reply.Text()) {
		err = errStillCongested
	}
	return attemptDone{reply, err}
}
