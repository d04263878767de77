package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// sessionLink turns a worker's needs into messages. It implements worker.Session.
type sessionLink struct {
	deps            *sessionDeps
	config          *sessionConfig
	tree            *tree.Tree
	session, bridge *actor.PID
	// returned is where the worker leaves the state that it borrowed. A message
	// would wake the Session once more for each call, with nothing to do.
	returned atomic.Pointer[returnedState]
}

type returnedState struct {
	worker.State
	at time.Time
}

func (l *sessionLink) Driver(ctx context.Context) (*worker.Generation, error) {
	msg := needDriver{tree.NewRequest[*worker.Generation]()}
	l.tree.Send(l.session, msg)
	return msg.Await(ctx, l.deps.open)
}

func (l *sessionLink) CallByCLI(ctx context.Context, driver *driverclient.Driver, tool string, args []byte, attempts uint64) (driverclient.Reply, error) {
	msg := cliCall{tree.NewRequest[driverclient.Reply](), ctx, driver, tool, args, attempts}
	l.tree.Send(l.session, msg)
	return msg.Await(ctx, l.deps.open)
}

func (l *sessionLink) TakeSeat(ctx context.Context) (leave func(), err error) {
	if l.config.PrivateDesktop { // No other session can take its focus.
		return func() {}, nil
	}
	return l.deps.takeSeat(ctx, l.config.display)
}

func (l *sessionLink) Desktop(ctx context.Context) (*desktop.Desktop, error) {
	if !l.config.PrivateDesktop {
		return nil, callerr.NotSent(messages.CodeUnsupported, "files need a private desktop with a home of its own")
	}
	_, desk, err := l.deps.drivers.desktop.get(ctx, l.config.Desktop)
	if _, typed := errors.AsType[*messages.Error](err); err != nil && !typed {
		return nil, callerr.NotSent(messages.CodeDriverUnavailable, "%v", err)
	}
	return desk, err
}

func (l *sessionLink) SettledDesktop(ctx context.Context) *desktop.Desktop {
	link := l.deps.drivers.desktop
	desk := link.last(l.config)
	if desk != nil && !desk.IsUp() {
		_, _, _ = link.get(ctx, l.config.Desktop) // If the repair fails, the driver's start says why.
	}
	return desk
}

func (l *sessionLink) Adopt(b surface.Browser) { l.tree.Send(l.bridge, browserLaunched{b}) }

func (l *sessionLink) Return(state worker.State) { l.returned.Store(&returnedState{state, time.Now()}) }

func (l *sessionLink) Closing() bool { return l.deps.open.Err() != nil }
