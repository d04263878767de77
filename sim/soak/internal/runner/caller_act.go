package runner

import (
	"context"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

// act returns what must follow once no call is running, if anything.
func (c *caller) act(act nemesis.Act) (undo func()) {
	ctx := context.Background()
	desk := c.desk()
	switch {
	case act == "":
		return nil
	case c.remote() != nil:
		c.remote().act(act)
		return nil
	case act == nemesis.Pause && desk != nil:
		warned := c.pause(ctx, desk.session)
		undo = func() {
			c.resume(ctx, desk.session)
			if warned { // A resume stops no input, so the next pause must warn again.
				c.pause(ctx, desk.session)
				c.resume(ctx, desk.session)
			}
		}
	case act == nemesis.Idle:
		time.Sleep(c.run.idleTimeout())
	case act == nemesis.Reconfigure && desk != nil:
		desk.options.AgentCursor = new(desk.options.AgentCursor == nil || !*desk.options.AgentCursor)
		if err := desk.session.Configure(ctx, desk.options); err != nil { // It may time out in the queue, as any call may.
			return nil
		}
	case act == nemesis.Pause || act == nemesis.Close || act == nemesis.Reconfigure:
		act = nemesis.Close
		c.abandonOn(c.client.close(ctx))
		undo = func() {
			if desk == nil { // A turn that the close overtook has begun the conversation anew.
				c.abandonOn(c.client.close(ctx))
			}
			c.record(history.Entry{Kind: history.Closed})
			c.abandonOn(c.client.open(ctx))
		}
	case c.world.apply(act):
	case act == nemesis.KillDaemon, act == nemesis.FreezeDaemon, act == nemesis.FreezeApp, act == nemesis.FreezeAppAtPress,
		!desk.signal(act, 2*c.run.CallTimeout):
		return nil
	}
	c.injected(string(act))
	return undo
}

func (c *caller) pause(ctx context.Context, session *deskhand.Session) (warned bool) {
	paused := history.Entry{Kind: history.Paused}
	err := despiteFaults(func() error { return session.Pause(ctx) })
	if errors.Is(err, deskhand.ErrMayStillLand) {
		paused.Note, err = err.Error(), nil
	}
	c.abandonOn(err)
	c.record(paused)
	return paused.Note != ""
}

func (c *caller) resume(ctx context.Context, session *deskhand.Session) {
	c.record(history.Entry{Kind: history.Resumed})
	c.abandonOn(despiteFaults(func() error { return session.Resume(ctx) }))
}
