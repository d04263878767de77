package actors

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/liveview"
	"github.com/deskhand-engine/deskhand/actors/internal/person"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxWatchers does not count the view in control, so watchers cannot keep a person from taking over.
const maxWatchers = 8

var errControlled = callerr.NotSent(messages.CodeHumanHasControl, "another person has taken over; wait until they leave, or resume the session to end their control")

// screen is the part of a Bridge's memory that says who has the session's screen.
//
// To take over is to pause, and then to start a view that has control. To resume
// is to end that view, and then to end the pause. So the agent and a person never
// have the screen at once. A person who only closes their view leaves the session
// paused, since their work may be half done.
type screen struct {
	paused  bool
	views   map[string]*liveview.View
	control *liveview.View // the last view that had control, if any
	person  person.Line
	// given are the secrets that a person has given. Workers share it, so it is never changed in place.
	given []messages.Secret
}

type (
	// handover is a Pause, a Resume or an OpenView. The Bridge takes them in order.
	handover struct {
		tree.Request[struct{}]
		op   port.Op
		view *port.View       // of an OpenView
		desk *desktop.Desktop // likewise
		// passwords is for a view that has control.
		passwords liveview.Passwords
	}
	findView struct {
		tree.Request[*liveview.View]
		id string
	}
	// viewOver only wakes the Bridge, as callOver does.
	viewOver struct{}

	askPerson struct {
		person.Call
		callID string
	}
	// askOver follows each askPerson, when its caller has stopped waiting.
	askOver struct{}
	decline struct {
		tree.Request[struct{}]
		refusal error
	}
)

// receiveForScreen handles the messages above, and ignores any other.
func (b *bridge) receiveForScreen(msg any) {
	switch msg := msg.(type) {
	case handover:
		if len(b.handovers) >= b.maxQueue {
			msg.Fail(callerr.NotSent(messages.CodeOverloaded, "%d commands already wait for a person's view to end; send fewer at once", b.maxQueue))
			return
		}
		b.handovers = append(b.handovers, msg)
	case findView:
		if view := b.views[msg.id]; view != nil {
			msg.Answer(view)
		} else {
			msg.Fail(liveview.ErrEnded)
		}
	case viewOver:
		b.forgetViews()
	case askPerson:
		if b.person.Ask(msg.Call) {
			if msg.Secret != nil {
				b.log.Info("an agent asks a person for a secret", "place", cmp.Or(msg.Secret.Site, msg.Secret.App))
			} else {
				b.log.Info("an agent asks for a person; resume its session to hand back")
			}
			b.events.Publish(messages.Event{Kind: messages.EventPerson, Session: b.id, CallID: msg.callID, Reason: msg.Reason})
		}
	case askOver:
		b.person.Prune()
	case giveSecret:
		b.giveSecret(msg)
	case decline:
		if b.answerAgent(messages.AnswerDeny, person.Answer{Refusal: msg.refusal}) {
			msg.Answer(struct{}{})
		} else {
			msg.Fail(callerr.NotSent(messages.CodeInvalidAction, "the session is not asking for a person"))
		}
	}
}

func (s *screen) forgetViews() {
	maps.DeleteFunc(s.views, func(_ string, view *liveview.View) bool { return view.IsOver() })
}

// isTaken reports whether a person's input can land, now or once their view has started.
func (s *screen) isTaken() bool { return s.control != nil && !s.control.IsOver() }

// handOver carries out the handovers, as far as none has to wait for a view's end.
func (b *bridge) handOver(ctx tree.Context) {
	for len(b.handovers) > 0 {
		switch next := b.handovers[0]; {
		case next.op == port.Pause:
			b.pause(next.Request, "")
		case next.op == port.OpenView:
			b.openView(ctx, next)
		case b.isTaken():
			b.control.End()
			return
		default:
			b.resume()
			next.Answer(struct{}{})
		}
		b.handovers = slices.Delete(b.handovers, 0, 1)
	}
}

// pause answers once the running call is over.
func (b *bridge) pause(done tree.Request[struct{}], reason string) {
	b.setPaused(true, reason)
	for _, c := range b.queue {
		if c.command.UsesScreen() {
			c.Withdraw(callerr.ErrPaused)
		}
	}
	if b.running != nil && b.running.command.UsesScreen() {
		b.running.Cancel(callerr.ErrPaused)
	}
	b.pauses = append(slices.DeleteFunc(b.pauses, tree.Request[struct{}].Answered), done)
}

func (b *bridge) resume() {
	if b.person.Pending() != nil {
		// A person may have helped without a pause, and the end of one is what makes input wait for a capture.
		b.pause(tree.NewRequest[struct{}](), messages.PausedForPerson)
	}
	b.setPaused(false, "")
	b.answerAgent(messages.AnswerOnce, person.Answer{})
}

func (b *bridge) setPaused(paused bool, reason string) {
	b.person.SetPaused(paused)
	if paused != b.paused {
		b.paused, b.mustCapture = paused, b.mustCapture || !paused
		b.events.Publish(messages.Event{Kind: messages.EventPause, Session: b.id, Paused: paused, Reason: reason})
	}
}

func (b *bridge) answerAgent(answer messages.Answer, told person.Answer) bool {
	asked := b.person.Answer(told)
	if asked {
		b.events.Publish(messages.Event{Kind: messages.EventPerson, Session: b.id, Answer: answer, Reason: told.Placeholder})
	}
	return asked
}

func (b *bridge) openView(ctx tree.Context, msg handover) {
	b.forgetViews()
	control, watchers := msg.view.Control, len(b.views)
	if b.isTaken() {
		watchers--
	}
	switch {
	case msg.Answered(), b.views[msg.view.ID] != nil: // Its caller has left, or has asked twice.
		msg.Fail(liveview.ErrEnded)
		return
	case control && b.isTaken():
		msg.Fail(errControlled)
		return
	case !control && watchers >= maxWatchers:
		msg.Fail(callerr.NotSent(messages.CodeOverloaded, "%d views of this desktop are open; close one", maxWatchers))
		return
	}

	view, mayStart := liveview.New(b.open, control, msg.passwords), tree.NewRequest[struct{}]()
	b.views[msg.view.ID] = view
	if control {
		b.control = view
		for _, browser := range b.browsers {
			browser.HandOver(view.IsRunning)
		}
		b.pause(mayStart, messages.PausedForPerson)
	} else {
		mayStart.Answer(struct{}{})
	}
	t, self, open, events, id := ctx.Tree(), ctx.Self(), b.open, b.events, b.id
	b.tasks.Go("a live view", func() {
		defer t.Send(self, viewOver{})
		defer msg.Drop() // It counts only after a panic.
		view.Run(msg.desk, func(ctx context.Context) error {
			_, err := mayStart.Await(ctx, open)
			return err
		}, func(err error) {
			switch {
			case err != nil:
				msg.Fail(err)
			case !msg.Offer(struct{}{}):
				view.End()
			case control:
				events.Publish(messages.Event{Kind: messages.EventTakeover, Session: id})
			}
		})
	})
}
