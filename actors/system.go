package actors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/boundedstore"
	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/gate"
	"github.com/deskhand-engine/deskhand/actors/internal/screenshots"
	"github.com/deskhand-engine/deskhand/actors/internal/site"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/logqueue"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const (
	rootTask = "the root actor"
	// closeLimit is well beyond the bounded stop of any child.
	closeLimit = 30 * time.Second
	tracerName = "github.com/deskhand-engine/deskhand"
)

// System is one running actor tree. It wires the actors together, and none of
// them knows it.
type System struct {
	opts   Options
	logs   *logqueue.Queue
	events *eventbus.Bus
	steps  *eventbus.Bus // apart from the events, since steps hold titles and pictures
	tasks  *task.Group

	open      context.Context // ends when Close begins
	beginStop context.CancelFunc
	close     func() error

	tree     *tree.Tree
	root     *actor.PID
	gate     *gate.Gate
	launcher *driverio.Launcher
	sites    *site.Builder
	workers  *worker.Shared
	agents   map[string]*Agent
	fleet    port.Directory // nil where sessions run in this process
}

// New starts a System. Only warm desktops start with it: drivers and agents start on first use.
func New(opts Options) (*System, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &System{opts: opts, logs: new(logqueue.Queue), events: new(eventbus.Bus), steps: new(eventbus.Bus)}
	log := s.logs.Wrap(opts.Logger)
	s.tasks = task.NewGroup(rootTask, log)
	s.opts.Logger, s.opts.Store = log, boundedstore.Wrap(opts.Store, s.tasks, log)
	launchers, err := agentLaunchers(&s.opts)
	if err != nil {
		return nil, err
	}
	for _, warning := range opts.Policy.Warnings(slices.Sorted(maps.Keys(launchers))) {
		log.Warn("an approval rule has no effect", "reason", warning)
	}
	s.open, s.beginStop = context.WithCancel(context.Background())
	s.close = sync.OnceValue(s.shutDown)
	s.tree = tree.New(log, opts.Trace)
	s.launcher = driverio.NewLauncher(opts.Driver, log)
	s.sites = site.NewBuilder(s.launcher, opts.Driver, slices.Clone(opts.DesktopReadable))
	s.gate = &gate.Gate{
		Tree: s.tree, Actor: s.spawnRoot(), Policy: &s.opts.Policy, Store: s.opts.Store,
		Tracer: opts.TracerProvider.Tracer(tracerName), Open: s.open,
	}
	s.workers = s.sharedByWorkers()
	s.agents = map[string]*Agent{}
	for name, launcher := range launchers {
		s.agents[name] = s.newAgent(launcher)
	}
	if opts.Fleet != nil {
		if err := s.attachFleet(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	if opts.WarmDesktops > 0 {
		if _, err := s.desktopsActor(context.Background()); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// spawnRoot starts the root, and returns the address of its Approval actor.
func (s *System) spawnRoot() *actor.PID {
	started := make(chan *actor.PID, 1)
	// The root is only a directory. It goes on after a panic, since a restart
	// would end every session.
	guardian := supervisor.Resume(s.opts.Restart)
	s.root = s.tree.SpawnRoot("root", &root{
		guardian: guardian, keepers: supervisor.Resume(s.opts.Restart), children: supervisor.Restart(s.opts.Restart),
		maxSessions: s.opts.MaxSessions, spawnSession: s.spawnSession,
		started: func(ctx tree.Context) {
			started <- ctx.Spawn("approval", func() tree.Actor {
				return newApprovalActor(&s.opts.Policy, s.opts.Approver, s.events, s.opts.Logger)
			})
		},
		stopped:  func() { s.tasks.Done(rootTask) },
		sessions: map[string]*localSession{}, services: map[string]*actor.PID{},
	}, guardian)
	return <-started
}

func (s *System) sharedByWorkers() *worker.Shared {
	opts := &s.opts
	return &worker.Shared{
		Tool: computer.Settings{
			Store: opts.Store, Log: opts.Logger, Deny: opts.Policy.Deny, OS: s.launcher.OS(), MaxElements: *opts.MaxElements,
			Patience: 2 * opts.CallTimeout, PageIsLive: opts.Policy.Queue,
		},
		Gate: s.gate, Tracer: s.gate.Tracer, Screenshots: &screenshots.Cache{Budget: opts.CaptureBudget},
		Driver: opts.Driver, CallTimeout: opts.CallTimeout,
		Step: func(step string) { s.tree.Step("worker", step) },
	}
}

// Subscribe returns the events from now on, until ctx ends or the System closes.
func (s *System) Subscribe(ctx context.Context) <-chan messages.Event { return s.events.Subscribe(ctx) }

// announce logs and publishes the end of a call.
func (s *System) announce(event messages.Event) {
	call.Log(s.opts.Logger, event)
	s.events.Publish(event)
}

// Store returns the store, with its calls bounded.
func (s *System) Store() store.Store { return s.opts.Store }

// Journal returns the matching entries, oldest first.
func (s *System) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	if s.fleet != nil {
		return s.fleet.Journal(ctx, filter)
	}
	return s.opts.Store.Journal(ctx, filter)
}

// Close ends every call, stops every child and waits for them. Its error names
// whatever would not stop.
func (s *System) Close() error { return s.close() }

func (s *System) shutDown() error {
	if s.fleet != nil {
		s.fleet.Detach()
	}
	s.beginStop()
	s.tree.Stop(s.root)
	err := s.tasks.Wait(closeLimit + s.opts.Driver.StopTimeout)
	s.launcher.Close()
	for _, agent := range s.agents {
		agent.launcher.Close()
	}
	s.events.Close()
	s.steps.Close()
	s.tree.Shutdown()
	s.logs.Flush()
	if err != nil {
		return fmt.Errorf("close the engine: %w", err)
	}
	return nil
}
