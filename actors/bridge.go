package actors

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// sessionCall is a command on its way through a session's queue.
type sessionCall struct {
	*call.Call[port.Reply]
	command port.Command
	config  *sessionConfig // what a Configure asks for
	errand  worker.Errand  // if set, it is done in place of the command
	began   time.Time
	closing func() bool // whether its session is
}

// Drop implements tree.Droppable.
func (c *sessionCall) Drop() {
	c.Withdraw(c.whyLost())
}

// whyLost is the reason for a call's end when its actor has stopped or failed.
func (c *sessionCall) whyLost() error {
	if c.closing() {
		return callerr.ErrClosed
	}
	return callerr.ErrPanic
}

type (
	// callOver only wakes the Bridge. The call itself says that it is over, so
	// that a panic cannot lose the news.
	callOver        struct{}
	describeSession struct {
		tree.Request[messages.SessionInfo]
		// info is as far as it is known.
		info   *messages.SessionInfo
		config *sessionConfig
	}
)

// bridgeMemory outlives a restart of the Bridge, because forgetting any of it
// would break a promise.
type bridgeMemory struct {
	screen
	config  *sessionConfig
	running *sessionCall
	// mustCapture says that the screen may have changed unseen since the last call.
	mustCapture bool
	doubt       string // of the last command
	// lostInput is when the last call began whose input was lost to a process that the engine
	// cannot stop. Nothing tells the engine when that input is over, so it stays.
	lostInput time.Time
}

// bridge is the Bridge actor, a session's door. It admits calls and passes them
// to the Session one at a time. That is what makes a capture wait for an input
// whose outcome is unknown, even across a restart of the Session.
type bridge struct {
	*bridgeMemory
	id           string
	open         context.Context // ends when the session begins to close
	tasks        *task.Group
	log          *slog.Logger
	maxQueue     int
	queueTimeout time.Duration
	events       *eventbus.Bus
	strategy     *supervisor.Strategy
	newSession   func() tree.Actor
	stopped      func()

	session    *actor.PID
	browsers   []surface.Browser // never changed in place, since workers share it
	queue      []waitingCall
	handovers  []handover               // they wait for the view in control to be over
	pauses     []tree.Request[struct{}] // they wait for the running call to be over
	describing []describeSession        // they were passed on, and are lost if the Session stops
}

type waitingCall struct {
	*sessionCall
	expiry *time.Timer
}

func (b *bridge) Strategy(child *actor.PID) actor.SupervisorStrategy {
	if !child.Equal(b.session) {
		return supervisor.Stop()
	}
	return b.strategy
}

func (b *bridge) Receive(ctx tree.Context, msg any) {
	switch msg := msg.(type) {
	case *actor.Started:
		b.session = ctx.Spawn("session", b.newSession)
	case *sessionCall:
		b.admit(ctx, msg)
	case browserLaunched:
		b.browsers = append(slices.Clip(b.browsers), msg.Browser)
		ctx.Spawn("browser", func() tree.Actor { return &browserActor{msg.Browser, b.tasks} })
	case browserStopped:
		b.browsers = slices.DeleteFunc(slices.Clone(b.browsers), func(other surface.Browser) bool { return other == msg.Browser })
	case describeSession:
		b.forgetWithdrawn()
		msg.info.Paused, msg.info.Queued, msg.info.Note = b.paused, len(b.queue), b.config.Note
		msg.info.Controlled, msg.info.Person = b.control != nil && b.control.IsRunning(), b.person.Pending()
		msg.config = b.config
		b.describing = append(slices.DeleteFunc(b.describing, describeSession.Answered), msg)
		ctx.Send(b.session, msg)
	case *actor.Stopping:
		b.stop()
		return
	case *actor.Stopped:
		b.stopped()
		return
	default:
		b.receiveForScreen(msg)
	}
	b.handOver(ctx)
	b.advance(ctx)
}

func (b *bridge) admit(ctx tree.Context, c *sessionCall) {
	if c.command.UsesScreen() {
		b.person.Withdraw()
	}
	b.advance(ctx)
	if len(b.queue) >= b.maxQueue {
		b.forgetWithdrawn()
	}
	switch {
	case b.paused && c.command.UsesScreen():
		c.Withdraw(callerr.ErrPaused)
	case b.running == nil:
		b.begin(ctx, c)
	case len(b.queue) >= b.maxQueue:
		c.Withdraw(callerr.NotSent(messages.CodeOverloaded, "%d calls already wait on this session; send fewer at once", b.maxQueue))
	default:
		limit := b.queueTimeout
		expiry := time.AfterFunc(limit, func() {
			c.Withdraw(callerr.NotSent(messages.CodeOverloaded, "the call waited %v behind others on this session", limit))
		})
		b.queue = append(b.queue, waitingCall{c, expiry})
	}
}

func (b *bridge) forgetWithdrawn() {
	b.queue = slices.DeleteFunc(b.queue, func(c waitingCall) bool {
		withdrawn := c.IsOver()
		if withdrawn {
			c.expiry.Stop()
		}
		return withdrawn
	})
}

// advance lets the next call in, if the running one is over.
func (b *bridge) advance(ctx tree.Context) {
	if c := b.running; c != nil {
		if !c.IsOver() {
			b.wakeWhenOver(ctx)
			return
		}
		b.running = nil
		b.mustCapture = b.mustCapture || c.Abandoned()
		if c.Progress().MayStillLand {
			b.lostInput = c.began
		}
	}
	for _, pause := range b.pauses {
		ctx.Send(b.session, completePause{pause, b.lostInput})
	}
	b.pauses = nil
	for b.running == nil && len(b.queue) > 0 {
		next := b.queue[0]
		b.queue = slices.Delete(b.queue, 0, 1)
		next.expiry.Stop()
		b.begin(ctx, next.sessionCall)
	}
	b.wakeWhenOver(ctx)
}

// wakeWhenOver asks for a message at the running call's end, if anything waits for that.
func (b *bridge) wakeWhenOver(ctx tree.Context) {
	if b.running != nil && len(b.queue)+len(b.pauses) > 0 {
		t, self := ctx.Tree(), ctx.Self()
		b.running.WhenOver(func() { t.Send(self, callOver{}) })
	}
}

func (b *bridge) begin(ctx tree.Context, c *sessionCall) {
	if c.command.Op == port.Configure {
		b.configure(ctx, c)
		return
	}
	msg := runCall{c, b.config, b.mustCapture || c.command.Doubt != b.doubt, b.browsers, b.given}
	b.running, b.mustCapture, b.doubt = c, false, c.command.Doubt
	ctx.Send(b.session, msg)
}

func (b *bridge) configure(ctx tree.Context, c *sessionCall) {
	inTime := c.Skip(port.Done(nil))
	if inTime {
		if c.config.Owner != b.config.Owner {
			b.given = nil
		}
		b.config = c.config
		ctx.Send(b.session, reconfigure{b.config})
	}
}

// stop answers everyone who waits, before a close or a restart.
func (b *bridge) stop() {
	b.strategy.Close()
	for _, c := range b.queue {
		c.expiry.Stop()
		c.Drop()
	}
	if c := b.running; c != nil {
		c.Drop()
		c.Cancel(c.whyLost())
	}
	for _, msg := range b.handovers {
		msg.Drop()
	}
	for _, msg := range b.pauses {
		msg.Drop()
	}
	for _, msg := range b.describing {
		msg.Drop()
	}
}
