package actors

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/site"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const (
	// setUpPhase follows the phases of driverclient's start.
	setUpPhase = "session-setup"
	// endSessionLimit bounds the end_session that precedes a graceful stop.
	endSessionLimit = time.Second
)

// What a Lifecycle tells its Session. Each names the Lifecycle by number, so
// that news of an old driver cannot touch a new one.
type (
	driverReady struct {
		number     uint64
		generation *worker.Generation
	}
	driverReaped struct{ number uint64 }
)

// What a Lifecycle is told.
type (
	startEnded struct{ err error }
	// driverLost says that the driver has died, or that a worker distrusts it.
	driverLost struct{ cause error }
)

// driverDeps is what a Lifecycle is given. It never changes.
type driverDeps struct {
	launcher    *driverclient.Launcher
	env         []string // what the engine adds to every driver's
	sites       *site.Builder
	desktop     *desktopLink
	callTimeout time.Duration
	open        context.Context
	tasks       *task.Group
	log         *slog.Logger
}

// lifecycle is the Lifecycle actor, which stands for one driver. It fails when
// that driver is lost, and reaps it however the actor comes to stop.
type lifecycle struct {
	*driverDeps
	number uint64
	config *sessionConfig
	label  string // to declare

	generation *worker.Generation // the start's, until started is closed
	started    chan struct{}
	reaped     chan struct{}
	abortStart context.CancelFunc

	ready bool  // the Session has been given the driver
	lost  error // why the driver is not to be trusted
}

func newLifecycle(deps *driverDeps, number uint64, config *sessionConfig, label string) *lifecycle {
	return &lifecycle{driverDeps: deps, number: number, config: config, label: label, started: make(chan struct{}), reaped: make(chan struct{})}
}

func (l *lifecycle) Receive(ctx tree.Context, msg any) {
	t, self, parent := ctx.Tree(), ctx.Self(), ctx.Parent()
	switch msg := msg.(type) {
	case *actor.Started:
		l.generation = &worker.Generation{
			PrivateDaemon: l.config.privateDaemon, Reaped: l.reaped,
			Distrust: func(cause error) { t.Send(self, driverLost{cause}) },
		}
		var starting context.Context
		starting, l.abortStart = context.WithCancel(l.open)
		l.tasks.Go("a driver's start", func() {
			err := tree.ErrPanic // It stands only if start panics.
			defer func() { t.Send(self, startEnded{err}) }()
			defer close(l.started)
			err = l.start(starting)
		})
	case startEnded:
		if msg.err != nil { // A start that fails kills its driver, and has the better account of why.
			l.lost = msg.err
		} else {
			l.ready = true
			ctx.Send(parent, driverReady{l.number, l.generation})
		}
		if l.lost != nil {
			ctx.Fail(l.lost)
		}
	case driverLost:
		l.lost = msg.cause
		if l.ready {
			ctx.Fail(l.lost)
		}
	case *actor.Stopping:
		l.abortStart()
		// A driver in the middle of a call is killed, so that nothing lands after the stop.
		graceful := l.lost == nil && l.generation.Idle.Load()
		l.tasks.Go("a driver's stop", func() {
			defer t.Send(parent, driverReaped{l.number})
			defer close(l.reaped)
			<-l.started
			l.exit(graceful)
		})
	}
}

func (l *lifecycle) start(ctx context.Context) (err error) {
	g := l.generation
	err = l.launch(ctx)
	if isPermanent(err) {
		return permanent{err}
	}
	if err != nil {
		return err
	}
	g.Machine = &process.Machine{Env: g.Driver.LocalEnv(), Desktop: g.Desktop, DesktopEnv: slices.Concat(l.env, l.config.Env)}
	if env := g.Driver.LaunchEnv(); env != nil {
		g.Local = &process.Machine{Env: env, Desktop: g.Desktop, DesktopEnv: g.Machine.DesktopEnv}
	}
	if g.Display = x11.New(g.Machine.Env); g.Desktop != nil {
		g.Display = x11.NewAt(g.Machine.Env, g.Desktop.DialDisplay)
	}
	l.releaseLeftovers(ctx)
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, l.callTimeout)
	defer cancel()
	if err := l.setUp(ctx); err != nil {
		g.Driver.Kill()
		// It has been given no text to type yet, so its stderr is safe to log.
		return &driverclient.StartError{Phase: setUpPhase, Timings: []driverclient.Timing{{Phase: setUpPhase, Took: time.Since(began)}}, Stderr: redact.Text(g.Driver.Stderr()), Err: err}
	}
	return nil
}

// releaseLeftovers lifts the keys and buttons that a killed engine has left down.
func (l *lifecycle) releaseLeftovers(ctx context.Context) {
	if display := l.generation.Display; display != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = display.Release(ctx) // Each input tries again.
	}
}

// launch starts a driver on the session's display, or takes the one that waits on a warm desktop.
func (l *lifecycle) launch(ctx context.Context) (err error) {
	g, config := l.generation, l.config
	options := driverclient.StartOptions{Env: config.Env, Unrestricted: config.unrestricted}
	var spare *site.Spare
	if config.PrivateDesktop {
		place, desk, err := l.desktop.get(ctx, config.Desktop)
		if err != nil {
			return err
		}
		g.Desktop, options = desk, l.sites.StartOptions(desk, config.Env, config.unrestricted)
		spare = place.TakeSpare(config.Env, config.unrestricted)
	}
	g.Env, options.OnExit = options.Env, g.Distrust
	if spare != nil {
		g.Driver = spare.Driver
		spare.OnExit(g.Distrust)
		return nil
	}
	g.Driver, err = l.launcher.Start(ctx, options)
	return err
}

// isPermanent reports whether starting again at once would fail in the same way.
func isPermanent(err error) bool {
	causes := []error{driverclient.ErrPermanent, desktop.ErrUnavailable, desktop.ErrHomeInUse, desktop.ErrNoMemory}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// setUp fails only if the driver stops answering. A refusal is tolerated, since
// a bounded driver refuses whatever its manifest omits.
func (l *lifecycle) setUp(ctx context.Context) error {
	g := l.generation
	if l.label != "" {
		var err error
		g.Declare(l.label, func(req driver.Request) (reply driverclient.Reply, accepted bool) {
			reply, err = l.tell(ctx, req)
			return reply, err == nil && !reply.IsError
		})
		if err != nil {
			return err
		}
	}
	cursor := l.config.AgentCursor
	if cursor == nil && !g.Driver.Overlay() {
		cursor = new(false)
	}
	for _, req := range driver.SetUp(g.Driver.Catalog(), cursor, l.config.DriverSettings) {
		reply, err := l.tell(ctx, req)
		if err != nil {
			return err
		}
		if reply.IsError && (l.config.AgentCursor != nil || len(l.config.DriverSettings) > 0) {
			l.log.Warn("the driver refused a setting", "tool", req.Tool)
		}
	}
	return nil
}

// tell gives a refusal of any kind as a reply with IsError set.
func (l *lifecycle) tell(ctx context.Context, req driver.Request) (driverclient.Reply, error) {
	g, refusal := l.generation, driverclient.Reply{IsError: true}
	args, unsupported := req.Encode(g.Driver.Catalog(), g.Label())
	if unsupported != nil {
		return refusal, nil //nolint:nilerr // A driver that lacks the tool has, in effect, refused it.
	}
	reply, err := g.Driver.Call(ctx, req.Tool, args)
	if _, refused := errors.AsType[*driverclient.RPCError](err); refused {
		return refusal, nil
	}
	return reply, err
}

func (l *lifecycle) exit(graceful bool) {
	running := l.generation.Driver
	if running == nil {
		return
	}
	if display := l.generation.Display; display != nil {
		defer display.Close()
	}
	defer running.Kill()
	if !graceful {
		return
	}
	if err := l.endSession(); err == nil { // It is well enough to be left to exit.
		running.Stop()
	}
}

func (l *lifecycle) endSession() error {
	if l.generation.Label() == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), min(endSessionLimit, l.callTimeout))
	defer cancel()
	_, err := l.tell(ctx, driver.Request{Tool: "end_session"})
	return err
}

// permanent marks an error for the supervisor without changing its text.
type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, supervisor.ErrPermanent} }
