// Package display holds a session's private desktop. It outlives each driver,
// and so do the apps on it.
package display

import (
	"context"
	"fmt"
	"sync"

	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

// Private is a desktop that starts on first use. Its methods block, so they are
// for goroutines and never for an actor.
type Private struct {
	mu      sync.Mutex
	desktop *desktop.Desktop
}

// Env returns the variables that put a driver on the desktop.
func (p *Private) Env(ctx context.Context) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.desktop != nil && task.IsClosed(p.desktop.Done()) {
		_ = p.desktop.Close() // It has already died; this only clears up after it.
		p.desktop = nil
	}
	if p.desktop == nil {
		started, err := desktop.Start(ctx)
		if err != nil {
			return nil, fmt.Errorf("start the private desktop: %w", err)
		}
		p.desktop = started
	}
	return p.desktop.Env(), nil
}

// Close ends the desktop and its apps, if it was started.
func (p *Private) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.desktop == nil {
		return nil
	}
	return p.desktop.Close()
}
