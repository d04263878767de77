package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// attachFleet has a fleet's nodes hold this System's sessions. The gate, the
// store and the agents stay here.
func (s *System) attachFleet() (err error) {
	s.fleet, err = s.opts.Fleet.Attach(port.Host{
		Policy: s.opts.Policy, Store: s.opts.Store, MaxSessions: s.opts.MaxSessions,
		Complete: s.opts.completeForNode, Rule: s.gate.Rule, ForgetScope: s.gate.ForgetScope, Publish: s.events.Publish,
	})
	return err
}

// completeForNode leaves what neither the session nor this engine has set to the node.
func (o *Options) completeForNode(options port.Options) (port.Options, error) {
	if err := o.checkDesktop(options.Desktop); err != nil {
		return options, callerr.NotSent(messages.CodeInvalidAction, "%v", err)
	}
	options.PrivateDesktop = options.PrivateDesktop || o.PrivateDesktop
	options.Desktop = inheritDesktop(o, options.Desktop)
	return options, nil
}

func (s *System) findInFleet(id string, existing bool) (*Session, error) {
	remote, err := s.fleet.Session(id, existing)
	if err != nil {
		return nil, err
	}
	return &Session{id: id, port: &fleetSession{remote, s, id}, tracer: s.gate.Tracer, announce: s.announce, steps: s.steps}, nil
}

// fleetSession announces a call as its caller heard it, which its node cannot know.
type fleetSession struct {
	remote port.Port
	sys    *System
	id     string
}

// Send implements port.Port.
func (f *fleetSession) Send(ctx context.Context, cmd port.Command) port.Reply {
	began := time.Now()
	reply := f.remote.Send(ctx, cmd)
	reply.Result.CallID = cmd.CallID
	if cmd.UsesScreen() {
		f.sys.announce(actionEvent(f.id, &reply.Result, began))
	}
	return reply
}

// Port returns the session's port, to which a node hands its gate's commands.
func (s *Session) Port() port.Port { return s.port }

// InFleet reports whether a fleet holds the sessions.
func (s *System) InFleet() bool { return s.fleet != nil }

// Nodes describes the fleet's nodes, ordered by id.
func (s *System) Nodes() []messages.NodeInfo {
	if s.fleet == nil {
		return nil
	}
	return s.fleet.Nodes()
}

// Drain stops or resumes the placing of sessions on the nodes with this id or name.
func (s *System) Drain(ctx context.Context, node string, drain bool) error {
	if s.fleet == nil {
		return fmt.Errorf("node %q: %w; this engine has no fleet", node, ErrNotFound)
	}
	return s.fleet.Drain(ctx, node, drain)
}
