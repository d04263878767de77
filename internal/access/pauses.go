package access

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
)

// A Client is all that tells one user of a server from another. Clients that
// are alike in it cannot be told from one that has reconnected.
type Client struct{ Kind, Name, Owner string }

// KeepPause stores that a client is paused, under an id. One that is there already is no error.
func (l *List) KeepPause(ctx context.Context, id string, client Client) error {
	if len(l.Recent(ctx).Pauses) >= maxRules {
		return invalid("%d clients are paused; resume some, or this pause ends with the server", maxRules)
	}
	_, err := l.add(ctx, store.AccessRule{Kind: pausePrefix + client.Kind, Name: id, Owner: client.Owner, Reason: client.Name})
	return err
}

// DropPause removes what KeepPause stored, if anything.
func (l *List) DropPause(ctx context.Context, id string, client Client) error {
	if err := l.remove(ctx, pausePrefix+client.Kind, id); !errors.Is(err, port.ErrNotFound) {
		return err
	}
	return nil
}
