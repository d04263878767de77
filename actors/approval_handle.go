package actors

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrNotFound means that there is no such session, node, pending request or grant.
var ErrNotFound = port.ErrNotFound

// Approvals returns the pending requests, oldest first.
func (e *Engine) Approvals(ctx context.Context) ([]messages.ApprovalRequest, error) {
	msg := listPending{tree.NewRequest[[]messages.ApprovalRequest]()}
	e.tree.Send(e.gate.Actor, msg)
	requests, err := msg.Await(ctx, e.open)
	slices.SortFunc(requests, func(a, b messages.ApprovalRequest) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return requests, err
}

// Answer settles the pending request with this id. A late or second answer
// does nothing, and gives ErrNotFound with what became of the request. One
// whose Scope is not among the request's Offers is an error, and leaves it pending.
func (e *Engine) Answer(ctx context.Context, id string, decision messages.Decision) error {
	msg := newDecide(id, decision)
	e.tree.Send(e.gate.Actor, msg)
	_, err := msg.Await(ctx, e.open)
	return err
}

// Grants returns the stored grants, then those of open sessions.
func (e *Engine) Grants(ctx context.Context) ([]messages.Grant, error) {
	stored, err := e.config.Store.Grants(ctx)
	if err != nil {
		return nil, err
	}
	msg := listGrants{tree.NewRequest[[]messages.Grant]()}
	e.tree.Send(e.gate.Actor, msg)
	held, err := msg.Await(ctx, e.open)
	slices.SortStableFunc(held, func(a, b messages.Grant) int { return a.Created.Compare(b.Created) })
	return append(stored, held...), err
}

// Revoke removes the grant with this key, app and session, or gives
// ErrNotFound. It takes hold at once, in every engine that shares the store.
func (e *Engine) Revoke(ctx context.Context, grant messages.Grant) error {
	var found bool
	var err error
	if grant.Session == "" {
		found, err = e.config.Store.Revoke(ctx, grant.Owner, grant.Key, grant.App)
	} else {
		msg := revokeGrant{tree.NewRequest[bool](), grant}
		e.tree.Send(e.gate.Actor, msg)
		if found, err = msg.Await(ctx, e.open); err == nil && e.fleet != nil {
			err = e.fleet.SaveGrants(ctx, grant.Session)
		}
	}
	if err == nil && !found {
		return fmt.Errorf("grant of %q: %w", grant.Key, ErrNotFound)
	}
	return err
}
