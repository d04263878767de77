package actors

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// A new standby waits at least this long, so that its start does not slow the
// first calls of the driver that was just promoted.
const standbyDelay = 100 * time.Millisecond

type (
	// launchTimer is void unless its serial is the latest.
	launchTimer  struct{ serial int }
	standbyTimer struct{}
)

// driverChild is what a Session knows of one of its Lifecycles.
type driverChild struct {
	pid        *actor.PID
	number     uint64
	generation *worker.Generation // nil while it starts
}

func (c *driverChild) is(number uint64) bool    { return c != nil && c.number == number }
func (c *driverChild) isAt(pid *actor.PID) bool { return c != nil && c.pid.Equal(pid) }

// Strategy stops a Backoff, and a Lifecycle that is no longer wanted.
func (a *sessionActor) Strategy(child *actor.PID) actor.SupervisorStrategy {
	a.takeBack() // An answered call counts in the driver's favour.
	switch {
	case a.current.isAt(child):
		return a.replacer
	case a.standby.isAt(child):
		return a.standbyReplacer
	default:
		return supervisor.Stop()
	}
}

func (a *sessionActor) spawnLifecycle(ctx tree.Context) *driverChild {
	a.counts.lifecycles++
	number, config, label := a.counts.lifecycles, a.config, a.state.Label
	pid := ctx.Spawn("lifecycle", func() tree.Actor { return newLifecycle(&a.drivers, number, config, label) })
	return &driverChild{pid: pid, number: number}
}

func (a *sessionActor) driverReady(ctx tree.Context, msg driverReady) {
	switch {
	case a.standby.is(msg.number):
		a.standby.generation = msg.generation
	case a.current.is(msg.number):
		a.current.generation = msg.generation
		a.step(ctx, event{kind: becameReady})
	}
}

func (a *sessionActor) driverFailed(ctx tree.Context, failure supervisor.Failure) {
	switch {
	case a.standby.isAt(failure.Child):
		a.log.Warn("the standby driver failed", "reason", failure.Cause, "replaced_in", failure.Delay)
		a.standby = nil
		a.standbyAt.Set(ctx, max(failure.Delay, standbyDelay), standbyTimer{})
	case a.current.isAt(failure.Child):
		a.log.Debug("the driver failed", "restart", failure.Restart, "delay", failure.Delay)
		e := event{kind: driverFailed, cause: failure.Cause, decision: failure.Decision}
		if a.machine.state == messages.StateStarting {
			a.current = nil // It never had an input, so its reaping is not waited for.
			if errors.Is(failure.Cause, context.DeadlineExceeded) {
				e.kind = startWedged
			}
		}
		a.step(ctx, e)
	}
}

// step feeds the machine an event, and performs the effects.
func (a *sessionActor) step(ctx tree.Context, e event) {
	e.now = time.Now()
	before := a.machine.state
	var fx effects
	a.machine, fx = a.machine.step(e)
	if a.machine.state != before {
		a.enterState(ctx)
	}
	if fx.stop {
		a.stopCurrent(ctx)
	}
	if fx.stop || fx.launch || fx.launchAfter > 0 {
		a.launchSerial++
		a.launchAt.Stop()
	}
	if fx.launchAfter > 0 {
		a.launchAt.Set(ctx, fx.launchAfter, launchTimer{a.launchSerial})
	}
	if a.waiter != nil && fx.lend {
		a.waiter.Answer(a.current.generation)
		a.waiter = nil
	}
	if a.waiter != nil && fx.refuse {
		a.waiter.Fail(a.unavailable())
		a.waiter = nil
	}
	if fx.launch {
		a.launch(ctx)
	}
}

func (a *sessionActor) launch(ctx tree.Context) {
	if a.standby == nil {
		a.current = a.spawnLifecycle(ctx)
		return
	}
	a.current, a.standby = a.standby, nil
	if a.current.generation != nil {
		a.standbyReplacer.Succeed()
		a.step(ctx, event{kind: becameReady})
	}
}

func (a *sessionActor) stopCurrent(ctx tree.Context) {
	a.replacer.Succeed()
	if a.current != nil {
		ctx.Stop(a.current.pid)
		a.current = nil
	}
}

func (a *sessionActor) dropStandby(ctx tree.Context) {
	if a.standby != nil {
		ctx.Stop(a.standby.pid)
		a.standby = nil
	}
}

// enterState does what goes with the machine's new state, and announces it.
func (a *sessionActor) enterState(ctx tree.Context) {
	state := a.machine.state
	a.announce(state, a.machine.reason)
	if state != messages.StateReady {
		a.state.View.Enter(0)
		a.workers.Screenshots.Keep(a.scope, nil)
		if state == messages.StateIdle || state == messages.StateFailed {
			a.dropStandby(ctx)
		}
		return
	}
	a.counts.generations++
	g := a.current.generation
	g.Number = a.counts.generations
	g.Idle.Store(true)
	a.events.Publish(messages.Event{Kind: messages.EventGeneration, Session: a.id, Generation: g.Number, DriverPID: g.Driver.PID()})
	if a.warmStandby {
		a.standbyAt.Set(ctx, standbyDelay, standbyTimer{})
	}
	if a.idleTimeout > 0 {
		a.idleAt.Set(ctx, a.idleTimeout, idleTimer{})
	}
}

// announce leaves the reason off the states in which it is old news.
func (a *sessionActor) announce(state messages.State, reason error) {
	event := messages.Event{Kind: messages.EventState, Session: a.id, State: state}
	level := slog.LevelDebug
	var attrs []slog.Attr
	if reason != nil && state != messages.StateStarting && state != messages.StateReady {
		event.Reason = reason.Error()
		attrs = append(attrs, slog.String("reason", event.Reason))
	}
	if state == messages.StateSuspect || state == messages.StateFailed {
		level = slog.LevelWarn
	}
	if a.running != nil && !a.running.IsOver() {
		attrs = append(attrs, slog.String("call", a.running.command.CallID))
	}
	a.log.LogAttrs(a.open, level, "session is "+string(state), attrs...)
	a.events.Publish(event)
}

func (a *sessionActor) unavailable() error {
	const prefix = "the driver is not available: "
	m := a.machine
	err := callerr.NotSent(messages.CodeDriverUnavailable, prefix+"%v", m.reason)
	if m.state == messages.StateFailed && !errors.Is(m.reason, supervisor.ErrPermanent) {
		err.Message = prefix + "it failed again and again, so restarts pause for " + m.decision.Delay.String() +
			" (see `engine doctor`); last: " + m.reason.Error()
	}
	if errors.Is(m.reason, desktop.ErrNoMemory) {
		err.Code, err.Message = messages.CodeOverloaded, m.reason.Error()
	}
	err.Cause = m.reason
	return err
}
