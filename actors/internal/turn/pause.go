package turn

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/messages"
)

var errPaused = errors.New("BLOCKED: a person has paused this conversation; wait until they resume it")

// unlessPaused holds an agent's own tools to the pause of its desktop session,
// whatever has been granted. A pause withdraws a request that approve has made.
func (c *chat) unlessPaused(ctx context.Context, approve func(ctx context.Context, client string) error) error {
	id := c.request.Session
	if id == "" {
		return approve(ctx, "")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	events := c.Events.Subscribe(ctx) // First, so that no pause falls between the look and the wait.
	go func() {
		for event := range events {
			if event.Kind == messages.EventPause && event.Session == id && event.Paused {
				cancel(errPaused)
			}
		}
	}()
	info, err := c.lookForPause(ctx, id)
	if err != nil {
		return err
	}
	err = approve(ctx, info.Client)
	if errors.Is(context.Cause(ctx), errPaused) {
		return errPaused
	}
	if err == nil { // A subscriber can miss an event.
		_, err = c.lookForPause(ctx, id)
	}
	return err
}

func (c *chat) lookForPause(ctx context.Context, id string) (messages.SessionInfo, error) {
	info, err := c.Describe(ctx, id)
	switch {
	case err != nil:
		return info, fmt.Errorf("BLOCKED: it is not known whether the conversation is paused: %w", err)
	case info.Paused:
		return info, errPaused
	default:
		return info, nil
	}
}
