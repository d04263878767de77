package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const (
	// setUpPhase follows the phases of driverio's start.
	setUpPhase = "session-setup"
	// farewellLimit bounds the end_session that precedes a polite stop.
	farewellLimit = time.Second
)

// generation is one driver, from its start to its reaping.
type generation struct {
	lifecycle *actor.PID
	config    *sessionConfig

	// Set by the start, and readable once started is closed.
	started chan struct{}
	driver  *driverio.Driver
	env     []string
	err     error

	// Owned by the Session.
	entered bool
	number  uint64 // 0 until it is ready

	// Owned by the start, and then by whichever job is running.
	offered  string // the last label given to start_session
	declared bool   // whether the driver accepted it
	// overdue times each call. A new timer would wake a thread each time.
	overdue *time.Timer

	polite atomic.Bool   // let it exit by itself
	reaped chan struct{} // closed once nothing of it runs
}

// label is what calls carry as their session.
func (g *generation) label() string {
	if g.declared {
		return g.offered
	}
	return ""
}

// Each names its generation, so that news of an old driver cannot touch a new one.
type (
	driverEntered struct{ generation *generation }
	driverReaped  struct{ generation *generation }
	driverLost    struct {
		generation *generation
		cause      error
	}
)

// lifecycle is the Lifecycle actor. It alone starts and reaps its driver, and
// reaps it however the actor comes to stop.
type lifecycle struct {
	*Session
	*generation
	wanted string // the label to declare
	abort  context.CancelFunc
	told   bool        // the Session knows how the start ended
	early  *driverLost // a loss that came before that
}

func (a *sessionActor) spawnLifecycle(ctx actor.Context) *generation {
	g := &generation{config: a.config, started: make(chan struct{}), reaped: make(chan struct{}), overdue: time.NewTimer(0)}
	g.lifecycle = ctx.Spawn(a.sys.props("lifecycle", &lifecycle{Session: a.Session, generation: g, wanted: a.label}, nil, inline()))
	return g
}

func (l *lifecycle) receive(ctx actor.Context, msg any) {
	self, parent := ctx.Self(), ctx.Parent()
	switch msg := msg.(type) {
	case *actor.Started:
		var starting context.Context
		starting, l.abort = context.WithCancel(l.ctx)
		l.tasks.run("a driver's start", func() {
			defer l.sys.send(self, driverEntered{l.generation})
			defer close(l.started)
			l.err = errActorPanic // It stands only if enter panics.
			l.err = l.enter(starting, func(cause error) { l.sys.send(self, driverLost{l.generation, cause}) })
		})
	case driverEntered:
		l.told = true
		ctx.Send(parent, msg)
		if l.early != nil {
			ctx.Send(parent, *l.early)
		}
	case driverLost:
		if l.told {
			ctx.Send(parent, msg)
		} else { // A start that fails kills its driver, and has the better account of why.
			l.early = &msg
		}
	case *actor.Stopping:
		l.abort()
		l.tasks.run("a driver's stop", func() {
			defer l.sys.send(parent, driverReaped{l.generation})
			defer close(l.reaped)
			<-l.started
			l.exit()
		})
	}
}

func (l *lifecycle) enter(ctx context.Context, onExit func(error)) (err error) {
	if l.env, err = l.display.env(ctx, l.config); err != nil {
		return err
	}
	l.driver, err = l.sys.desk.launcher.Start(ctx, driverio.StartOptions{Env: l.env, Unrestricted: l.config.unrestricted, OnExit: onExit})
	if errors.Is(err, driverio.ErrPermanent) {
		return permanent{err}
	}
	if err != nil {
		return err
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, l.sys.opts.CallTimeout)
	defer cancel()
	if err := l.setUp(ctx); err != nil {
		l.driver.Kill()
		// It has been given no text to type yet, so its stderr is safe to log.
		return &driverio.StartError{Phase: setUpPhase, Timings: []driverio.Timing{{Phase: setUpPhase, Took: time.Since(began)}}, Stderr: redact.Text(l.driver.Stderr()), Err: err}
	}
	return nil
}

// setUp fails only if the driver stops answering. A refusal is tolerated, since
// a bounded driver refuses whatever its manifest omits.
func (l *lifecycle) setUp(ctx context.Context) (err error) {
	if l.offered = l.wanted; l.offered != "" {
		if l.declared, err = l.tell(ctx, computer.StartSession(l.offered)); err != nil {
			return err
		}
	}
	cursor := l.config.AgentCursor
	if cursor == nil && !l.driver.Overlay() {
		cursor = new(false)
	}
	for _, req := range computer.SetUp(l.driver.Catalog(), cursor, l.config.DriverSettings) {
		accepted, err := l.tell(ctx, req)
		if err != nil {
			return err
		}
		if !accepted && (l.config.AgentCursor != nil || len(l.config.DriverSettings) > 0) {
			l.sys.log.Warn("the driver refused a setting", "session", l.id, "tool", req.Tool)
		}
	}
	return nil
}

func (l *lifecycle) tell(ctx context.Context, req computer.Request) (accepted bool, err error) {
	args, unsupported := req.Encode(l.driver.Catalog(), l.label())
	if unsupported == nil {
		var reply driverio.Reply
		reply, err = l.driver.Call(ctx, req.Tool, args)
		accepted = err == nil && !reply.IsError
	}
	if isRPCError(err) {
		return false, nil
	}
	return accepted, err
}

func (l *lifecycle) exit() {
	if l.driver == nil {
		return
	}
	if l.polite.Load() && l.farewell() {
		l.driver.Stop()
	}
	l.driver.Kill()
}

// farewell reports whether the driver is still well enough to be left to exit.
func (l *lifecycle) farewell() bool {
	if l.label() == "" {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), min(farewellLimit, l.sys.opts.CallTimeout))
	defer cancel()
	_, err := l.tell(ctx, computer.Request{Tool: "end_session"})
	return err == nil
}

func isRPCError(err error) bool {
	_, ok := errors.AsType[*driverio.RPCError](err)
	return ok
}

// permanent marks an error for the supervisor without changing its text.
type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, supervisor.ErrPermanent} }
