package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// Bar refuses the calls and turns of one owner or of everyone with the code
// barred, and cancels those in progress. Their sessions stay open. It lasts until
// Lift, and takes hold within a second in other engines that share the store. A
// bar of a token is for package server to enforce.
func (e *Engine) Bar(ctx context.Context, bar messages.Bar) error { return e.access.Bar(ctx, bar) }

// Lift removes the bar of this kind and name, or gives ErrNotFound.
func (e *Engine) Lift(ctx context.Context, bar messages.Bar) error { return e.access.Lift(ctx, bar) }

// Bars returns the bars, oldest first.
func (e *Engine) Bars(ctx context.Context) ([]messages.Bar, error) {
	rules, err := e.access.Read(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Clone(rules.Bars), nil
}

// AccessOf returns an engine's rules, by which a server knows its tokens.
func AccessOf(e *Engine) *access.List { return e.access }

// EngineOf returns a session's engine, for a server that is given only the session.
func EngineOf(s *Session) *Engine { return s.engine }

func (e *Engine) isBarred(info messages.SessionInfo) bool {
	return info.State != messages.StateClosed && e.access.Last().CheckOwner(info.Owner) != nil
}

// Stop is Close for good. It also cancels each turn that names the session. From
// then on its calls and turns fail with the code stopped, and the Engine does not
// open its id again.
func (s *Session) Stop() error {
	if s.engine.access.Stop(s.id) {
		s.engine.events.Publish(messages.Event{Kind: messages.EventStop, Session: s.id})
	}
	return s.Close()
}

// Stopped reports whether Stop was called for the session.
func (s *Session) Stopped() bool { return s.engine.access.IsStopped(s.id) }

// admit is for each command that uses the screen, or would start a driver or a desktop.
func (s *Session) admit(ctx context.Context) (_ context.Context, done func(), _ error) {
	if s.owner.Load() == nil && s.engine.access.Recent(ctx).BarsAnOwner() {
		info, err := s.Info(ctx) // Another handle may have configured it.
		if err != nil {
			return nil, nil, err
		}
		return s.engine.access.Admit(ctx, s.id, func(rules *access.Rules) error { return rules.CheckOwner(info.Owner) })
	}
	return s.engine.access.Admit(ctx, s.id, func(rules *access.Rules) error {
		owner, _ := s.owner.Load().(string)
		return rules.CheckOwner(owner)
	})
}

// sendIfAdmitted is send for the commands of admit.
func (s *Session) sendIfAdmitted(ctx context.Context, cmd port.Command) port.Reply {
	admitted, done, err := s.admit(ctx)
	if err != nil {
		reply := cmd.Failed(err)
		reply.Result.CallID = cmd.CallID
		if cmd.UsesScreen() {
			s.engine.announce(actionEvent(s.id, &reply.Result, time.Now()))
		}
		return reply
	}
	defer done()
	reply := s.send(admitted, cmd)
	// The close can reach a call before its context's end does, and a node hears no cause at all.
	if refusal := refusalOf(admitted); refusal != nil && (reply.Result.Code == messages.CodeClosed || reply.Result.Code == messages.CodeCancelled) {
		reply.Result.Code, reply.Result.Message = refusal.Code, refusal.Message
	}
	return reply
}

// refusalOf returns the refusal that has ended ctx, or nil.
func refusalOf(ctx context.Context) *messages.Error {
	if cause, ok := errors.AsType[*messages.Error](context.Cause(ctx)); ok && access.IsRefusal(cause) {
		return cause
	}
	return nil
}

// chatIfAdmitted runs a turn that no bar or stop forbids, until one does.
func (a *Agent) chatIfAdmitted(ctx context.Context, req messages.ChatRequest, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	admitted, done, err := a.pool.engine.access.Admit(ctx, req.Session, func(rules *access.Rules) error { return rules.CheckOwner(req.Owner) })
	if refusal, ok := errors.AsType[*messages.Error](err); ok {
		return nil, chaterr.New(messages.ChatCode(refusal.Code), "%s", refusal.Message)
	}
	defer done()
	response, err := a.runner.Chat(admitted, req, yield)
	if refusal := refusalOf(admitted); refusal != nil && errors.Is(err, messages.ChatCancelled) {
		failure := chaterr.From(err)
		failure.Code, failure.Message = messages.ChatCode(refusal.Code), refusal.Message
		return nil, failure
	}
	return response, err
}
