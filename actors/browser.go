package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

type (
	// browserLaunched gives the Bridge a browser that a worker has started.
	browserLaunched struct{ surface.Browser }
	browserEnded    struct{ cause error }
	// browserStopped tells the Bridge that a Browser actor has gone.
	browserStopped struct{ surface.Browser }
)

// Drop implements tree.Droppable.
func (msg browserLaunched) Drop() { msg.Close() }

// browserActor is the Browser actor, which stands for one browser that the session
// has launched. It is the Bridge's child, and so outlives the Session and its
// drivers. It fails when the browser ends or what that sends causes a panic, and is
// never restarted, since a launch needs a grant.
type browserActor struct {
	browser surface.Browser
	tasks   *task.Group
}

func (a *browserActor) Receive(ctx tree.Context, msg any) {
	t, self := ctx.Tree(), ctx.Self()
	switch msg := msg.(type) {
	case *actor.Started:
		a.tasks.Go("a browser's connection", func() {
			cause := tree.ErrPanic // It stands only if Serve panics.
			defer func() { t.Send(self, browserEnded{cause}) }()
			cause = a.browser.Serve()
		})
	case browserEnded:
		ctx.Fail(msg.cause)
	case *actor.Stopping:
		a.browser.Close()
		ctx.Send(ctx.Parent(), browserStopped{a.browser})
	}
}
