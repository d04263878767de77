// Package task counts the goroutines and actors that must end before something
// is closed, and keeps their panics from ending the host.
package task

import (
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
)

// Group is like a WaitGroup, but can name the tasks that did not end.
type Group struct {
	log *slog.Logger

	mu      sync.Mutex
	running map[string]int
	idle    chan struct{}
}

// NewGroup starts with one task, owner, so that the group is not idle before
// its owner has stopped.
func NewGroup(owner string, log *slog.Logger) *Group {
	return &Group{log: log, running: map[string]int{owner: 1}, idle: make(chan struct{})}
}

// Go runs fn in a goroutine that is counted under name.
func (g *Group) Go(name string, fn func()) {
	g.Add(name)
	go func() {
		defer g.Done(name)
		Try(g.log, name, fn)
	}()
}

// Add counts a task that the caller runs, and ends with Done.
func (g *Group) Add(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running[name]++
}

// Done ends a task.
func (g *Group) Done(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running[name]--
	if g.running[name] == 0 {
		delete(g.running, name)
	}
	if len(g.running) == 0 && !IsClosed(g.idle) {
		close(g.idle)
	}
}

// Idle is closed when the last task ends.
func (g *Group) Idle() <-chan struct{} { return g.idle }

// Wait waits for Idle. After limit its error names what still runs.
func (g *Group) Wait(limit time.Duration) error {
	select {
	case <-g.idle:
		return nil
	case <-time.After(limit):
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return fmt.Errorf("still running after %v: %s", limit, strings.Join(slices.Sorted(maps.Keys(g.running)), ", "))
}

// Try runs fn, and reports whether it returned. A panic is logged with its
// stack but without its value, which could quote typed text.
func Try(log *slog.Logger, where string, fn func()) (returned bool) {
	defer func() {
		if reason := recover(); reason != nil {
			log.Error("recovered from a panic", "in", where, "type", fmt.Sprintf("%T", reason), "stack", string(debug.Stack()))
		}
	}()
	fn()
	return true
}

// IsClosed reports whether ch is closed, without waiting.
func IsClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
