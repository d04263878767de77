// Package person holds a session's call for a person.
//
// A sign-in takes longer than an agent waits for one tool call. So the request
// outlives the call that made it, and so does its answer: an agent asks again
// until it is told. An agent that goes on to other work has withdrawn it.
package person

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/messages"
)

// linger is how long a request or its answer waits for its agent to ask again.
const linger = 2 * time.Minute

// Line is one session's request, if it has one. The zero Line is ready to use.
type Line struct {
	mu      sync.Mutex
	request *request
	// told is the last request whose answer was told, and toldTo the idempotency key of that call.
	told   *request
	toldTo string
	paused bool // a person is at work, so the request stands however long its agent is away
}

type request struct {
	messages.PersonRequest
	waiters  int
	lastUsed time.Time

	answered chan struct{}
	isOver   bool
	refusal  error // nil if the screen was handed back
}

// A Call is one wait for a person.
type Call struct {
	Reason string
	// Key may be empty. A repeat of the call that was told an answer is told it again.
	Key   string
	Limit time.Duration
}

// Ask waits for a person's answer, and returns nil if they have handed the screen
// back. It calls announce if the request is new.
func (l *Line) Ask(ctx context.Context, closed <-chan struct{}, call Call, announce func()) error {
	r, isNew := l.join(call)
	if isNew {
		announce()
	}
	timer := time.NewTimer(call.Limit)
	defer timer.Stop()
	unanswered := callerr.NotSent(messages.CodePersonPending,
		"no person has handed the screen back yet. The request stands: call ask_person again to go on waiting")
	select {
	case <-r.answered:
	case <-timer.C:
	case <-closed:
		unanswered = callerr.ErrClosed
	case <-ctx.Done():
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) { // A deadline is one more limit on the wait.
			unanswered = callerr.Ended(ctx)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	r.waiters, r.lastUsed = r.waiters-1, time.Now()
	if !r.isOver || ctx.Err() != nil {
		return unanswered
	}
	if l.request == r {
		l.request, l.told, l.toldTo = nil, r, call.Key
	}
	return r.refusal
}

func (l *Line) join(call Call) (r *request, isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if call.Key != "" && call.Key == l.toldTo {
		l.told.waiters++
		return l.told, false
	}
	if isNew = l.current() == nil; isNew {
		l.request = &request{PersonRequest: messages.PersonRequest{Created: time.Now()}, answered: make(chan struct{})}
	}
	l.request.Reason = call.Reason
	l.request.waiters++
	return l.request, isNew
}

func (l *Line) current() *request {
	if r := l.request; r != nil && r.waiters == 0 && !l.paused && time.Since(r.lastUsed) > linger {
		l.request = nil
	}
	return l.request
}

// Pending returns the request that awaits an answer, or nil.
func (l *Line) Pending() *messages.PersonRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.current(); r != nil && !r.isOver {
		return new(r.PersonRequest)
	}
	return nil
}

// Answer ends the pending request, and reports whether there was one. A nil
// refusal hands the screen back.
func (l *Line) Answer(refusal error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.current()
	if r == nil || r.isOver {
		return false
	}
	r.isOver, r.refusal, r.lastUsed = true, refusal, time.Now()
	close(r.answered)
	return true
}

// SetPaused says whether a person has the screen.
func (l *Line) SetPaused(paused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.current(); r != nil {
		r.lastUsed = time.Now()
	}
	l.paused = paused
}

// Withdraw says that the agent has gone on to other work.
func (l *Line) Withdraw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.request; r != nil && r.waiters == 0 && !l.paused {
		l.request = nil
	}
}
