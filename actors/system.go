package actors

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"

	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/logqueue"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const (
	rootTask = "the root actor"
	// closeLimit is well beyond the bounded stop of any child.
	closeLimit = 30 * time.Second
)

// System is one running actor tree.
type System struct {
	opts   Options
	log    *slog.Logger
	logs   *logqueue.Queue
	store  store.Store
	events eventbus.Bus
	tasks  *tasks
	desk   *desk
	agents agentSet

	ctx    context.Context // ends when Close begins
	cancel context.CancelFunc

	actors   *actor.ActorSystem
	root     *actor.PID
	approval *actor.PID

	close func() error
}

// New starts a System. It starts no process: drivers and agents start on first use.
func New(opts Options) (*System, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	logs := new(logqueue.Queue)
	opts.Logger = logs.Wrap(opts.Logger)
	s := &System{opts: opts, log: opts.Logger, logs: logs, store: opts.Store, actors: newActorSystem()}
	if s.agents, err = newAgentSet(s); err != nil {
		return nil, err
	}
	s.tasks = newTasks(rootTask, s.logPanic)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.desk = newDesk(opts)
	s.close = sync.OnceValue(s.shutDown)

	started := make(chan *actor.PID, 1)
	guardian := supervisor.Resume(opts.Restart)
	s.root = s.actors.Root.Spawn(s.props("root", newRoot(s, guardian, started), supervisor.Resume(opts.Restart), actor.WithGuardian(guardian)))
	s.approval = <-started
	return s, nil
}

func newActorSystem() *actor.ActorSystem {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	// The stock subscribers log dead letters whole, typed text included, and
	// leave a goroutine behind for a second. Without them Watch misses an actor
	// that has already stopped, so we do not use it.
	system.EventStream = eventstream.NewEventStream()
	system.EventStream.Subscribe(func(event any) {
		if letter, ok := event.(*actor.DeadLetterEvent); ok {
			drop(letter.Message)
		}
	})
	return system
}

// Subscribe returns the events from now on, until ctx ends or the System closes.
func (s *System) Subscribe(ctx context.Context) <-chan messages.Event { return s.events.Subscribe(ctx) }

// Journal returns the matching entries, oldest first.
func (s *System) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	return s.store.Journal(ctx, filter)
}

// Close ends every call, stops every child and waits for them. Its error names
// whatever would not stop.
func (s *System) Close() error { return s.close() }

func (s *System) shutDown() error {
	s.cancel()
	s.actors.Root.Stop(s.root)
	err := s.tasks.wait(closeLimit + s.opts.Driver.StopTimeout)
	s.desk.close()
	s.agents.close()
	s.events.Close()
	s.actors.Shutdown()
	s.logs.Flush()
	if err != nil {
		return fmt.Errorf("close the engine: %w", err)
	}
	return nil
}

func (s *System) send(to *actor.PID, msg any) { s.actors.Root.Send(to, msg) }

// after sends msg once d has passed. It stands in for protoactor's receive
// timeout, which is a data race.
func (s *System) after(d time.Duration, to *actor.PID, msg any) *time.Timer {
	return time.AfterFunc(d, func() { s.send(to, msg) })
}

// request is a message that is answered with a T.
type request[T any] struct{ reply chan response[T] }

type response[T any] struct {
	value T
	err   error
}

func newRequest[T any]() request[T] { return request[T]{reply: make(chan response[T], 1)} }

func (r request[T]) answer(value T) { offer(r.reply, response[T]{value: value}) }
func (r request[T]) fail(err error) { offer(r.reply, response[T]{err: err}) }
func (r request[T]) drop()          { r.fail(errDropped) }

// await also watches owner, the context of the actor that was asked, because a
// stop overtakes queued messages and they vanish without a dead letter.
func (r request[T]) await(ctx, owner context.Context) (T, error) {
	var got response[T]
	select {
	case got = <-r.reply:
	default: // An inline actor has usually answered already, and this is cheaper.
		select {
		case got = <-r.reply:
		case <-ctx.Done():
			got.err = interrupted(ctx)
		case <-owner.Done():
			got.err = errClosed
		}
	}
	if got.err == error(errDropped) && owner.Err() != nil { //nolint:errorlint // the very value, not its code
		got.err = errClosed
	}
	return got.value, got.err
}
