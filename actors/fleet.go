package actors

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// attachFleet has a fleet's nodes hold this Engine's sessions. The gate, the
// store and the agents stay here.
func (e *Engine) attachFleet() (err error) {
	e.fleet, err = e.config.Fleet.Attach(port.Host{
		Policy: e.config.Policy, Store: e.config.Store, MaxSessions: e.config.MaxSessions,
		Complete: e.config.completeForNode, Rule: e.gate.Rule, ForgetScope: e.gate.ForgetScope, Publish: e.events.Publish,
		Grants: e.scopeGrants, RestoreGrants: e.restoreGrants,
	})
	return err
}

func (e *Engine) scopeGrants(ctx context.Context, scope string) ([]messages.Grant, error) {
	msg := listScopeGrants{tree.NewRequest[[]messages.Grant](), scope}
	e.tree.Send(e.gate.Actor, msg)
	return msg.Await(ctx, e.open)
}

func (e *Engine) restoreGrants(scope string, grants []messages.Grant) {
	if len(grants) > 0 {
		e.tree.Send(e.gate.Actor, restoreGrants{scope, slices.Clone(grants)})
	}
}

// completeForNode leaves what neither the session nor this engine has set to the node.
func (c *Config) completeForNode(options port.Options) (port.Options, error) {
	if err := c.checkDesktop(options, false); err != nil {
		return options, callerr.NotSent(messages.CodeInvalidAction, "%v", err)
	}
	if c.isPrivate(options) {
		options.PrivateDesktop, options.Desktop = true, desktop.Inherit(options.Desktop, c.desktopBounds(options.Run))
	}
	return options, nil
}

func (e *Engine) findInFleet(id string, existing bool) (*Session, error) {
	remote, err := e.fleet.Session(id, existing)
	if err != nil {
		return nil, err
	}
	return e.newHandle(id, &fleetSession{remote, e, id}), nil
}

// fleetSession announces a call as its caller heard it, which its node cannot know.
type fleetSession struct {
	remote port.Port
	engine *Engine
	id     string
}

// Send implements port.Port.
func (f *fleetSession) Send(ctx context.Context, cmd port.Command) port.Reply {
	began := time.Now()
	reply := f.remote.Send(ctx, cmd)
	reply.Result.CallID = cmd.CallID
	if cmd.UsesScreen() {
		f.engine.announce(actionEvent(f.id, &reply.Result, began))
	}
	return reply
}

// PortOf returns a session's port, to which a node hands its gate's commands.
func PortOf(s *Session) port.Port { return s.port }

// InFleet reports whether Config.Fleet is set, so that sessions outlive the Engine.
func (e *Engine) InFleet() bool { return e.fleet != nil }

// Nodes describes the fleet's nodes, ordered by id. Without a fleet there are none.
func (e *Engine) Nodes() []messages.NodeInfo {
	if e.fleet == nil {
		return nil
	}
	return e.fleet.Nodes()
}

// Drain keeps new sessions off the node with this id, or off all with this
// name, or gives ErrNotFound. The sessions that it has stay until they close.
func (e *Engine) Drain(ctx context.Context, node string) error { return e.setDrain(ctx, node, true) }

// Undrain ends a Drain.
func (e *Engine) Undrain(ctx context.Context, node string) error { return e.setDrain(ctx, node, false) }

func (e *Engine) setDrain(ctx context.Context, node string, drain bool) error {
	if e.fleet == nil {
		return fmt.Errorf("node %q: %w; this engine has no fleet", node, ErrNotFound)
	}
	return e.fleet.Drain(ctx, node, drain)
}
