package actors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

type (
	openSession struct {
		tree.Request[*localSession]
		id       string
		existing bool // fail rather than open one
	}
	sessionClosed struct{ id string }
	listSessions  struct {
		tree.Request[[]*localSession]
	}
	// findService asks for the one actor of a key, which is spawned on first use
	// and lasts as long as the engine.
	findService struct {
		tree.Request[*actor.PID]
		name, key string
		produce   func() tree.Actor
	}
)

// root is the directory of sessions, seats and agent pools, and their supervisor.
type root struct {
	guardian, children *supervisor.Strategy
	keepers            *supervisor.Strategy
	maxSessions        int
	spawnSession       func(ctx tree.Context, id string) *localSession
	started            func(tree.Context)
	stopped            func()

	sessions map[string]*localSession
	services map[string]*actor.PID
}

// Strategy resumes Desktops, since a restart would end every desktop's apps.
func (r *root) Strategy(child *actor.PID) actor.SupervisorStrategy {
	if child.Equal(r.services[desktopsName+"/"]) {
		return r.keepers
	}
	return r.children
}

func (r *root) Receive(ctx tree.Context, msg any) {
	switch msg := msg.(type) {
	case *actor.Started:
		r.started(ctx)
	case openSession:
		r.open(ctx, msg)
	case sessionClosed:
		if s := r.sessions[msg.id]; s != nil && s.isClosing() {
			delete(r.sessions, msg.id)
		}
	case listSessions:
		msg.Answer(slices.Collect(maps.Values(r.sessions)))
	case findService:
		key := msg.name + "/" + msg.key
		if r.services[key] == nil {
			r.services[key] = ctx.Spawn(msg.name, msg.produce)
		}
		msg.Answer(r.services[key])
	case *actor.Stopping:
		r.guardian.Close()
		r.keepers.Close()
		r.children.Close()
	case *actor.Stopped:
		r.stopped()
	}
}

func (r *root) open(ctx tree.Context, msg openSession) {
	if s := r.sessions[msg.id]; s != nil && !s.isClosing() {
		msg.Answer(s)
		return
	}
	if msg.existing {
		msg.Fail(fmt.Errorf("session %q: %w", msg.id, ErrNotFound))
		return
	}
	if len(r.sessions) >= r.maxSessions {
		maps.DeleteFunc(r.sessions, func(_ string, s *localSession) bool { return s.isClosing() })
	}
	if len(r.sessions) >= r.maxSessions {
		msg.Fail(callerr.NotSent(messages.CodeOverloaded, "%d sessions are open; close some, or raise MaxSessions", r.maxSessions))
		return
	}
	r.sessions[msg.id] = r.spawnSession(ctx, msg.id)
	msg.Answer(r.sessions[msg.id])
}

// askRoot sends the message that build makes, and waits for its answer. Asking
// twice does no harm, so it asks once more after a panic.
func askRoot[T any](ctx context.Context, e *Engine, build func(tree.Request[T]) any) (answer T, err error) {
	for range 2 {
		request := tree.NewRequest[T]()
		e.tree.Send(e.root, build(request))
		answer, err = request.Await(ctx, e.open)
		if !errors.Is(err, callerr.ErrPanic) {
			break
		}
	}
	return answer, err
}

// service returns the root's child of this name and key, spawning it on first use.
func (e *Engine) service(ctx context.Context, name, key string, produce func() tree.Actor) (*actor.PID, error) {
	return askRoot(ctx, e, func(r tree.Request[*actor.PID]) any { return findService{r, name, key, produce} })
}
