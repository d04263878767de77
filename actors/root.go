package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const maxSessionID = 256

type (
	openSession struct {
		request[*Session]
		id       string
		existing bool // fail rather than open one
	}
	closeSession struct{ session *Session }
	listSessions struct{ request[[]*Session] }
	// findService asks for the one actor of a name, which is spawned on first use.
	findService struct {
		request[*actor.PID]
		name  string
		props func() *actor.Props
	}
)

// root is the directory of sessions, seats and agent pools, and their supervisor.
type root struct {
	sys      *System
	guardian *supervisor.Strategy
	started  chan<- *actor.PID // gets the Approval actor
	stopping bool

	sessions map[string]*Session
	seats    map[string]*seatUse
	services map[string]*actor.PID
}

// seatUse lets a Seat stop when nobody holds or wants it.
type seatUse struct {
	pid    *actor.PID
	claims map[*seatClaim]bool
}

func newRoot(sys *System, guardian *supervisor.Strategy, started chan<- *actor.PID) *root {
	return &root{
		sys: sys, guardian: guardian, started: started,
		sessions: map[string]*Session{}, seats: map[string]*seatUse{}, services: map[string]*actor.PID{},
	}
}

func (r *root) receive(ctx actor.Context, msg any) {
	switch msg.(type) {
	case *actor.Started:
		r.started <- ctx.Spawn(r.sys.props("approval", newGatekeeper(r.sys), nil, inline()))
	case *actor.Stopping:
		r.stopping = true
		r.guardian.Close()
	case *actor.Stopped:
		r.sys.tasks.done(rootTask)
	default:
		if r.stopping { // A child spawned now would never be stopped.
			drop(msg)
			return
		}
		r.serve(ctx, msg)
	}
}

func (r *root) serve(ctx actor.Context, msg any) {
	switch msg := msg.(type) {
	case openSession:
		r.open(ctx, msg)
	case closeSession:
		if r.sessions[msg.session.id] == msg.session {
			delete(r.sessions, msg.session.id)
		}
		ctx.Stop(msg.session.bridge)
	case listSessions:
		msg.answer(slices.Collect(maps.Values(r.sessions)))
	case findService:
		if r.services[msg.name] == nil {
			r.services[msg.name] = ctx.Spawn(msg.props())
		}
		msg.answer(r.services[msg.name])
	case takeSeat:
		use := r.seats[msg.display]
		if use == nil {
			use = &seatUse{pid: ctx.Spawn(r.sys.props("seat", &seat{}, nil)), claims: map[*seatClaim]bool{}}
			r.seats[msg.display] = use
		}
		use.claims[msg.seatClaim] = true
		ctx.Send(use.pid, msg)
	case leaveSeat:
		if use := r.seats[msg.display]; use != nil {
			ctx.Send(use.pid, msg)
			if delete(use.claims, msg.seatClaim); len(use.claims) == 0 {
				ctx.Stop(use.pid)
				delete(r.seats, msg.display)
			}
		}
	}
}

func (r *root) open(ctx actor.Context, msg openSession) {
	if open := r.sessions[msg.id]; open != nil && open.ctx.Err() == nil {
		msg.answer(open)
		return
	}
	if msg.existing {
		msg.fail(fmt.Errorf("session %q: %w", msg.id, ErrNotFound))
		return
	}
	if limit := r.sys.opts.MaxSessions; len(r.sessions) >= limit {
		msg.fail(notSent(messages.CodeOverloaded, "%d sessions are open; close some, or raise MaxSessions", limit))
		return
	}
	r.sessions[msg.id] = spawnSession(ctx, r.sys, msg.id)
	msg.answer(r.sessions[msg.id])
}

// Session returns the session with this id, opening it if need be.
func (s *System) Session(id string) (*Session, error) {
	if id == "" || len(id) > maxSessionID || visible.Text(id) != id {
		return nil, notSent(messages.CodeInvalidAction, "a session id must be 1 to %d bytes of printable text", maxSessionID)
	}
	return s.askRootFor(openSession{newRequest[*Session](), id, false})
}

// FindSession returns the open session with this id, or ErrNotFound.
func (s *System) FindSession(id string) (*Session, error) {
	return s.askRootFor(openSession{newRequest[*Session](), id, true})
}

func (s *System) askRootFor(msg openSession) (*Session, error) {
	s.send(s.root, msg)
	return msg.await(context.Background(), s.ctx)
}

// Sessions describes the open sessions, ordered by id.
func (s *System) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	msg := listSessions{newRequest[[]*Session]()}
	s.send(s.root, msg)
	sessions, err := msg.await(ctx, s.ctx)
	if err != nil {
		return nil, err
	}
	infos := make([]messages.SessionInfo, 0, len(sessions))
	for _, session := range sessions {
		info, err := session.Info(ctx)
		if err != nil {
			return nil, err
		}
		if info.State != messages.StateClosed {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b messages.SessionInfo) int { return strings.Compare(a.ID, b.ID) })
	return infos, nil
}

// service returns the root's child of this name, spawning it on first use.
func (s *System) service(ctx context.Context, name string, props func() *actor.Props) (*actor.PID, error) {
	msg := findService{newRequest[*actor.PID](), name, props}
	s.send(s.root, msg)
	return msg.await(ctx, s.ctx)
}
