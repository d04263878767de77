package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxSessionID = 256
	maxNote      = 1024
)

// Session is a caller's handle on one session. It knows only the session's
// port. Its methods are those of deskhand.Session, which documents them.
type Session struct {
	id       string
	port     port.Port
	tracer   trace.Tracer
	announce func(messages.Event) // for an action that never reaches the port
	steps    *eventbus.Bus
}

// Session returns the session with this id, opening it if need be.
func (s *System) Session(id string) (*Session, error) {
	if id == "" || len(id) > maxSessionID || visible.Text(id) != id {
		return nil, callerr.NotSent(messages.CodeInvalidAction, "a session id must be 1 to %d bytes of printable text", maxSessionID)
	}
	return s.findSession(id, false)
}

// FindSession returns the open session with this id, or ErrNotFound.
func (s *System) FindSession(id string) (*Session, error) { return s.findSession(id, true) }

func (s *System) findSession(id string, existing bool) (*Session, error) {
	if s.fleet != nil {
		return s.findInFleet(id, existing)
	}
	local, err := askRoot(context.Background(), s, func(r tree.Request[*localSession]) any { return openSession{r, id, existing} })
	if err != nil {
		return nil, err
	}
	return local.handle, nil
}

// Sessions describes the open sessions, ordered by id.
func (s *System) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	if s.fleet != nil {
		return s.fleet.Sessions(ctx)
	}
	sessions, err := askRoot(ctx, s, func(r tree.Request[[]*localSession]) any { return listSessions{r} })
	if err != nil {
		return nil, err
	}
	infos := make([]messages.SessionInfo, 0, len(sessions))
	for _, session := range sessions {
		info, err := session.handle.Info(ctx)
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

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Do performs an action.
func (s *Session) Do(ctx context.Context, a messages.Action) messages.Result {
	plan, err := action.Check(a)
	return s.act(ctx, plan, err)
}

// DoJSON performs an action as a model wrote it.
func (s *Session) DoJSON(ctx context.Context, data []byte) messages.Result {
	plan, err := action.Parse(data)
	return s.act(ctx, plan, err)
}

func (s *Session) act(ctx context.Context, plan *action.Plan, invalid error) messages.Result {
	if invalid == nil {
		return s.perform(ctx, port.Command{Op: port.Act, Plan: plan}).Result
	}
	res := computer.Failed(messages.Kind(fmt.Sprintf("%.64s", plan.Kind)), invalid)
	res.CallID = call.NewID()
	event := actionEvent(s.id, &res, time.Now())
	event.Action = "invalid" // An unknown action's name could be any text.
	s.announce(event)
	return res
}

// Call calls one of the driver's own tools.
func (s *Session) Call(ctx context.Context, raw messages.RawCall) messages.Result {
	raw.Arguments = slices.Clone(raw.Arguments)
	return s.perform(ctx, port.Command{Op: port.CallRaw, Raw: &raw}).Result
}

// perform sends a command that uses the screen, under an id and a span of its own.
func (s *Session) perform(ctx context.Context, cmd port.Command) port.Reply {
	began := time.Now()
	ctx, span := s.tracer.Start(ctx, "deskhand.call")
	cmd.CallID, cmd.WantSteps = call.NewID(), s.steps.Heard()
	reply := s.send(ctx, cmd)
	if len(reply.Steps) > 0 {
		s.publishSteps(&reply)
	}
	call.EndSpan(span, new(actionEvent(s.id, &reply.Result, began)))
	return reply
}

func actionEvent(session string, res *messages.Result, began time.Time) messages.Event {
	return messages.Event{
		Kind: messages.EventAction, Session: session, CallID: res.CallID, Action: string(res.Action),
		Outcome: res.Outcome, Code: res.Code, Duration: time.Since(began),
	}
}

func (s *Session) send(ctx context.Context, cmd port.Command) port.Reply {
	return s.port.Send(ctx, cmd.Stamped(ctx))
}

// Capabilities returns the catalog of the driver, starting one if need be.
func (s *Session) Capabilities(ctx context.Context) (*driverio.Catalog, error) {
	reply := s.send(ctx, port.Command{Op: port.Catalog, CallID: call.NewID()})
	return reply.Catalog, reply.Result.Err()
}

// Configure replaces the session's options, after the calls already queued.
func (s *Session) Configure(ctx context.Context, options SessionOptions) error {
	if err := store.CheckOwner(options.Owner); err != nil {
		return callerr.NotSent(messages.CodeInvalidAction, "%v", err)
	}
	if len(options.Note) > maxNote {
		return callerr.NotSent(messages.CodeInvalidAction, "a session's note must be at most %d bytes", maxNote)
	}
	options.Labels = maps.Clone(options.Labels)
	options.Env, options.DriverSettings = slices.Clone(options.Env), maps.Clone(options.DriverSettings)
	options.Client = visible.Text(fmt.Sprintf("%.100s", options.Client))
	if options.AgentCursor != nil {
		options.AgentCursor = new(*options.AgentCursor)
	}
	if f, ok := options.Approver.(approval.Func); ok && f == nil {
		options.Approver = nil
	}
	reply := s.send(ctx, port.Command{Op: port.Configure, Options: new(port.Options(options))})
	return reply.Result.Err()
}

// SetPaused hands the screen to a person, or takes it back.
func (s *Session) SetPaused(ctx context.Context, paused bool) error {
	cmd := port.Command{Op: port.Resume}
	if paused {
		cmd.Op = port.Pause
	}
	reply := s.send(ctx, cmd)
	return reply.Result.Err()
}

// Info describes the session as it is now.
func (s *Session) Info(ctx context.Context) (messages.SessionInfo, error) {
	reply := s.send(ctx, port.Command{Op: port.Describe})
	return reply.Info, reply.Result.Err()
}

// LastScreenshot returns the last capture's image, if it is still held.
func (s *Session) LastScreenshot() *messages.Image {
	return s.send(context.Background(), port.Command{Op: port.Screenshot}).Result.Image
}

// Close ends the session and waits until nothing of it is left.
func (s *Session) Close() error {
	reply := s.send(context.Background(), port.Command{Op: port.Close})
	return reply.Result.Err()
}
