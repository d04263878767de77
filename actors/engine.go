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
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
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

// Engine runs desktop sessions and agents behind one approval gate. It is safe
// for concurrent use.
type Engine struct {
	config Config
	logs   *logqueue.Queue
	events *eventbus.Bus
	steps  *eventbus.Bus // apart from the events, since steps hold titles and pictures
	all    *eventbus.Bus // both, in one order
	tasks  *task.Group

	open      context.Context // ends when Close begins
	beginStop context.CancelFunc
	close     func() error

	tree     *tree.Tree
	root     *actor.PID
	access   *access.List
	gate     *gate.Gate
	launcher *driverclient.Launcher
	sites    *site.Builder
	workers  *worker.Shared
	agents   map[string]*Agent
	fleet    port.Directory // nil where sessions run in this process
}

// New returns an Engine. Apart from Config.WarmDesktops it starts no process:
// drivers and agents start on first use. Close it when done.
func New(config Config) (*Engine, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	all := new(eventbus.Bus)
	e := &Engine{config: config, logs: new(logqueue.Queue), events: &eventbus.Bus{Also: all}, steps: &eventbus.Bus{Also: all}, all: all}
	log := e.logs.Wrap(config.Logger)
	e.tasks = task.NewGroup(rootTask, log)
	e.config.Logger, e.config.Store = log, boundedstore.Wrap(config.Store, e.tasks, log)
	launchers, err := agentLaunchers(&e.config)
	if err != nil {
		return nil, err
	}
	for _, warning := range config.Policy.Warnings(slices.Sorted(maps.Keys(launchers))) {
		log.Warn("an approval rule has no effect", "reason", warning)
	}
	e.open, e.beginStop = context.WithCancel(context.Background())
	e.access = access.NewList(e.open, e.config.Store)
	e.close = sync.OnceValue(e.shutDown)
	e.tree = tree.New(log, config.Trace)
	e.launcher = driverclient.NewLauncher(config.Driver, log)
	e.sites = site.NewBuilder(e.launcher, config.Driver, slices.Clone(config.DesktopReadable), append([]string{config.StateDir}, config.DesktopHidden...))
	e.gate = &gate.Gate{
		Tree: e.tree, Actor: e.spawnRoot(), Policy: &e.config.Policy, Store: e.config.Store,
		Tracer: config.TracerProvider.Tracer(tracerName), Open: e.open,
	}
	e.workers = e.sharedByWorkers()
	e.agents = map[string]*Agent{}
	for name, launcher := range launchers {
		e.agents[name] = e.newAgent(launcher)
	}
	if config.Fleet != nil {
		if err := e.attachFleet(); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	if config.WarmDesktops > 0 {
		if _, err := e.desktopsActor(context.Background()); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	return e, nil
}

// spawnRoot starts the root, and returns the address of its Approval actor.
func (e *Engine) spawnRoot() *actor.PID {
	started := make(chan *actor.PID, 1)
	// The root is only a directory. It goes on after a panic, since a restart
	// would end every session.
	guardian := supervisor.Resume(e.config.Restart)
	e.root = e.tree.SpawnRoot("root", &root{
		guardian: guardian, keepers: supervisor.Resume(e.config.Restart), children: supervisor.Restart(e.config.Restart),
		maxSessions: e.config.MaxSessions, spawnSession: e.spawnSession,
		started: func(ctx tree.Context) {
			started <- ctx.Spawn("approval", func() tree.Actor {
				return newApprovalActor(&e.config.Policy, e.config.Approver, e.events, e.config.Logger)
			})
		},
		stopped:  func() { e.tasks.Done(rootTask) },
		sessions: map[string]*localSession{}, services: map[string]*actor.PID{},
	}, guardian)
	return <-started
}

func (e *Engine) sharedByWorkers() *worker.Shared {
	config := &e.config
	return &worker.Shared{
		Tool: computer.Settings{Store: config.Store, Deny: config.Policy.Deny, MaxElements: *config.MaxElements, PageIsLive: config.Policy.Queue, EngineSecrets: config.Secrets},
		Gate: e.gate, Tracer: e.gate.Tracer, Screenshots: &screenshots.Cache{Budget: config.CaptureBudget},
		OS: e.launcher.OS(), Log: config.Logger, CallTimeout: config.CallTimeout,
		Step: func(step string) { e.tree.Step("worker", step) },
	}
}

// Subscribe returns the events from now on, in order. The channel closes when
// ctx ends or the Engine closes. A subscriber never slows a session: one that
// falls 1,024 events behind gets a messages.EventMissed in place of the rest.
func (e *Engine) Subscribe(ctx context.Context) <-chan messages.Event { return e.events.Subscribe(ctx) }

// announce logs and publishes the end of a call.
func (e *Engine) announce(event messages.Event) {
	call.Log(e.config.Logger, event)
	e.events.Publish(event)
}

// Store returns the engine's store, whose calls then end with their context.
// Package server keeps its own records there.
func (e *Engine) Store() store.Store { return e.config.Store }

// Journal returns the matching entries, oldest first.
func (e *Engine) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	if e.fleet != nil {
		return e.fleet.Journal(ctx, filter)
	}
	return e.config.Store.Journal(ctx, filter)
}

// Close ends every call, stops every child and waits for them. Its error names
// whatever would not stop. It may be called more than once.
func (e *Engine) Close() error { return e.close() }

func (e *Engine) shutDown() error {
	if e.fleet != nil {
		e.fleet.Detach()
	}
	e.beginStop()
	e.tree.Stop(e.root)
	err := e.tasks.Wait(closeLimit + e.config.Driver.StopTimeout)
	e.launcher.Close()
	for _, agent := range e.agents {
		agent.launcher.Close()
	}
	e.events.Close()
	e.steps.Close()
	e.all.Close()
	e.tree.Shutdown()
	e.logs.Flush()
	if err != nil {
		return fmt.Errorf("close the engine: %w", err)
	}
	return nil
}
