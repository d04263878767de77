package actors

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/site"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// desktopLink is a session's way to its private desktop, which outlives each
// driver and each restart of the session's actors. Apart from last, its methods
// wait, so they are for goroutines and never for an actor.
type desktopLink struct {
	tree     *tree.Tree
	desktops func(context.Context) (*actor.PID, error)
	scope    string
	open     context.Context // the engine's, since the release follows the session's close

	asked  atomic.Bool
	latest atomic.Pointer[desktop.Desktop]
}

// get waits until the session has a desktop with these options, and all its parts run.
func (l *desktopLink) get(ctx context.Context, options messages.DesktopOptions) (*site.Site, *desktop.Desktop, error) {
	l.asked.Store(true)
	desktops, err := l.desktops(ctx)
	if err != nil {
		return nil, nil, err
	}
	claim := claimDesktop{tree.NewRequest[desktopChild](), l.scope, options}
	l.tree.Send(desktops, claim)
	child, err := claim.Await(ctx, l.open)
	if err != nil {
		return nil, nil, err
	}
	need := needDesktop{tree.NewRequest[*desktop.Desktop]()}
	l.tree.Send(child.pid, need)
	desk, err := need.Await(ctx, l.open)
	if err != nil {
		return nil, nil, err
	}
	l.latest.Store(desk)
	return child.site, desk, nil
}

// last returns the desktop that get last gave, if it suits config, or nil.
func (l *desktopLink) last(config *sessionConfig) *desktop.Desktop {
	desk := l.latest.Load()
	if desk == nil || !config.PrivateDesktop || !desk.Options().Equal(config.Desktop) {
		return nil
	}
	return desk
}

// release ends the session's desktop, and waits until nothing of it is left.
func (l *desktopLink) release() {
	if !l.asked.Load() {
		return
	}
	desktops, err := l.desktops(context.Background())
	if err != nil {
		return // The engine is closing, and ends every desktop itself.
	}
	for range 2 { // Asking twice does no harm, so it asks once more after a panic.
		msg := releaseDesktop{tree.NewRequest[*site.Site](), l.scope}
		l.tree.Send(desktops, msg)
		closing, err := msg.Await(context.Background(), l.open)
		if closing != nil {
			<-closing.Closed()
		}
		if !errors.Is(err, callerr.ErrPanic) {
			return
		}
	}
}
