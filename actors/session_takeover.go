package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// shortestWait leaves the Bridge time to tell a call an answer that it already has.
const shortestWait = 100 * time.Millisecond

var errPersonPending = callerr.NotSent(messages.CodePersonPending,
	"no person has answered yet. Call ask_person again to go on waiting; any other use of the desktop withdraws the request")

// sendForPerson hands the Bridge a command that comes from a person, and waits.
func (l *localSession) sendForPerson(ctx context.Context, cmd port.Command) port.Reply {
	switch cmd.Op {
	case port.Pause, port.Resume:
		return port.Done(l.handOver(ctx, handover{op: cmd.Op}))
	case port.Decline:
		return port.Done(l.decline(ctx, cmd.Reason))
	case port.GiveSecret:
		return port.Done(l.giveSecret(ctx, cmd.Secret))
	case port.OpenView:
		return port.Done(l.openView(ctx, cmd.View))
	case port.CloseView:
		return port.Done(l.closeView(ctx, cmd.View.ID))
	default:
		view, err := l.findView(ctx, cmd.View.ID)
		if err != nil {
			return port.Done(err)
		}
		data, err := view.Do(ctx, cmd.Op, cmd.View)
		reply := port.Done(err)
		reply.Data = data
		return reply
	}
}

func (l *localSession) handOver(ctx context.Context, msg handover) error {
	msg.Request = tree.NewRequest[struct{}]()
	l.engine.tree.Send(l.bridge, msg)
	_, err := msg.Await(ctx, l.open)
	return err
}

func (l *localSession) decline(ctx context.Context, reason string) error {
	if reason != "" {
		reason = fmt.Sprintf(" (%.2000s)", reason)
	}
	refusal := callerr.NotSent(messages.CodeApprovalDenied, "BLOCKED: the person declined%s. Do not ask again for the same thing.", reason)
	msg := decline{tree.NewRequest[struct{}](), refusal}
	l.engine.tree.Send(l.bridge, msg)
	_, err := msg.Await(ctx, l.open)
	return err
}

func (l *localSession) openView(ctx context.Context, view *port.View) error {
	desk := l.desktop.latest.Load()
	if desk == nil || !desk.IsUp() {
		return callerr.NotSent(messages.CodeUnsupported, "a live view needs a private desktop that is running")
	}
	if err := desktop.CheckVNC(); err != nil { // A takeover that is sure to fail pauses nothing.
		return callerr.NotSent(messages.CodeUnsupported, "%v", err)
	}
	return l.handOver(ctx, handover{op: port.OpenView, view: view, desk: desk, passwords: typedPasswords{l}})
}

func (l *localSession) findView(ctx context.Context, id string) (*liveview.View, error) {
	msg := findView{tree.NewRequest[*liveview.View](), id}
	l.engine.tree.Send(l.bridge, msg)
	return msg.Await(ctx, l.open)
}

// closeView is no error for a view that is over, or whose session is.
func (l *localSession) closeView(ctx context.Context, id string) error {
	view, err := l.findView(ctx, id)
	if errors.Is(err, messages.CodeClosed) {
		return nil
	} else if err != nil {
		return err
	}
	view.End()
	select {
	case <-view.Over():
		return nil
	case <-ctx.Done():
		return callerr.Ended(ctx)
	}
}

// askPerson does not wait in the queue, where the very pause that it asks for would end it.
func (l *localSession) askPerson(ctx context.Context, cmd port.Command) port.Reply {
	began, plan := time.Now(), cmd.Plan
	call := person.Call{Reason: visible.Text(fmt.Sprintf("%.2000s", plan.Text)), Key: plan.IdempotencyKey, Field: fieldNamedBy(plan)}
	var found messages.Result
	answer, err := l.awaitPerson(ctx, cmd, call)
	if answer.FindField {
		if call.Secret, found = l.findSecretField(ctx, cmd); found.OK {
			answer, err = l.awaitPerson(ctx, cmd, call)
		}
	}
	reply := port.Reply{Result: messages.Result{OK: true, Action: plan.Kind, Outcome: messages.Delivered}}
	switch res := &reply.Result; {
	case answer.FindField:
		*res, found.Notes = found, nil
	case err != nil:
		reply = cmd.Failed(err)
	case answer.Placeholder != "":
		res.Message, res.Content = "a person has given the secret; write its placeholder as the field's whole text or value", answer.Placeholder
	default:
		res.Message = "a person has handed the screen back; capture it to see what they did"
	}
	reply.Result.CallID, reply.Result.Notes = cmd.CallID, slices.Concat(plan.Notes, found.Notes, reply.Result.Notes)
	l.engine.announce(actionEvent(l.id, &reply.Result, began))
	return reply
}

// awaitPerson gives a refusal as its error.
func (l *localSession) awaitPerson(ctx context.Context, cmd port.Command, call person.Call) (person.Answer, error) {
	call.Request = tree.NewRequest[person.Answer]()
	l.engine.tree.Send(l.bridge, askPerson{call, cmd.CallID})
	defer l.engine.tree.Send(l.bridge, askOver{})
	waiting, cancel := context.WithTimeout(ctx, max(time.Duration(*cmd.Plan.Seconds*float64(time.Second)), shortestWait))
	defer cancel()
	answer, err := call.Await(waiting, l.open)
	if errors.Is(err, context.DeadlineExceeded) { // The caller's deadline is one more limit on the wait.
		return answer, errPersonPending
	}
	return answer, cmp.Or(err, answer.Refusal)
}
