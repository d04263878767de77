package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxSessionID = 256
	maxNote      = 1024
)

// Session is one conversation's hold on the desktop. Its driver starts on first
// use, and is replaced whenever it dies or hangs. It is safe for concurrent use;
// calls run one at a time, in the order they came.
type Session struct {
	id     string
	port   port.Port
	engine *Engine
	owner  *atomic.Value // a string, once this handle has configured the session
}

func (e *Engine) newHandle(id string, p port.Port) *Session {
	return &Session{id: id, port: p, engine: e, owner: new(atomic.Value)}
}

// Session returns the session with this id, opening it if need be. Give each
// conversation its own: a session has its own driver, target and grants.
// An id that was closed opens afresh, with none of its earlier SessionOptions.
// One that was stopped gives the code stopped.
func (e *Engine) Session(id string) (*Session, error) {
	if id == "" || len(id) > maxSessionID || visible.Text(id) != id {
		return nil, callerr.NotSent(messages.CodeInvalidAction, "a session id must be 1 to %d bytes of printable text", maxSessionID)
	}
	if e.access.IsStopped(id) {
		return nil, callerr.From(access.ErrStopped)
	}
	return e.findSession(id, false)
}

// FindSession returns the open session with this id, or ErrNotFound.
func (e *Engine) FindSession(id string) (*Session, error) { return e.findSession(id, true) }

func (e *Engine) findSession(id string, existing bool) (*Session, error) {
	if e.fleet != nil {
		return e.findInFleet(id, existing)
	}
	local, err := askRoot(context.Background(), e, func(r tree.Request[*localSession]) any { return openSession{r, id, existing} })
	if err != nil {
		return nil, err
	}
	return local.handle, nil
}

// Sessions describes the open sessions, ordered by id.
func (e *Engine) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	if e.fleet != nil {
		infos, err := e.fleet.Sessions(ctx)
		for i := range infos {
			infos[i].Barred = e.isBarred(infos[i])
		}
		return infos, err
	}
	sessions, err := askRoot(ctx, e, func(r tree.Request[[]*localSession]) any { return listSessions{r} })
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

// ID returns the id that the session was opened with.
func (s *Session) ID() string { return s.id }

// Do performs an action. The Result is always filled in, and fit to give to a
// model. The error is nil exactly when Result.OK is true; errors.Is matches it
// against a messages.Code or a messages.Outcome.
//
// If ctx ends first, Do returns at once: not_sent if the action was still
// waiting, and unknown if it had been written.
func (s *Session) Do(ctx context.Context, a messages.Action) (messages.Result, error) {
	plan, err := action.Check(a)
	return s.act(ctx, plan, err)
}

// DoJSON is Do for the arguments of a computer_use call as a model wrote them:
// numbers may be strings, unused fields null or zero, and names in any case.
func (s *Session) DoJSON(ctx context.Context, data []byte) (messages.Result, error) {
	plan, err := action.Parse(data)
	return s.act(ctx, plan, err)
}

func (s *Session) act(ctx context.Context, plan *action.Plan, invalid error) (messages.Result, error) {
	if invalid == nil {
		return withError(s.perform(ctx, port.Command{Op: port.Act, Plan: plan}).Result)
	}
	res := computer.Failed(messages.Kind(fmt.Sprintf("%.64s", plan.Kind)), invalid)
	res.CallID = call.NewID()
	event := actionEvent(s.id, &res, time.Now())
	event.Action = "invalid" // An unknown action's name could be any text.
	s.engine.announce(event)
	s.publishSteps(event, &port.Reply{})
	return withError(res)
}

func withError(res messages.Result) (messages.Result, error) { return res, res.Err() }

// Call is Do for one of the driver's own tools. It is gated by what the tool
// does, and a tool that is not known to be a read counts as an input.
func (s *Session) Call(ctx context.Context, raw messages.RawCall) (messages.Result, error) {
	raw.Arguments = slices.Clone(raw.Arguments)
	return withError(s.perform(ctx, port.Command{Op: port.CallRaw, Raw: &raw}).Result)
}

// perform sends a command that uses the screen, under an id and a span of its own.
func (s *Session) perform(ctx context.Context, cmd port.Command) port.Reply {
	began := time.Now()
	ctx, span := s.engine.gate.Tracer.Start(ctx, "deskhand.call")
	cmd.CallID, cmd.WantSteps = call.NewID(), s.engine.steps.Heard()
	reply := s.sendIfAdmitted(ctx, cmd)
	event := actionEvent(s.id, &reply.Result, began)
	s.publishSteps(event, &reply)
	call.EndSpan(span, &event)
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

// tell sends a command that has no result of its own.
func (s *Session) tell(ctx context.Context, cmd port.Command) error {
	reply := s.send(ctx, cmd)
	return reply.Result.Err()
}

// Capabilities returns the tools, schemas and capabilities of the current
// driver, starting one if need be. If the driver would not list them, the
// Catalog is nil, and answers no to everything.
func (s *Session) Capabilities(ctx context.Context) (*driverclient.Catalog, error) {
	reply := s.sendIfAdmitted(ctx, port.Command{Op: port.Catalog, CallID: call.NewID()})
	return reply.Catalog, reply.Result.Err()
}

// Configure replaces the session's options, after the calls already queued. If
// the display, the mode or a driver setting changes, the driver is replaced and
// the target cleared.
func (s *Session) Configure(ctx context.Context, options SessionOptions) error {
	if err := store.CheckOwner(options.Owner); err != nil {
		return callerr.NotSent(messages.CodeInvalidAction, "%v", err)
	}
	if len(options.Note) > maxNote {
		return callerr.NotSent(messages.CodeInvalidAction, "a session's note must be at most %d bytes", maxNote)
	}
	var err error
	if options.Secrets, err = secret.CheckedForSession(options.Secrets); err != nil {
		return callerr.NotSent(messages.CodeInvalidAction, "%v", err)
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
	err = s.tell(ctx, port.Command{Op: port.Configure, Options: new(port.Options(options))})
	if err == nil {
		s.owner.Store(options.Owner)
	}
	return err
}

// Pause hands the screen to a person: until Resume, this session's actions fail
// with human_has_control. It returns once the running action can land no more.
//
// An input that a shared daemon or a sandbox never answered cannot be stopped.
// The session is then paused all the same, and the error matches ErrMayStillLand.
func (s *Session) Pause(ctx context.Context) error { return s.tell(ctx, port.Command{Op: port.Pause}) }

// Resume hands the screen back: it ends a Pause and a TakeOver, and answers an
// agent that has asked for a person. Input then waits for a fresh capture.
func (s *Session) Resume(ctx context.Context) error {
	return s.tell(ctx, port.Command{Op: port.Resume})
}

// Decline refuses an agent that has asked for a person, with a reason for the model.
func (s *Session) Decline(ctx context.Context, reason string) error {
	return s.tell(ctx, port.Command{Op: port.Decline, Reason: reason})
}

// GiveSecret answers an agent that has asked a person for a secret. name is that of the
// SecretRequest in SessionInfo.Person, so that the value cannot answer a later one for another place.
func (s *Session) GiveSecret(ctx context.Context, name, value string) error {
	return s.tell(ctx, port.Command{Op: port.GiveSecret, Secret: &messages.Secret{Name: name, Value: value}})
}

// Info describes the session as it is now, without waiting behind its calls.
func (s *Session) Info(ctx context.Context) (messages.SessionInfo, error) {
	reply := s.send(ctx, port.Command{Op: port.Describe})
	reply.Info.Barred = s.engine.isBarred(reply.Info)
	return reply.Info, reply.Result.Err()
}

// LastScreenshot returns the last capture's image without its marks, or nil if
// there is none or Config.CaptureBudget has pushed it out.
func (s *Session) LastScreenshot() *messages.Image {
	return s.send(context.Background(), port.Command{Op: port.Screenshot}).Result.Image
}

// Close ends the session's calls, drops its grants, stops its driver and waits
// for that. Apps that it launched live on, unless its desktop was private. The
// id may then be used again.
func (s *Session) Close() error {
	return s.tell(context.Background(), port.Command{Op: port.Close})
}
