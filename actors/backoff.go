package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/cenkalti/backoff/v4"

	"github.com/deskhand-engine/deskhand/driverio"
)

const cliAttempts = 4

var errStillCongested = errors.New("the driver's daemon is still congested")

type (
	// cliCall sends a read through the driver's command line.
	cliCall struct {
		request[driverio.Reply]
		ctx      context.Context
		driver   *driverio.Driver
		tool     string
		args     []byte
		attempts uint64
	}
	attemptDue  struct{}
	attemptDone struct {
		reply driverio.Reply
		err   error
	}
)

// backoffActor is the Backoff actor. It makes one cliCall's timed attempts, and
// then stops.
type backoffActor struct {
	session *Session
	call    *cliCall
	delays  backoff.BackOff

	ctx     context.Context
	cancel  context.CancelFunc
	unwatch func() bool
	timer   *time.Timer
}

func newBackoff(session *Session, call *cliCall) *backoffActor {
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(session.sys.opts.CLIRetryDelay),
		backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0), backoff.WithMaxElapsedTime(0))
	return &backoffActor{session: session, call: call, delays: backoff.WithMaxRetries(delays, call.attempts-1)}
}

func (b *backoffActor) receive(ctx actor.Context, msg any) {
	sys, self := b.session.sys, ctx.Self()
	switch msg := msg.(type) {
	case *actor.Started:
		b.ctx, b.cancel = context.WithCancel(b.call.ctx)
		b.unwatch = context.AfterFunc(b.ctx, func() { sys.actors.Root.Stop(self) })
		ctx.Send(self, attemptDue{})
	case attemptDue:
		b.session.tasks.run("a CLI call", func() {
			done := attemptDone{err: errActorPanic}
			defer func() { sys.send(self, done) }()
			done = b.attempt()
		})
	case attemptDone:
		if msg.err == nil {
			b.call.answer(msg.reply)
		} else if delay := b.delays.NextBackOff(); delay != backoff.Stop && !errors.Is(msg.err, driverio.ErrNoDaemon) {
			b.timer = sys.after(delay, self, attemptDue{})
			return
		} else {
			b.call.fail(msg.err)
		}
		ctx.Stop(self)
	case *actor.Stopping:
		b.unwatch()
		b.cancel()
		stopTimer(b.timer)
		b.call.drop()
	}
}

func (b *backoffActor) attempt() attemptDone {
	ctx, cancel := context.WithTimeout(b.ctx, b.session.sys.opts.CallTimeout)
	defer cancel()
	reply, err := b.call.driver.CallCLI(ctx, b.call.tool, b.call.args)
	if err == nil && reply.IsError && driverio.Congested(reply.Text()) {
		err = errStillCongested
	}
	return attemptDone{reply, err}
}
