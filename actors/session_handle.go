package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const bridgeTask = "the session's actors"

// Session is a caller's handle on one session's actors. Its methods are those
// of deskhand.Session, which documents them.
type Session struct {
	sys     *System
	id      string
	scope   string // unique to this session, where id may be used again
	bridge  *actor.PID
	tasks   *tasks
	display display

	ctx    context.Context // ends when the session begins to close
	cancel context.CancelFunc
	closed chan struct{} // closed once nothing of the session is left
}

func spawnSession(root actor.Context, sys *System, id string) *Session {
	s := &Session{sys: sys, id: id, scope: strings.ToLower(rand.Text()[:12]), tasks: newTasks(bridgeTask, sys.logPanic), closed: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(sys.ctx)
	sys.tasks.add(s.taskName())
	s.bridge = root.Spawn(sys.props("bridge", &bridge{Session: s}, supervisor.Restart(sys.opts.Restart), inline()))
	return s
}

func (s *Session) taskName() string { return fmt.Sprintf("session %q", s.id) }

// finish runs once the actors have stopped, and outlasts their goroutines.
func (s *Session) finish() {
	<-s.tasks.idle
	if err := s.display.close(); err != nil {
		s.sys.log.Warn("the private desktop did not close cleanly", "session", s.id, "err", err)
	}
	s.sys.desk.screenshots.keep(s.scope, nil)
	s.announce(messages.StateClosed, nil)
	close(s.closed)
	s.sys.tasks.done(s.taskName())
}

// announce leaves the reason off the states in which it is old news.
func (s *Session) announce(state messages.State, reason error) {
	event := messages.Event{Kind: messages.EventState, Session: s.id, State: state}
	level, attrs := slog.LevelDebug, []any{"session", s.id}
	if reason != nil && state != messages.StateStarting && state != messages.StateReady {
		event.Reason, attrs = reason.Error(), append(attrs, "reason", reason)
	}
	if state == messages.StateSuspect || state == messages.StateFailed {
		level = slog.LevelWarn
	}
	s.sys.log.Log(s.ctx, level, "session is "+string(state), attrs...)
	s.sys.events.Publish(event)
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Do performs an action.
func (s *Session) Do(ctx context.Context, a messages.Action) messages.Result {
	plan, err := action.Check(a)
	return s.perform(ctx, &plan, err)
}

// DoJSON performs an action as a model wrote it.
func (s *Session) DoJSON(ctx context.Context, data []byte) messages.Result {
	plan, err := action.Parse(data)
	return s.perform(ctx, &plan, err)
}

func (s *Session) perform(ctx context.Context, plan *action.Plan, invalid error) messages.Result {
	if invalid == nil {
		return s.submit(ctx, &call{plan: plan})
	}
	res := computer.Failed(plan.Kind, invalid)
	// An unknown action's name could be any text, so the event leaves it out.
	s.sys.events.Publish(messages.Event{Kind: messages.EventAction, Session: s.id, Action: "invalid", Outcome: res.Outcome, Code: res.Code})
	return res
}

// Call calls one of the driver's own tools.
func (s *Session) Call(ctx context.Context, raw messages.RawCall) messages.Result {
	return s.submit(ctx, &call{raw: &raw})
}

// Capabilities returns the catalog of the driver, starting one if need be.
func (s *Session) Capabilities(ctx context.Context) (*driverio.Catalog, error) {
	c := &call{}
	if res := s.submit(ctx, c); !res.OK {
		return nil, res.Err()
	}
	return c.catalog, nil
}

// Configure replaces the session's options, after the calls already queued.
func (s *Session) Configure(ctx context.Context, options SessionOptions) error {
	res := s.submit(ctx, &call{options: &options})
	return res.Err()
}

// submit relies on no actor for its own end. While the call is queued the
// caller can withdraw it, and once it has started the caller runs its job.
func (s *Session) submit(ctx context.Context, c *call) messages.Result {
	c.session, c.began, c.reply = s, time.Now(), make(chan turn, 1)
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	defer c.cancel(nil)
	if s.ctx.Err() != nil {
		c.turnAway(errClosed)
		return c.finish()
	}
	s.sys.send(s.bridge, c)
	if c.ticket.Load() != ticketQueued {
		return c.finish()
	}
	limit := time.NewTimer(s.sys.opts.QueueTimeout)
	defer limit.Stop()
	select {
	case t := <-c.reply:
		return t.take()
	case <-c.ctx.Done():
		c.turnAway(interrupted(c.ctx))
	case <-s.ctx.Done():
		c.turnAway(errClosed)
	case <-limit.C:
		c.turnAway(notSent(messages.CodeOverloaded, "the call waited %v behind others on this session", s.sys.opts.QueueTimeout))
	}
	return c.finish()
}

// SetPaused hands the screen to a person, or takes it back.
func (s *Session) SetPaused(ctx context.Context, paused bool) error {
	msg := setPause{newRequest[struct{}](), paused}
	s.sys.send(s.bridge, msg)
	_, err := msg.await(ctx, s.ctx)
	return err
}

// Info describes the session as it is now.
func (s *Session) Info(ctx context.Context) (messages.SessionInfo, error) {
	msg := describeSession{newRequest[messages.SessionInfo](), messages.SessionInfo{ID: s.id}}
	s.sys.send(s.bridge, msg)
	info, err := msg.await(ctx, s.ctx)
	if errors.Is(err, messages.CodeClosed) {
		return messages.SessionInfo{ID: s.id, State: messages.StateClosed}, nil
	}
	return info, err
}

// LastScreenshot returns the last capture's image, if it is still held.
func (s *Session) LastScreenshot() *messages.Image { return s.sys.desk.screenshots.kept(s.scope) }

// Close ends the session and waits until nothing of it is left.
func (s *Session) Close() error {
	s.cancel()
	s.sys.send(s.sys.root, closeSession{s})
	if err := s.tasks.wait(closeLimit + s.sys.opts.Driver.StopTimeout); err != nil {
		return fmt.Errorf("close %s: %w", s.taskName(), err)
	}
	<-s.closed
	return nil
}
