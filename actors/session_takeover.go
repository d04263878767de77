package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/liveview"
	"github.com/deskhand-engine/deskhand/actors/internal/person"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// takeover is how a session's screen passes between its agent and a person.
//
// To take over is to pause, and then to open a view that has control. To resume
// is to end that view, and then to end the pause. Each holds the lock throughout,
// so the agent and the person never have the screen at once. A person who only
// closes their view leaves the session paused, since their work may be half done.
type takeover struct {
	lock    chan struct{} // holds a token while it is taken
	desktop *desktopLink
	views   liveview.Table
	person  person.Line
}

func newTakeover(desktop *desktopLink) *takeover {
	return &takeover{lock: make(chan struct{}, 1), desktop: desktop}
}

// end follows the session's close, after which no view opens.
func (t *takeover) end() {
	t.lock <- struct{}{}
	defer func() { <-t.lock }()
	t.views.EndAll()
}

// sendForPerson carries out the commands that come from a person.
func (l *localSession) sendForPerson(ctx context.Context, cmd port.Command) port.Reply {
	switch cmd.Op {
	case port.Pause:
		return port.Done(l.setPaused(ctx, true))
	case port.Resume:
		return port.Done(l.exclusively(ctx, func() error { return l.resume(ctx) }))
	case port.Decline:
		return port.Done(l.decline(cmd.Reason))
	case port.OpenView:
		return port.Done(l.exclusively(ctx, func() error { return l.openView(ctx, cmd.View) }))
	case port.CloseView:
		l.takeover.views.End(cmd.View.ID)
		return port.Done(nil)
	default:
		data, err := l.takeover.views.Do(ctx, cmd.Op, cmd.View)
		reply := port.Done(err)
		reply.Data = data
		return reply
	}
}

func (l *localSession) exclusively(ctx context.Context, do func() error) error {
	select {
	case l.takeover.lock <- struct{}{}:
		defer func() { <-l.takeover.lock }()
	case <-ctx.Done():
		return callerr.Ended(ctx)
	}
	if l.isClosing() {
		return callerr.ErrClosed
	}
	return do()
}

func (l *localSession) setPaused(ctx context.Context, paused bool) error {
	l.takeover.person.SetPaused(paused)
	msg := setPause{tree.NewRequest[struct{}](), paused}
	l.engine.tree.Send(l.bridge, msg)
	_, err := msg.Await(ctx, l.open)
	return err
}

func (l *localSession) resume(ctx context.Context) error {
	l.takeover.views.EndControl()
	if l.takeover.person.Pending() != nil {
		// A person may have helped without a pause, and the end of one is what makes input wait for a capture.
		_ = l.setPaused(ctx, true)
	}
	if err := l.setPaused(ctx, false); err != nil {
		return err
	}
	l.answerAgent(messages.AnswerOnce, nil)
	return nil
}

func (l *localSession) decline(reason string) error {
	if reason != "" {
		reason = fmt.Sprintf(" (%.2000s)", reason)
	}
	refusal := callerr.NotSent(messages.CodeApprovalDenied, "BLOCKED: the person declined to take over%s. Do not ask again for the same thing.", reason)
	if !l.answerAgent(messages.AnswerDeny, refusal) {
		return callerr.NotSent(messages.CodeInvalidAction, "the session is not asking for a person")
	}
	return nil
}

func (l *localSession) answerAgent(answer messages.Answer, refusal error) bool {
	asked := l.takeover.person.Answer(refusal)
	if asked {
		l.engine.events.Publish(messages.Event{Kind: messages.EventPerson, Session: l.id, Answer: answer})
	}
	return asked
}

func (l *localSession) openView(ctx context.Context, view *port.View) error {
	desk := l.takeover.desktop.latest.Load()
	if desk == nil || !desk.IsUp() {
		return callerr.NotSent(messages.CodeUnsupported, "a live view needs a private desktop that is running")
	}
	if view.Control {
		if err := desktop.CheckVNC(); err != nil { // A takeover that is sure to fail pauses nothing.
			return callerr.NotSent(messages.CodeUnsupported, "%v", err)
		}
		if err := l.setPaused(ctx, true); err != nil {
			return err
		}
	}
	if err := l.takeover.views.Open(ctx, desk, view); err != nil {
		return err
	}
	if view.Control {
		l.engine.events.Publish(messages.Event{Kind: messages.EventTakeover, Session: l.id})
	}
	return nil
}

// askPerson does not wait in the queue, where the very pause that it asks for would end it.
func (l *localSession) askPerson(ctx context.Context, cmd port.Command) port.Reply {
	began, plan := time.Now(), cmd.Plan
	call := person.Call{Reason: visible.Text(fmt.Sprintf("%.2000s", plan.Text)), Key: plan.IdempotencyKey, Limit: time.Duration(*plan.Seconds * float64(time.Second))}
	err := l.takeover.person.Ask(ctx, l.open.Done(), call, func() {
		l.engine.config.Logger.Info("an agent asks for a person; resume its session to hand back", "session", l.id)
		l.engine.events.Publish(messages.Event{Kind: messages.EventPerson, Session: l.id, CallID: cmd.CallID})
	})
	reply := port.Reply{Result: messages.Result{
		OK: true, Action: plan.Kind, Outcome: messages.Delivered, Message: "a person has handed the screen back; capture it to see what they did",
	}}
	if err != nil {
		reply = cmd.Failed(err)
	}
	reply.Result.CallID, reply.Result.Notes = cmd.CallID, plan.Notes
	l.engine.announce(actionEvent(l.id, &reply.Result, began))
	return reply
}
