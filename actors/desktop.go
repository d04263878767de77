package actors

import (
	"context"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/site"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

const (
	probeInterval = 5 * time.Second
	// probePatience is long, because a wrong guess costs the desktop's apps.
	probePatience = 20 * time.Second
)

// What a Desktop is told. Its goroutines name the instance that started them,
// so that their news cannot touch a later one.
type (
	// needDesktop is answered once every part runs.
	needDesktop struct {
		tree.Request[*desktop.Desktop]
	}
	upEnded struct {
		instance *desktopActor
		desktop  *desktop.Desktop // nil if it could not even be made
		err      error
	}
	partEnded struct {
		instance *desktopActor
		cause    error
	}
	spareEnded struct{ cause error }
)

// desktopDeps is what a Desktop actor is given. It never changes.
type desktopDeps struct {
	builder      *site.Builder
	unrestricted bool // the mode of a warm desktop's driver
	open         context.Context
	tasks        *task.Group
	log          *slog.Logger
}

// desktopMemory outlives a restart of the Desktop actor, as the desktop's apps do.
type desktopMemory struct {
	site    *site.Site
	warm    bool // no session has asked for it yet
	waiters []needDesktop
}

// desktopActor is the Desktop actor, which owns one private desktop. It fails
// when a part ends. Each instance begins by bringing the desktop up, so a
// restart is a repair.
type desktopActor struct {
	*desktopDeps
	*desktopMemory
	alive    context.Context // ends with this instance
	end      context.CancelFunc
	busy     bool // an Up is under way
	watching bool
}

func (a *desktopActor) Receive(ctx tree.Context, msg any) {
	switch msg := msg.(type) {
	case *actor.Started:
		a.alive, a.end = context.WithCancel(a.open)
		a.bringUp(ctx)
	case needDesktop:
		a.warm, a.waiters = false, append(a.waiters, msg)
		a.bringUp(ctx)
	case upEnded:
		if msg.instance == a {
			a.upEnded(ctx, msg)
		}
	case partEnded:
		if msg.instance == a {
			a.log.Warn("a private desktop is being repaired", "reason", msg.cause)
			ctx.Fail(msg.cause)
		}
	case spareEnded:
		if a.warm {
			ctx.Fail(msg.cause)
		}
	case *actor.Stopping:
		a.end()
	case *actor.Stopped:
		a.answer(nil, callerr.ErrClosed)
		a.tasks.Go("a desktop's close", a.closeSite)
	}
}

func (a *desktopActor) bringUp(ctx tree.Context) {
	if a.busy {
		return
	}
	a.busy = true
	t, self, warm := ctx.Tree(), ctx.Self(), a.warm
	a.tasks.Go("a desktop's start", func() {
		ended := upEnded{instance: a, err: tree.ErrPanic} // That error stands only after a panic.
		defer func() { t.Send(self, ended) }()
		desk, err := a.site.Up(a.alive)
		if err == nil && warm {
			err = a.startSpare(func(cause error) { t.Send(self, spareEnded{cause}) })
		}
		ended.desktop, ended.err = desk, err
	})
}

func (a *desktopActor) startSpare(onExit func(error)) error {
	spare, err := a.site.StartSpare(a.alive, a.unrestricted)
	if err == nil {
		spare.OnExit(onExit)
	}
	return err
}

// upEnded leaves a session's desktop down after a failed start. The session's
// next driver asks for it again, within that session's own restart budget.
func (a *desktopActor) upEnded(ctx tree.Context, msg upEnded) {
	a.busy = false
	a.answer(msg.desktop, msg.err)
	if msg.err != nil && a.warm {
		ctx.Fail(permanent{msg.err})
		return
	}
	if msg.desktop != nil && !a.watching {
		a.watching = true
		t, self := ctx.Tree(), ctx.Self()
		a.tasks.Go("a desktop's watch", func() {
			if cause := msg.desktop.Watch(a.alive, probeInterval, probePatience); a.alive.Err() == nil {
				t.Send(self, partEnded{a, cause})
			}
		})
	}
}

func (a *desktopActor) answer(desk *desktop.Desktop, err error) {
	for _, waiter := range a.waiters {
		if err != nil {
			waiter.Fail(err)
		} else {
			waiter.Answer(desk)
		}
	}
	a.waiters = nil
}

func (a *desktopActor) closeSite() {
	if err := a.site.Close(); err != nil {
		a.log.Warn("a private desktop did not close cleanly", "err", err)
	}
}
