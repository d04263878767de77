package deskhand

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// Fleet holds an engine's sessions on other machines. Package fleet has the
// only one, its Gate.
type Fleet = port.Fleet

// InFleet reports whether Config.Fleet is set, so that sessions outlive the Engine.
func (e *Engine) InFleet() bool { return e.sys.InFleet() }

// Nodes describes the fleet's nodes, ordered by id. Without a fleet there are none.
func (e *Engine) Nodes() []messages.NodeInfo { return e.sys.Nodes() }

// Drain keeps new sessions off the node with this id, or off all with this
// name, or gives ErrNotFound. The sessions that it has stay until they close.
func (e *Engine) Drain(ctx context.Context, node string) error { return e.sys.Drain(ctx, node, true) }

// Undrain ends a Drain.
func (e *Engine) Undrain(ctx context.Context, node string) error {
	return e.sys.Drain(ctx, node, false)
}
