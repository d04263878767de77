package desktops

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/idle"
)

// desktop is one desktop that a client has asked for.
type desktop struct {
	id, owner string
	key       string // hashed, of the request that made it, if that had one
	client    string // that request's User-Agent
	order     order
	idle      time.Duration

	started chan struct{} // closed once session and err are set
	session *deskhand.Session
	err     error
	tools   sync.Map // a *native.Tool for each dialect that has been used

	// These belong to the registry's lock.
	requests int
	lastUsed time.Time
	expiry   *time.Timer
}

// await waits for the start, and returns its error.
func (d *desktop) await(ctx context.Context) error {
	select {
	case <-d.started:
		return d.err
	case <-ctx.Done():
		return refusal(messages.CodeCancelled, "the request ended while the desktop was starting")
	}
}

// scoped ties an idempotency key to this desktop, so that the same input under
// the same key on another desktop is not taken for a repeat.
func (d *desktop) scoped(key string) string {
	if key == "" {
		return ""
	}
	return d.id + "/" + key
}

func refusal(code messages.Code, format string, args ...any) error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// registry holds the desktops, and ends each one that has had no request for too long.
type registry struct {
	limit int
	log   *slog.Logger
	busy  sync.WaitGroup // counts a desktop from add until its session is closed

	mu   sync.Mutex
	open map[string]*desktop
}

// add enters wanted, or else the desktop that an earlier request with its key made.
func (r *registry) add(wanted *desktop) (*desktop, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.open {
		if wanted.key == "" || d.key != wanted.key || d.owner != wanted.owner {
			continue
		}
		if !reflect.DeepEqual(d.order, wanted.order) {
			return nil, refusal(messages.CodeIdempotencyConflict, "this %s was used for a desktop with other settings; use a new, unique key", keyHeader)
		}
		d.requests++
		return d, nil
	}
	if len(r.open) >= r.limit {
		return nil, refusal(messages.CodeOverloaded, "%d desktops are open; delete some and try again", r.limit)
	}
	wanted.requests = 1
	r.insert(wanted)
	return wanted, nil
}

// adopt takes a desktop that runs already, even beyond the limit.
func (r *registry) adopt(d *desktop) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.insert(d)
}

func (r *registry) insert(d *desktop) {
	r.busy.Add(1)
	r.open[d.id] = d
	d.expiry = time.AfterFunc(d.idle, func() { r.expire(d) })
}

// start runs open in the background. A desktop that fails to start is gone,
// and its key free, before anybody hears of that.
func (r *registry) start(d *desktop, open func() (*deskhand.Session, error)) {
	go func() {
		d.session, d.err = open()
		if d.err != nil && r.take(d, always) {
			defer r.busy.Done()
			r.closeSession(d)
		}
		close(d.started)
	}()
}

// enter returns an owner's desktop, or nil. It does not expire until leave.
func (r *registry) enter(id, owner string) *desktop {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.open[id]
	if d == nil || d.owner != owner {
		return nil
	}
	d.requests++
	return d
}

func (r *registry) leave(d *desktop) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d.requests, d.lastUsed = d.requests-1, time.Now()
	if r.open[d.id] == d {
		d.expiry.Reset(d.idle)
	}
}

func (r *registry) expire(d *desktop) {
	<-d.started
	if idle.Spared(d.session) && r.enter(d.id, d.owner) != nil {
		r.leave(d) // A person's use counts as a request.
	}
	if r.take(d, isIdle) {
		r.log.Info("a desktop has expired", "session", d.id, "idle", d.idle)
		r.end(d)
	}
}

func (r *registry) remove(d *desktop) {
	if r.take(d, always) {
		r.end(d)
	}
}

func always(*desktop) bool   { return true }
func isIdle(d *desktop) bool { return d.requests == 0 && time.Since(d.lastUsed) >= d.idle }

// take reports whether it took d out of the registry. Its caller must then end d.
func (r *registry) take(d *desktop, when func(*desktop) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open[d.id] != d || !when(d) {
		return false
	}
	delete(r.open, d.id)
	d.expiry.Stop()
	return true
}

func (r *registry) end(d *desktop) {
	defer r.busy.Done()
	<-d.started // A start is bounded by the engine's own limits.
	r.closeSession(d)
}

func (r *registry) closeSession(d *desktop) {
	if d.session == nil {
		return
	}
	if err := d.session.Close(); err != nil {
		r.log.Warn("a desktop did not close cleanly", "session", d.id, "err", err)
	}
}

func (r *registry) close(keepSessions bool) {
	r.mu.Lock()
	open := slices.Collect(maps.Values(r.open))
	r.mu.Unlock()
	for _, d := range open {
		if !keepSessions {
			go r.remove(d)
		} else if r.take(d, always) {
			<-d.started
			r.busy.Done()
		}
	}
	r.busy.Wait()
}
