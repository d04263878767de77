package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/internal/desktop"
)

// display is a session's private desktop, if it has one. It outlives each
// driver, and so do the apps on it. Only start goroutines use it, never an actor.
type display struct {
	mu      sync.Mutex
	private *desktop.Desktop
}

// env returns the variables that put a driver on the session's display.
func (d *display) env(ctx context.Context, config *sessionConfig) ([]string, error) {
	if !config.PrivateDesktop {
		return config.Env, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.private != nil && isClosed(d.private.Done()) {
		_ = d.private.Close() // It has already died; this only clears up after it.
		d.private = nil
	}
	if d.private == nil {
		private, err := desktop.Start(ctx)
		if errors.Is(err, desktop.ErrUnavailable) {
			return nil, permanent{err}
		}
		if err != nil {
			return nil, fmt.Errorf("start the private desktop: %w", err)
		}
		d.private = private
	}
	return slices.Concat(config.Env, d.private.Env()), nil
}

func (d *display) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.private == nil {
		return nil
	}
	return d.private.Close()
}
