package actors

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/transfer"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

var (
	errIdle         = errors.New("the session was idle")
	errReconfigured = errors.New("the session's display, mode or driver settings changed")
	errRestarted    = errors.New("an actor of the session panicked")
)

type (
	runCall struct {
		*sessionCall
		config      *sessionConfig
		mustCapture bool
		browsers    []surface.Browser
		given       []messages.Secret
	}
	// completePause answers a Pause once no key or button is down, and no input can land.
	completePause struct {
		tree.Request[struct{}]
		lostInput time.Time // as in bridgeMemory
	}
	reconfigure struct{ config *sessionConfig }
	needDriver  struct {
		tree.Request[*worker.Generation]
	}
	idleTimer struct{}
)

// sessionDeps is what a Session actor is given. It never changes.
type sessionDeps struct {
	id, scope string
	open      context.Context // ends when the session begins to close
	tasks     *task.Group
	log       *slog.Logger
	events    *eventbus.Bus

	restart       supervisor.Policy
	warmStandby   bool
	idleTimeout   time.Duration
	cliRetryDelay time.Duration

	drivers   driverDeps
	workers   *worker.Shared
	transfers *transfer.Table
	entered   *secret.Used
	takeSeat  func(ctx context.Context, display string) (leave func(), err error)
}

// sessionCounts outlives a restart of the Session, so that no number is used twice.
type sessionCounts struct {
	instances   int
	lifecycles  uint64
	generations uint64 // drivers that have become ready
}

// sessionActor is the Session actor. It holds what the session has observed,
// starts a worker for each call, and keeps a driver ready for it.
type sessionActor struct {
	*sessionDeps
	counts  *sessionCounts
	machine machine
	config  *sessionConfig // nil until the first call
	state   worker.State   // lent to the running worker

	running  *sessionCall
	borrower *sessionLink // nil unless the state is lent
	waiter   *needDriver
	lastUsed time.Time
	idleAt   tree.Timer

	current, standby *driverChild // either may be nil
	replacer         *supervisor.Replacer
	standbyReplacer  *supervisor.Replacer // its failures do not count against the session
	launchAt         tree.Timer
	launchSerial     int
	standbyAt        tree.Timer
}

func newSessionActor(deps *sessionDeps, counts *sessionCounts) *sessionActor {
	return &sessionActor{
		sessionDeps: deps, counts: counts,
		machine: machine{state: messages.StateIdle}, state: worker.State{Label: "deskhand-" + deps.scope},
	}
}

func (a *sessionActor) Receive(ctx tree.Context, msg any) {
	a.takeBack()
	switch msg := msg.(type) {
	case *actor.Started:
		a.start(ctx)
	case runCall:
		a.run(ctx, msg)
	case reconfigure:
		a.configure(ctx, msg.config)
	case completePause:
		a.completePause(msg)
	case describeSession:
		a.describe(msg)

	case needDriver:
		if a.running == nil { // It is from the worker of an earlier instance, whose call has failed.
			msg.Drop()
			return
		}
		a.waiter = &msg
		a.step(ctx, event{kind: needed})
	case cliCall:
		ctx.Spawn("backoff", func() tree.Actor { return newBackoff(msg, a.tasks, a.cliRetryDelay, a.workers.CallTimeout) })

	case driverReady:
		a.driverReady(ctx, msg)
	case supervisor.Failure:
		a.driverFailed(ctx, msg)
	case driverReaped:
		if a.current.is(msg.number) {
			a.current = nil
			a.step(ctx, event{kind: reaped})
		}

	case launchTimer:
		if msg.serial == a.launchSerial {
			a.step(ctx, event{kind: delayOver})
		}
	case standbyTimer:
		if a.machine.state == messages.StateReady && a.standby == nil {
			a.standby = a.spawnLifecycle(ctx)
		}
	case idleTimer:
		a.checkIdle(ctx)

	case *actor.Stopping:
		a.stop()
	}
}

func (a *sessionActor) start(ctx tree.Context) {
	t, self := ctx.Tree(), ctx.Self()
	tell := func(failure supervisor.Failure) { t.Send(self, failure) }
	a.replacer, a.standbyReplacer = supervisor.Replace(a.restart, tell), supervisor.Replace(a.restart, tell)
	a.counts.instances++
	if a.counts.instances > 1 { // Whatever the last instance knew of the screen has gone with it.
		a.state.View.RequireCapture()
		a.machine.reason = errRestarted
		a.enterState(ctx)
	}
}

// completePause leaves a driver that is not ready to its Lifecycle, which releases all as it stops.
func (a *sessionActor) completePause(msg completePause) {
	var display *x11.Display
	if a.machine.state == messages.StateReady {
		display = a.current.generation.Display
	}
	view := a.state.View
	a.tasks.Go("pause", func() {
		defer msg.Drop() // It counts only after a panic.
		if display != nil {
			ctx, cancel := context.WithTimeout(a.open, 2*time.Second)
			defer cancel()
			_ = display.Release(ctx) // A server that does not answer is of no use to a person either.
		}
		if since := cmp.Or(msg.lostInput, view.AwaitLanding(a.open)); !since.IsZero() {
			msg.Fail(errMayStillLand(since))
			return
		}
		msg.Answer(struct{}{})
	})
}

func errMayStillLand(since time.Time) error {
	return &messages.Error{
		Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Cause: computer.ErrMayStillLand,
		Message: "the session is paused, but an unanswered input from " + time.Since(since).Round(time.Second).String() +
			" ago may still land: the process that executes it is not the engine's to stop",
	}
}

func (a *sessionActor) run(ctx tree.Context, msg runCall) {
	a.configure(ctx, msg.config)
	if msg.mustCapture {
		a.state.View.RequireCapture()
	}
	a.borrower = &sessionLink{deps: a.sessionDeps, config: a.config, tree: ctx.Tree(), session: ctx.Self(), bridge: ctx.Parent()}
	w := &worker.Worker{Job: worker.Job{
		Shared: a.workers, SessionID: a.id, Scope: a.scope, Options: &a.config.Options, Transfers: a.transfers, Launched: msg.browsers,
		Session: a.borrower, Command: msg.command, Ticket: msg.Call, Began: msg.began, State: a.state, PrivatelyEntered: a.entered,
		Given: msg.given, Errand: msg.errand,
	}}
	if a.machine.state == messages.StateReady {
		w.Ready = a.current.generation
	}
	a.running = msg.sessionCall
	msg.Run(a.tasks, a.log, "call "+msg.command.CallID, withDesktopNotes{w, a.sessionDeps, a.config, msg.command})
}

// takeBack collects the state, if its worker has returned it. It comes before
// whatever else the Session does.
func (a *sessionActor) takeBack() {
	if a.borrower == nil {
		return
	}
	state := a.borrower.returned.Load()
	if state == nil {
		return
	}
	if a.machine.state == messages.StateReady && state.Served == a.counts.generations {
		a.replacer.Succeed()
	}
	state.Served = 0
	a.state, a.lastUsed, a.borrower = state.State, state.at, nil
}

func (a *sessionActor) configure(ctx tree.Context, config *sessionConfig) {
	before := a.config
	a.config = config
	if before != nil && before != config && !config.sameDriver(before) {
		a.step(ctx, event{kind: retired, cause: errReconfigured})
		a.dropStandby(ctx)
	}
}

// checkIdle sets its own timer again, which spares each call the cost of that.
func (a *sessionActor) checkIdle(ctx tree.Context) {
	left := a.idleTimeout
	if a.running == nil || a.running.IsOver() {
		left -= time.Since(a.lastUsed)
	}
	switch {
	case a.machine.state != messages.StateReady:
	case left > 0:
		a.idleAt.Set(ctx, left, idleTimer{})
	default:
		a.step(ctx, event{kind: retired, cause: errIdle})
	}
}

func (a *sessionActor) describe(msg describeSession) {
	info, config := *msg.info, msg.config
	if desk := a.drivers.desktop.last(config); desk != nil {
		info.Display, info.Desktop = desk.Display(), desk.Info()
	} else if !config.PrivateDesktop {
		info.Display = config.display
	}
	info.Client, info.Owner = config.Client, config.Owner
	info.State, info.Generation = a.machine.state, a.counts.generations
	if a.machine.reason != nil {
		info.Reason = a.machine.reason.Error()
	}
	if info.State == messages.StateReady {
		driver := a.current.generation.Driver
		info.DriverPID, info.DriverVersion, info.NoiseLines = driver.PID(), driver.Version(), driver.Noise()
		a.state.View.Enter(info.Generation)
		info.App, info.WindowTitle = a.state.View.Target()
		info.WindowTitle = a.workers.EnteredOn(&a.config.Options, a.entered).Mask().Text(info.WindowTitle)
	}
	msg.Answer(info)
}

// stop comes just before protoactor stops the Lifecycles, for a close or a restart.
func (a *sessionActor) stop() {
	a.launchAt.Stop()
	a.standbyAt.Stop()
	a.idleAt.Stop()
	if a.running != nil {
		a.running.Drop()
		a.running.Cancel(a.running.whyLost())
	}
}
