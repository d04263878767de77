package actors

import (
	"context"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/site"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const (
	desktopsName = "desktops"
	// refillDelay keeps the start of a new warm desktop from slowing the first
	// calls on the one that was just handed out.
	refillDelay = 250 * time.Millisecond
)

type (
	// claimDesktop asks for a session's desktop. Asking again gives the same one,
	// unless the options have changed.
	claimDesktop struct {
		tree.Request[desktopChild]
		scope   string
		options messages.DesktopOptions
	}
	// releaseDesktop is answered with the site that is closing, or nil.
	releaseDesktop struct {
		tree.Request[*site.Site]
		scope string
	}
	refillTimer struct{}
)

// desktopChild is what others know of a Desktop actor.
type desktopChild struct {
	pid  *actor.PID
	site *site.Site
}

// desktops is the Desktops actor. It keeps the warm pool, and supervises every
// Desktop. A desktop goes from the pool to one session, and never back.
type desktops struct {
	deps        *desktopDeps
	poolSize    int
	poolOptions messages.DesktopOptions
	restart     supervisor.Policy

	repairer *supervisor.Strategy
	replacer *supervisor.Replacer
	pool     []desktopChild          // oldest first
	claimed  map[string]desktopChild // by the session's scope
	refillAt tree.Timer
}

// desktopsActor returns the address of the Desktops actor, spawning it on first use.
func (e *Engine) desktopsActor(ctx context.Context) (*actor.PID, error) {
	return e.service(ctx, desktopsName, "", func() tree.Actor {
		warm := e.config.desktopOptions(port.Options{Desktop: messages.DesktopOptions{Home: messages.FreshHome}})
		return &desktops{
			deps:     &desktopDeps{builder: e.sites, unrestricted: e.config.Policy.Bypass, open: e.open, tasks: e.tasks, log: e.config.Logger},
			poolSize: e.config.WarmDesktops, poolOptions: warm, restart: e.config.Restart,
			repairer: supervisor.Restart(e.config.Restart), claimed: map[string]desktopChild{},
		}
	})
}

// Strategy replaces a warm desktop, which holds nothing, and repairs one that is in use.
func (d *desktops) Strategy(child *actor.PID) actor.SupervisorStrategy {
	if slices.ContainsFunc(d.pool, func(c desktopChild) bool { return c.pid.Equal(child) }) {
		return d.replacer
	}
	return d.repairer
}

func (d *desktops) Receive(ctx tree.Context, msg any) {
	switch msg := msg.(type) {
	case *actor.Started:
		t, self := ctx.Tree(), ctx.Self()
		d.replacer = supervisor.Replace(d.restart, func(failure supervisor.Failure) {
			// It leaves the pool at once, or a claim that is already queued could get it.
			d.pool = slices.DeleteFunc(d.pool, func(c desktopChild) bool { return c.pid.Equal(failure.Child) })
			t.Send(self, failure)
		})
		d.refill(ctx)
	case claimDesktop:
		msg.Answer(d.claim(ctx, msg))
	case releaseDesktop:
		msg.Answer(d.release(ctx, msg.scope))
	case supervisor.Failure:
		d.deps.log.Warn("a warm desktop failed", "reason", msg.Cause, "replaced_in", msg.Delay)
		d.refillAt.Set(ctx, msg.Delay, refillTimer{})
	case refillTimer:
		d.refill(ctx)
	case *actor.Stopping:
		d.refillAt.Stop()
		d.repairer.Close()
	}
}

func (d *desktops) claim(ctx tree.Context, msg claimDesktop) desktopChild {
	child, has := d.claimed[msg.scope]
	if has && child.site.Options.Equal(msg.options) {
		return child
	}
	before := d.release(ctx, msg.scope)
	if len(d.pool) > 0 && msg.options.Equal(d.poolOptions) {
		child, d.pool = d.pool[0], d.pool[1:]
		d.replacer.Succeed()
		d.refillAt.Set(ctx, refillDelay, refillTimer{})
	} else {
		child = d.spawn(ctx, &desktopMemory{site: d.deps.builder.New(msg.options, before)})
	}
	d.claimed[msg.scope] = child
	return child
}

func (d *desktops) release(ctx tree.Context, scope string) *site.Site {
	child, has := d.claimed[scope]
	if has {
		ctx.Stop(child.pid)
		delete(d.claimed, scope)
	}
	return child.site
}

func (d *desktops) refill(ctx tree.Context) {
	for len(d.pool) < d.poolSize {
		d.pool = append(d.pool, d.spawn(ctx, &desktopMemory{site: d.deps.builder.New(d.poolOptions, nil), warm: true}))
	}
}

func (d *desktops) spawn(ctx tree.Context, memory *desktopMemory) desktopChild {
	pid := ctx.Spawn("desktop", func() tree.Actor { return &desktopActor{desktopDeps: d.deps, desktopMemory: memory} })
	return desktopChild{pid, memory.site}
}
