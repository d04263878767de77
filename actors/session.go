package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// A new standby waits this long, so that its start does not slow the first
// calls of the driver that was just promoted.
const standbyDelay = 100 * time.Millisecond

var (
	errIdle         = errors.New("the session was idle")
	errReconfigured = errors.New("the session's display, mode or driver settings changed")
	errActorPanic   = errors.New("an actor of the session panicked")
)

type (
	runCall    struct{ call *call }
	needDriver struct{ request[*generation] }
	// jobDone hands back what a job borrowed.
	jobDone struct {
		view   computer.View
		label  string
		served bool
	}
	// launchTimer is void unless its serial is the latest.
	launchTimer  struct{ serial int }
	idleTimer    struct{}
	standbyTimer struct{}
)

// drop frees the Bridge, which would otherwise wait for this call for ever.
func (r runCall) drop() {
	c := r.call
	if c.drop(); c.ticket.Load() == ticketWithdrawn {
		c.session.sys.send(c.session.bridge, callDone{c})
	}
}

// sessionActor is the Session actor. It runs one call at a time as a job, and
// keeps a driver ready for it.
type sessionActor struct {
	*Session
	machine machine
	config  *sessionConfig
	view    computer.View // lent to the running job
	label   string        // the driver-side session; empty after end_session

	current *generation // starting, ready or suspect
	standby *generation
	waiter  *needDriver

	busy     bool
	lastUsed time.Time
	stopping bool

	launchSerial     int
	launchAt, idleAt *time.Timer
	standbyAt        *time.Timer
}

func newSessionActor(s *Session) *sessionActor {
	return &sessionActor{
		Session: s, config: s.configFrom(SessionOptions{}), label: "deskhand-" + s.scope,
		machine: machine{state: messages.StateIdle, budget: supervisor.NewBudget(s.sys.opts.Restart)},
	}
}

func (a *sessionActor) receive(ctx actor.Context, msg any) {
	if a.stopping { // A child spawned now would never be stopped.
		if _, revived := msg.(*actor.Started); revived { // A delayed restart overtook the stop.
			ctx.Stop(ctx.Self())
		}
		drop(msg)
		return
	}
	switch msg := msg.(type) {
	case runCall:
		a.run(ctx, msg.call)
	case jobDone:
		a.busy, a.lastUsed, a.view, a.label = false, time.Now(), msg.view, msg.label
		if msg.served {
			a.step(ctx, served, nil)
		}
	case needDriver:
		a.waiter = &msg
		a.step(ctx, needed, nil)
	case *cliCall:
		ctx.Spawn(a.sys.props("backoff", newBackoff(a.Session, msg), nil))
	case describeSession:
		msg.answer(a.describe(msg.info))

	case driverEntered:
		a.entered(ctx, msg.generation)
	case driverLost:
		a.lose(ctx, msg.generation, msg.cause)
	case driverReaped:
		a.lose(ctx, msg.generation, errActorPanic) // Nothing else stops a Lifecycle unasked.
		if msg.generation == a.current {
			a.current = nil
			a.step(ctx, reaped, nil)
		}

	case launchTimer:
		if msg.serial == a.launchSerial {
			a.step(ctx, delayOver, nil)
		}
	case idleTimer:
		a.idleAt = nil
		a.checkIdle(ctx)
	case standbyTimer:
		if a.machine.state == messages.StateReady && a.standby == nil {
			a.standby = a.spawnLifecycle(ctx)
		}

	case *actor.Restarting: // protoactor is about to stop both drivers.
		a.standby = nil
		a.step(ctx, lost, errActorPanic)
	case *actor.Stopping:
		a.stop()
	}
}

func (a *sessionActor) run(ctx actor.Context, c *call) {
	if c.afterPause {
		a.view.RequireCapture()
	}
	if !c.ticket.CompareAndSwap(ticketQueued, ticketStarted) {
		ctx.Send(a.bridge, callDone{c})
		return
	}
	if c.options != nil {
		a.configure(ctx, *c.options)
		c.answer(messages.Result{OK: true})
		ctx.Send(a.bridge, callDone{c})
		return
	}
	j := &job{Session: a.Session, call: c, self: ctx.Self(), config: a.config, view: a.view, label: a.label}
	if a.machine.state == messages.StateReady {
		j.lease = a.current
	}
	a.busy = true
	a.tasks.add(callTask)
	c.reply <- turn{job: j}
}

func (a *sessionActor) configure(ctx actor.Context, options SessionOptions) {
	before := a.config
	if a.config = a.configFrom(options); !a.config.sameDriver(before) {
		a.step(ctx, retired, errReconfigured)
		a.dropStandby(ctx)
	}
}

func (a *sessionActor) entered(ctx actor.Context, g *generation) {
	switch {
	case g == a.standby && g.err != nil:
		a.dropStandby(ctx)
	case g == a.standby:
		g.entered = true
	case g != a.current:
	case g.err == nil:
		a.step(ctx, becameReady, nil)
	case errors.Is(g.err, context.DeadlineExceeded):
		a.step(ctx, startWedged, g.err)
	default:
		a.step(ctx, startFailed, g.err)
	}
}

func (a *sessionActor) lose(ctx actor.Context, g *generation, cause error) {
	switch {
	case g == a.standby:
		a.dropStandby(ctx)
	case g != a.current:
	case a.machine.state == messages.StateStarting:
		a.step(ctx, startFailed, cause)
	default:
		a.step(ctx, lost, cause)
	}
}

// step feeds the machine an event, and performs the effects.
func (a *sessionActor) step(ctx actor.Context, kind eventKind, cause error) {
	before := a.machine
	var fx effects
	a.machine, fx = a.machine.step(event{kind: kind, now: time.Now(), cause: cause})
	if a.machine.state != before.state {
		a.changed(ctx)
	}
	if g := a.current; g != nil && (fx.kill || fx.stop) {
		g.polite.Store(fx.stop)
		ctx.Stop(g.lifecycle)
		if a.machine.state != messages.StateSuspect { // Only a suspect driver's end is waited for.
			a.current = nil
		}
	}
	if fx.stop || fx.launch || fx.launchAfter > 0 {
		a.launchSerial++
		stopTimer(a.launchAt)
	}
	if fx.launchAfter > 0 {
		a.launchAt = a.sys.after(fx.launchAfter, ctx.Self(), launchTimer{a.launchSerial})
	}
	if w := a.waiter; w != nil && (fx.grant || fx.refuse) {
		if a.waiter = nil; fx.grant {
			w.answer(a.current)
		} else {
			w.fail(a.unavailable())
		}
	}
	if fx.launch {
		a.launch(ctx)
	}
}

func (a *sessionActor) launch(ctx actor.Context) {
	if a.standby == nil {
		a.current = a.spawnLifecycle(ctx)
		return
	}
	if a.current, a.standby = a.standby, nil; a.current.entered {
		a.step(ctx, becameReady, nil)
	}
}

func (a *sessionActor) dropStandby(ctx actor.Context) {
	if g := a.standby; g != nil {
		a.standby = nil
		ctx.Stop(g.lifecycle)
	}
}

// changed does what goes with entering a state, and announces it.
func (a *sessionActor) changed(ctx actor.Context) {
	state := a.machine.state
	a.announce(state, a.machine.reason)
	if state != messages.StateReady {
		a.view.Enter(0)
		a.sys.desk.screenshots.keep(a.scope, nil)
		if state == messages.StateIdle || state == messages.StateFailed {
			a.dropStandby(ctx)
		}
		return
	}
	a.current.number = a.machine.generation
	a.sys.events.Publish(messages.Event{Kind: messages.EventGeneration, Session: a.id, Generation: a.current.number, DriverPID: a.current.driver.PID()})
	if a.sys.opts.WarmStandby {
		stopTimer(a.standbyAt)
		a.standbyAt = a.sys.after(standbyDelay, ctx.Self(), standbyTimer{})
	}
	if idle := a.sys.opts.IdleTimeout; idle > 0 && a.idleAt == nil {
		a.idleAt = a.sys.after(idle, ctx.Self(), idleTimer{})
	}
}

// checkIdle re-arms its own timer, which spares each call the cost of a reset.
func (a *sessionActor) checkIdle(ctx actor.Context) {
	left := a.sys.opts.IdleTimeout
	if !a.busy {
		left -= time.Since(a.lastUsed)
	}
	switch {
	case a.machine.state != messages.StateReady:
	case left > 0:
		a.idleAt = a.sys.after(left, ctx.Self(), idleTimer{})
	default:
		a.step(ctx, retired, errIdle)
	}
}

func (a *sessionActor) unavailable() error {
	const prefix = "the driver is not available: "
	err := notSent(messages.CodeDriverUnavailable, prefix+"%v", a.machine.reason)
	if a.machine.state == messages.StateFailed && !errors.Is(a.machine.reason, supervisor.ErrPermanent) {
		err.Message = prefix + "it failed again and again, so restarts pause for " + a.machine.next.Delay.String() +
			" (see `engine doctor`); last: " + a.machine.reason.Error()
	}
	err.Cause = a.machine.reason
	return err
}

func (a *sessionActor) describe(info messages.SessionInfo) messages.SessionInfo {
	info.State, info.Generation = a.machine.state, a.machine.generation
	if a.machine.reason != nil {
		info.Reason = a.machine.reason.Error()
	}
	if info.State == messages.StateReady {
		driver := a.current.driver
		info.DriverPID, info.DriverVersion, info.NoiseLines = driver.PID(), driver.Version(), driver.Noise()
		a.view.Enter(a.current.number)
		info.App, info.WindowTitle = a.view.Target()
	}
	return info
}

// stop comes just before protoactor stops the Lifecycles. A driver that is in
// the middle of a call is killed, so that nothing lands after the close.
func (a *sessionActor) stop() {
	a.stopping = true
	if a.current != nil && a.machine.state == messages.StateReady {
		a.current.polite.Store(!a.busy)
	}
	for _, timer := range []*time.Timer{a.launchAt, a.idleAt, a.standbyAt} {
		stopTimer(timer)
	}
}

func stopTimer(timer *time.Timer) {
	if timer != nil {
		timer.Stop()
	}
}
