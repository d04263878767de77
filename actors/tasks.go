package actors

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// tasks counts the goroutines and actors that must end before something is
// closed. Unlike a WaitGroup, it can name those that did not.
type tasks struct {
	onPanic func(name string, reason any)

	mu      sync.Mutex
	running map[string]int
	total   int
	idle    chan struct{} // closed when total first returns to zero
}

// newTasks starts with one task, owner, so that it is not idle before its
// owner has stopped.
func newTasks(owner string, onPanic func(name string, reason any)) *tasks {
	return &tasks{onPanic: onPanic, running: map[string]int{owner: 1}, total: 1, idle: make(chan struct{})}
}

// run counts fn's goroutine under name, and keeps its panic from ending the host.
func (t *tasks) run(name string, fn func()) {
	t.add(name)
	go func() {
		defer t.done(name)
		defer func() {
			if reason := recover(); reason != nil {
				t.onPanic(name, reason)
			}
		}()
		fn()
	}()
}

func (t *tasks) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running[name]++
	t.total++
}

func (t *tasks) done(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running[name]--; t.running[name] == 0 {
		delete(t.running, name)
	}
	if t.total--; t.total == 0 && !isClosed(t.idle) {
		close(t.idle)
	}
}

func (t *tasks) wait(limit time.Duration) error {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-t.idle:
		return nil
	case <-timer.C:
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return fmt.Errorf("still running after %v: %s", limit, strings.Join(slices.Sorted(maps.Keys(t.running)), ", "))
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
