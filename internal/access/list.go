// Package access decides who may use an engine at all, before any question of
// approval: it knows the bars, the named tokens and the sessions that were
// stopped. A new rule also cancels the work in progress that it forbids.
package access

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
)

const (
	// maxAge is how soon a change that another process made in the store takes hold.
	maxAge = time.Second
	// patience is how long a caller waits for newer rules, when there are older ones to go by.
	patience = time.Second
	// maxStopped is how many ids stay refused. An older session is closed all the same.
	maxStopped = 16_384
)

// List is one engine's view of the rules. It is safe for concurrent use.
type List struct {
	store store.AccessRules
	open  context.Context

	mu      sync.Mutex
	rules   *Rules // nil until the store has answered
	readAt  time.Time
	reading chan struct{} // closes when the background read ends; nil if there is none
	// begun numbers the reads, and applied is the one that rules are from, so that a slow one cannot undo a later one.
	begun, applied uint64

	running map[*work]struct{}
	recheck *time.Timer // nil unless it is pending

	stopped   map[string]bool
	stopOrder []string
}

// work is a call, a turn or a request that is in progress.
type work struct {
	session string
	check   func(*Rules) error
	cancel  context.CancelCauseFunc
}

var noRules = newRules(nil)

// NewList returns a List that reads from rules until open ends.
func NewList(open context.Context, rules store.AccessRules) *List {
	return &List{store: rules, open: open, running: map[*work]struct{}{}, stopped: map[string]bool{}}
}

// Admit refuses work that check forbids, or whose session was stopped. Otherwise
// it returns a context that ends with the refusal as its cause, should either
// come to be so before done is called. session may be empty. check must be quick.
func (l *List) Admit(ctx context.Context, session string, check func(*Rules) error) (_ context.Context, done func(), _ error) {
	l.Recent(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &work{session: session, check: check}
	if err := l.refusal(w); err != nil {
		return nil, nil, err
	}
	ctx, w.cancel = context.WithCancelCause(ctx)
	l.running[w] = struct{}{}
	l.watch()
	return ctx, func() {
		w.cancel(nil)
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, w)
	}, nil
}

func (l *List) refusal(w *work) error {
	if l.stopped[w.session] {
		return ErrStopped
	}
	return w.check(cmp.Or(l.rules, noRules))
}

func (l *List) cancelForbidden() {
	for w := range l.running {
		if err := l.refusal(w); err != nil {
			w.cancel(err)
		}
	}
}

// watch keeps reading the rules for as long as any work is in progress.
func (l *List) watch() {
	if l.recheck != nil {
		return
	}
	l.recheck = time.AfterFunc(maxAge, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.recheck = nil
		if len(l.running) > 0 && l.open.Err() == nil {
			l.readInBackground()
			l.watch()
		}
	})
}

// Last returns the rules that are in force, and never waits.
func (l *List) Last() *Rules {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.rules, noRules)
}

// Recent returns rules that are at most a second old, if the store gives them.
// A store that fails leaves the last ones in force. One that has never answered
// has none; it stops every input and turn itself, and an engine may still look.
func (l *List) Recent(ctx context.Context) *Rules {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rules != nil && time.Since(l.readAt) < maxAge {
		return l.rules
	}
	if l.rules != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	read := l.readInBackground()
	l.mu.Unlock()
	select {
	case <-read:
	case <-ctx.Done():
	}
	l.mu.Lock()
	return cmp.Or(l.rules, noRules)
}

func (l *List) readInBackground() <-chan struct{} {
	if l.reading == nil {
		l.reading = make(chan struct{})
		go func() {
			_, _ = l.Read(l.open) // See Recent for a failure.
			l.mu.Lock()
			defer l.mu.Unlock()
			close(l.reading)
			l.reading, l.readAt = nil, time.Now()
		}()
	}
	return l.reading
}

// Read returns the rules that the store has now, and puts them in force.
func (l *List) Read(ctx context.Context) (*Rules, error) {
	l.mu.Lock()
	l.begun++
	number := l.begun
	l.mu.Unlock()
	stored, err := l.store.AccessRules(ctx)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if number > l.applied {
		l.rules, l.applied, l.readAt = newRules(stored), number, time.Now()
		l.cancelForbidden()
	}
	return l.rules, nil
}

// Stop refuses a session from now on, and cancels its work. It reports whether that is news.
func (l *List) Stop(session string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped[session] {
		return false
	}
	if len(l.stopOrder) == maxStopped {
		delete(l.stopped, l.stopOrder[0])
		l.stopOrder = l.stopOrder[1:]
	}
	l.stopped[session], l.stopOrder = true, append(l.stopOrder, session)
	l.cancelForbidden()
	return true
}

// IsStopped reports whether Stop was called for a session.
func (l *List) IsStopped(session string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped[session]
}
