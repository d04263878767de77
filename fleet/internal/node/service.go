package node

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// service holds the sessions of one node id, and hands them the gate's commands.
type service struct {
	id     string
	engine *actors.Engine

	mu       sync.Mutex
	ended    bool
	sessions map[string]*session // by id
}

type session struct {
	wire.Held
	port port.Port
	// close returns once nothing is left of the session.
	close func() port.Reply
}

// Notice implements link.Handler. A gate sends none.
func (*service) Notice(link.Message) {}

// Serve implements link.Handler.
func (s *service) Serve(ctx context.Context, conn *link.Conn, m link.Message) link.Message {
	switch m.Kind {
	case wire.KindCommand:
		return wire.Serve(m, func(cmd wire.Command) wire.Answer { return s.run(ctx, conn, cmd) })
	case wire.KindList:
		answer := wire.Answer{Reply: port.Done(nil)}
		for _, held := range s.all() {
			answer.Held = append(answer.Held, held.Held)
		}
		return answer.Message()
	}
	return wire.Unsupported(m, nil)
}

func (s *service) run(ctx context.Context, conn *link.Conn, cmd wire.Command) wire.Answer {
	held, err := s.find(ctx, cmd.Session, cmd.Open)
	switch {
	case cmd.Command.Op == port.Close && err != nil:
		return wire.Answer{Reply: port.Done(nil)}
	case cmd.Command.Op == port.Close:
		return wire.Answer{Reply: held.close()}
	case err != nil:
		return wire.Answer{Reply: cmd.Command.Failed(err)}
	}
	c := &call{node: s.id, conn: conn, policy: cmd.Policy, trouble: cmd.Trouble, free: cmd.Free}
	ctx, c.cancel = context.WithCancelCause(context.WithValue(ctx, callKey{}, c))
	defer c.cancel(nil)
	cmd.Command.Gate = c
	reply := held.port.Send(ctx, cmd.Command)
	if errors.Is(context.Cause(ctx), errCutOff) {
		wire.Blame(&reply.Result, wire.NotSent(messages.CodeNodeUnreachable, "%v", errCutOff))
	}
	if cmd.Open && !reply.Result.OK {
		held.close()
	}
	return wire.Answer{Reply: reply, Entries: c.recorded()}
}

// find never opens a session unasked: a desktop that is gone is not replaced in silence.
func (s *service) find(ctx context.Context, wanted wire.Held, open bool) (*session, error) {
	for {
		held, err := s.lookUp(wanted, open && ctx.Err() == nil)
		switch {
		case err != nil:
			return nil, err
		case held != nil && held.Scope == wanted.Scope:
			return held, nil
		case !open:
			return nil, wire.Lost(s.id)
		case held == nil || ctx.Err() != nil:
			return nil, wire.NotSent(messages.CodeCancelled, "the caller gave up while its session was being opened")
		}
		held.close() // The gate closed it while this node was out of reach, and has used its id again.
	}
}

func (s *service) lookUp(wanted wire.Held, open bool) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.sessions[wanted.ID]; held != nil || !open || s.ended {
		return held, nil
	}
	handle, err := s.engine.Session(wanted.ID)
	if err != nil {
		return nil, err
	}
	held := &session{Held: wanted, port: actors.PortOf(handle)}
	held.close = sync.OnceValue(func() port.Reply {
		reply := held.port.Send(context.Background(), port.Command{Op: port.Close})
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, held.ID)
		return reply
	})
	s.sessions[held.ID] = held
	return held, nil
}

func (s *service) all() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.sessions))
}

// end closes every session, and opens no more.
func (s *service) end() {
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, held := range s.all() {
		closing.Go(func() { held.close() })
	}
	closing.Wait()
}
