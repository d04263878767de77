// Package idle keeps the sessions that a server holds for its clients, and ends
// each one whose client has been quiet for too long.
package idle

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
)

// lookLimit bounds the question to a session about to expire.
const lookLimit = 5 * time.Second

// The errors of Open.
var (
	ErrFull   = errors.New("too many are open")
	ErrClosed = errors.New("the server is shutting down")
)

// Cause says why an Item ends.
type Cause int

// The causes.
const (
	Removed Cause = iota
	Expired
	Closing // the whole Registry is
)

// Item is what is kept for one client.
type Item interface {
	// Session returns nil if there is none yet. It must be quick.
	Session() *deskhand.Session
	// End is called once, in a goroutine of its own, when the item has left its Registry.
	End(Cause)
}

// Registry holds items by key. It is safe for concurrent use.
type Registry[K comparable, V Item] struct {
	limit  int
	ending sync.WaitGroup

	mu      sync.Mutex
	entries map[K]*entry[V]
	closed  bool
}

type entry[V Item] struct {
	item    V
	timeout time.Duration
	expiry  *time.Timer

	requests int
	lastUsed time.Time
	// wasSpared gives its client a whole timeout to come back in, once nothing keeps it away.
	wasSpared bool
}

// NewRegistry returns a Registry that opens at most limit items.
func NewRegistry[K comparable, V Item](limit int) *Registry[K, V] {
	return &Registry[K, V]{limit: limit, entries: map[K]*entry[V]{}}
}

// Enter returns an item, which does not expire until leave is called.
func (r *Registry[K, V]) Enter(key K) (item V, leave func(), found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[key]
	if e == nil {
		return item, nil, false
	}
	return e.item, r.enter(key, e), true
}

// Open is Enter, but creates an item that is missing. create must be quick, since
// every other method waits for it.
func (r *Registry[K, V]) Open(key K, timeout time.Duration, create func() (V, error)) (item V, leave func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[key]
	switch {
	case e != nil:
	case r.closed:
		return item, nil, ErrClosed
	case !r.hasRoom():
		return item, nil, ErrFull
	default:
		if item, err = create(); err != nil {
			return item, nil, err
		}
		e = r.insert(key, timeout, item)
	}
	return e.item, r.enter(key, e), nil
}

// HasRoom reports whether another item may be opened.
func (r *Registry[K, V]) HasRoom() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hasRoom()
}

// hasRoom takes the places of stopped sessions once there are no others. Until then
// such an item stays, so that its client is told why its calls fail.
func (r *Registry[K, V]) hasRoom() bool {
	if len(r.entries) >= r.limit {
		for key, e := range r.entries {
			if session := e.item.Session(); session != nil && session.Stopped() {
				r.end(key, Removed)
			}
		}
	}
	return len(r.entries) < r.limit
}

// Adopt adds an item that runs already, even beyond the limit. If its key is taken, it is ended.
func (r *Registry[K, V]) Adopt(key K, timeout time.Duration, item V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[key] != nil {
		r.ending.Go(func() { item.End(Removed) })
		return
	}
	r.insert(key, timeout, item)
}

// Items returns the items, in no order.
func (r *Registry[K, V]) Items() []V {
	r.mu.Lock()
	defer r.mu.Unlock()
	items := make([]V, 0, len(r.entries))
	for _, e := range r.entries {
		items = append(items, e.item)
	}
	return items
}

// Remove frees a key and its place at once. The channel closes when its item, if any, has ended.
func (r *Registry[K, V]) Remove(key K) (ended <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.end(key, Removed)
}

// Close ends every item, and waits for that.
func (r *Registry[K, V]) Close() {
	r.mu.Lock()
	r.closed = true
	for key := range r.entries {
		r.end(key, Closing)
	}
	r.mu.Unlock()
	r.ending.Wait()
}

func (r *Registry[K, V]) insert(key K, timeout time.Duration, item V) *entry[V] {
	e := &entry[V]{item: item, timeout: timeout, lastUsed: time.Now()}
	e.expiry = time.AfterFunc(timeout, func() { r.expire(key, e) })
	r.entries[key] = e
	return e
}

func (r *Registry[K, V]) enter(key K, e *entry[V]) (leave func()) {
	e.requests++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		e.requests, e.lastUsed, e.wasSpared = e.requests-1, time.Now(), false
		if r.entries[key] == e {
			e.expiry.Reset(e.timeout)
		}
	}
}

func (r *Registry[K, V]) expire(key K, e *entry[V]) {
	spare := spared(e.item.Session())
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.entries[key] != e, e.requests > 0, time.Since(e.lastUsed) < e.timeout: // A request sets the timer as it leaves.
	case spare || e.wasSpared:
		e.wasSpared = spare
		e.expiry.Reset(e.timeout)
	default:
		r.end(key, Expired)
	}
}

func (r *Registry[K, V]) end(key K, cause Cause) <-chan struct{} {
	ended, e := make(chan struct{}), r.entries[key]
	if e == nil {
		close(ended)
		return ended
	}
	delete(r.entries, key)
	e.expiry.Stop()
	r.ending.Go(func() {
		defer close(ended)
		e.item.End(cause)
	})
	return ended
}

// spared reports whether a person has taken the session over, or an operator has
// barred its client for now. Either would lose work that they mean to go on with.
func spared(session *deskhand.Session) bool {
	if session == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookLimit)
	defer cancel()
	info, err := session.Info(ctx)
	return err == nil && (info.Controlled || info.Barred)
}
