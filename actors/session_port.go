package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/liveview"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/actors/internal/transfer"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/worker"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

const bridgeTask = "the session's actors"

// localSession is the port of a session whose actors run in this process.
type localSession struct {
	engine    *Engine
	id        string
	scope     string // unique to this session, where id may be used again
	handle    *Session
	bridge    *actor.PID
	tasks     *task.Group
	transfers transfer.Table
	desktop   *desktopLink
	entered   secret.Used // on its private desktop

	open      context.Context // ends when the session begins to close
	beginStop context.CancelFunc
	closed    chan struct{} // closed once nothing of the session is left
}

var _ port.Port = (*localSession)(nil)

// spawnSession wires up a session's actors. It runs in the root.
func (e *Engine) spawnSession(root tree.Context, id string) *localSession {
	config, log := &e.config, e.config.Logger.With("session", id)
	l := &localSession{engine: e, id: id, scope: strings.ToLower(rand.Text()[:12]), tasks: task.NewGroup(bridgeTask, log), closed: make(chan struct{})}
	l.handle = e.newHandle(id, l)
	l.open, l.beginStop = context.WithCancel(e.open)
	desktop := &desktopLink{tree: e.tree, desktops: e.desktopsActor, scope: l.scope, open: e.open}
	l.desktop = desktop
	deps := &sessionDeps{
		id: id, scope: l.scope, open: l.open, tasks: l.tasks, log: log, events: e.events,
		restart: config.Restart, warmStandby: config.WarmStandby, idleTimeout: config.IdleTimeout, cliRetryDelay: config.CLIRetryDelay,
		workers: e.workers, takeSeat: e.takeSeat, transfers: &l.transfers, entered: &l.entered,
		drivers: driverDeps{launcher: e.launcher, env: config.Driver.Env, sites: e.sites, desktop: desktop, callTimeout: config.CallTimeout, open: l.open, tasks: l.tasks, log: log},
	}
	// These two outlive restarts.
	memory, counts := &bridgeMemory{screen: screen{views: map[string]*liveview.View{}}, config: newSessionConfig(config, port.Options{})}, new(sessionCounts)
	l.bridge = root.Spawn("bridge", func() tree.Actor {
		return &bridge{
			bridgeMemory: memory, id: id, open: l.open, tasks: l.tasks, log: log, maxQueue: config.MaxQueue, queueTimeout: config.QueueTimeout,
			events: e.events, strategy: supervisor.Restart(config.Restart),
			newSession: func() tree.Actor { return newSessionActor(deps, counts) },
			stopped:    func() { e.tasks.Go(l.taskName(), func() { l.finish(deps, memory.config) }) },
		}
	})
	return l
}

func (l *localSession) taskName() string { return fmt.Sprintf("session %q", l.id) }

func (l *localSession) isClosing() bool { return l.open.Err() != nil }

// finish runs once the actors have stopped, and outlasts their goroutines.
func (l *localSession) finish(deps *sessionDeps, config *sessionConfig) {
	defer close(l.closed)
	l.beginStop()
	l.engine.gate.ForgetScope(l.scope)
	l.tasks.Done(bridgeTask)
	<-l.tasks.Idle()
	l.transfers.EndAll()
	l.desktop.release()
	deps.recordLastBlocked(config)
	l.engine.workers.Screenshots.Keep(l.scope, nil)
	l.engine.events.Publish(messages.Event{Kind: messages.EventState, Session: l.id, State: messages.StateClosed})
}

// Send implements port.Port.
func (l *localSession) Send(ctx context.Context, cmd port.Command) port.Reply {
	ctx, cancel := cmd.Context(ctx)
	defer cancel()
	switch cmd.Op {
	case port.Act, port.CallRaw, port.Catalog, port.Configure, port.BeginUpload, port.PutFile, port.GetFile:
		if cmd.Plan != nil && cmd.Plan.Kind == messages.AskPerson {
			return l.askPerson(ctx, cmd)
		}
		return l.enqueue(ctx, cmd, nil)
	case port.Pause, port.Resume, port.Decline, port.GiveSecret, port.OpenView, port.ReadView, port.WriteView, port.CloseView, port.ReadClipboard, port.WriteClipboard:
		return l.sendForPerson(ctx, cmd)
	case port.Describe:
		return l.describe(ctx)
	case port.Screenshot:
		reply := port.Done(nil)
		reply.Result.Image = l.engine.workers.Screenshots.Kept(l.scope)
		return reply
	case port.WriteChunk:
		return port.Done(l.transfers.Write(cmd.File))
	case port.ReadChunk:
		data, err := l.transfers.Read(cmd.File)
		reply := port.Done(err)
		reply.Data = data
		return reply
	case port.EndTransfer:
		l.transfers.End(cmd.File.Transfer)
		return port.Done(nil)
	case port.Close:
		return port.Done(l.close())
	}
	return port.Done(callerr.NotSent(messages.CodeUnsupported, "this release has no command %.64q", cmd.Op))
}

func (l *localSession) enqueue(ctx context.Context, cmd port.Command, errand worker.Errand) port.Reply {
	c := &sessionCall{command: cmd, errand: errand, began: time.Now(), closing: l.isClosing}
	if cmd.Op == port.Configure {
		if err := l.engine.config.checkDesktop(*cmd.Options, cmd.Gate != nil); err != nil {
			return port.Done(callerr.NotSent(messages.CodeInvalidAction, "%v", err))
		}
		c.config = newSessionConfig(&l.engine.config, *cmd.Options)
		if cmd.Gate != nil && cmd.Gate.Policy().Bypass {
			c.config.unrestricted, c.config.privateDaemon = true, true
		}
	}
	c.Call = call.New(ctx, call.Hooks[port.Reply]{
		Ended:    func(ctx context.Context) error { return callerr.Ended(ctx) },
		CutShort: func(reason error, p call.Progress) port.Reply { return cmd.Failed(worker.CutShort(reason, p)) },
		Answered: func(reply *port.Reply) {
			reply.Result.CallID = cmd.CallID
			if cmd.UsesScreen() && errand == nil {
				l.engine.announce(actionEvent(l.id, &reply.Result, c.began))
			}
		},
		Closed:    l.open.Done(),
		ErrClosed: callerr.ErrClosed,
	})
	if l.isClosing() {
		c.Withdraw(callerr.ErrClosed)
	} else {
		l.engine.tree.Send(l.bridge, c)
	}
	return c.Wait(call.Waiter{})
}

func (l *localSession) describe(ctx context.Context) port.Reply {
	msg := describeSession{Request: tree.NewRequest[messages.SessionInfo](), info: &messages.SessionInfo{ID: l.id, Batch: l.engine.workers.Batch(l.scope)}}
	l.engine.tree.Send(l.bridge, msg)
	info, err := msg.Await(ctx, l.open)
	if errors.Is(err, messages.CodeClosed) {
		info, err = messages.SessionInfo{ID: l.id, State: messages.StateClosed}, nil
	}
	reply := port.Done(err)
	reply.Info = info
	return reply
}

func (l *localSession) close() error {
	l.beginStop()
	l.engine.tree.Stop(l.bridge)
	l.engine.tree.Send(l.engine.root, sessionClosed{l.id})
	if err := l.tasks.Wait(closeLimit + l.engine.config.Driver.StopTimeout); err != nil {
		return fmt.Errorf("close %s: %w", l.taskName(), err)
	}
	<-l.closed
	return nil
}
