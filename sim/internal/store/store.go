// Package store keeps a simulator's state and its log of events, in memory or
// in a directory that several processes share.
package store

import (
	"context"
	"slices"
	"sync"
)

// A Store holds a state S and a log of events E. The functions that it is
// given run one at a time, must not block, and must not keep the state.
type Store[S, E any] interface {
	// View shows the state to read, which must not change it.
	View(read func(*S)) error
	// Update changes the state and logs the events that change returns: both or neither.
	Update(change func(*S) []E) error
	// Await returns once ready holds, or ctx ends.
	Await(ctx context.Context, ready func(*S) bool) error
	// Log returns the events, oldest first.
	Log() ([]E, error)
	// Drain returns the events and forgets them.
	Drain() ([]E, error)
}

// Memory is a Store for one process. It waits only on channels, so it works
// in a testing/synctest bubble.
type Memory[S, E any] struct {
	mu      sync.Mutex
	state   *S
	log     []E
	changed chan struct{} // non-nil while someone awaits the next update
}

// NewMemory returns a store that owns initial.
func NewMemory[S, E any](initial *S) *Memory[S, E] { return &Memory[S, E]{state: initial} }

// View implements Store.
func (m *Memory[S, E]) View(read func(*S)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	read(m.state)
	return nil
}

// Update implements Store.
func (m *Memory[S, E]) Update(change func(*S) []E) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.log = append(m.log, change(m.state)...)
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
	return nil
}

// Await implements Store.
func (m *Memory[S, E]) Await(ctx context.Context, ready func(*S) bool) error {
	for {
		changed := m.unless(ready)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// unless returns a channel that the next update closes, or nil if ready holds.
func (m *Memory[S, E]) unless(ready func(*S) bool) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ready(m.state) {
		return nil
	}
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

// Log implements Store.
func (m *Memory[S, E]) Log() ([]E, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.log), nil
}

// Drain implements Store.
func (m *Memory[S, E]) Drain() ([]E, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	log := m.log
	m.log = nil
	return log, nil
}
