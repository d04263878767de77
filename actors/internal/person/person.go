// Package person holds a session's call for a person.
//
// A sign-in takes longer than an agent waits for one tool call. So the request
// outlives the call that made it, and so does its answer: an agent asks again
// until it is told. An agent that goes on to other work has withdrawn it.
package person

import (
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/messages"
)

// linger is how long a request or its answer waits for its agent to ask again.
const linger = 2 * time.Minute

var errReplaced = callerr.NotSent(messages.CodeCancelled, "a later ask_person has asked for something else")

// Line is one session's request, if it has one. It is state of the session's
// Bridge, and never waits. The zero Line is ready to use.
type Line struct {
	request *request
	// told is the last answer that a call was told, and toldTo the idempotency key of that call.
	told   Answer
	toldTo string
	paused bool // a person is at work, so the request stands however long its agent is away
}

type request struct {
	messages.PersonRequest
	field    string // as in Call
	calls    []Call
	lastUsed time.Time
	answer   *Answer // until a call is told it
}

// Answer is a person's word.
type Answer struct {
	// Refusal is nil if the screen was handed back, or a secret given.
	Refusal error
	// Placeholder stands for the secret that was given, if any.
	Placeholder string
	// FindField is no person's word. It has the caller find its Field, and ask again with Secret set.
	FindField bool
}

// A Call is one wait for a person.
type Call struct {
	tree.Request[Answer]
	Reason string
	// Key may be empty. A repeat of the call that was told an answer is told it again.
	Key string
	// Field is how the agent has named the field that it wants a secret for, or "".
	Field string
	// Secret is needed only for a new request, so an agent can go on waiting while a person has the screen.
	Secret *messages.SecretRequest
}

// Ask tells call the answer, now or once there is one. It reports whether the request is new.
func (l *Line) Ask(call Call) (isNew bool) {
	if call.Key != "" && call.Key == l.toldTo {
		call.Answer(l.told)
		return false
	}
	old := l.current()
	if isNew = old == nil || old.field != call.Field; isNew {
		if call.Field != "" && call.Secret == nil {
			call.Answer(Answer{FindField: true})
			return false
		}
		for i := 0; old != nil && i < len(old.calls); i++ {
			old.calls[i].Fail(errReplaced)
		}
		l.request = &request{PersonRequest: messages.PersonRequest{Created: time.Now(), Secret: call.Secret}, field: call.Field}
	}
	l.request.Reason, l.request.calls = call.Reason, append(l.request.calls, call)
	l.tell()
	return isNew
}

// Prune forgets the calls that have stopped waiting.
func (l *Line) Prune() {
	if r := l.request; r != nil && slices.ContainsFunc(r.calls, Call.Answered) {
		r.calls, r.lastUsed = slices.DeleteFunc(r.calls, Call.Answered), time.Now()
	}
}

// tell ends the request if it has an answer, and a call is still there to take that.
func (l *Line) tell() {
	r := l.request
	if r.answer == nil {
		return
	}
	for _, call := range r.calls {
		if call.Offer(*r.answer) {
			l.request, l.told, l.toldTo = nil, *r.answer, call.Key
		}
	}
}

func (l *Line) unattended() bool {
	l.Prune()
	return l.request != nil && len(l.request.calls) == 0 && !l.paused
}

func (l *Line) current() *request {
	if l.unattended() && time.Since(l.request.lastUsed) > linger {
		l.request = nil
	}
	return l.request
}

// Pending returns the request that awaits an answer, or nil.
func (l *Line) Pending() *messages.PersonRequest {
	if r := l.current(); r != nil && r.answer == nil {
		return new(r.PersonRequest)
	}
	return nil
}

// Answer ends the pending request, and reports whether there was one.
func (l *Line) Answer(answer Answer) bool {
	if l.Pending() == nil {
		return false
	}
	l.request.answer, l.request.lastUsed = &answer, time.Now()
	l.tell()
	return true
}

// SetPaused says whether a person has the screen.
func (l *Line) SetPaused(paused bool) {
	if r := l.current(); r != nil {
		r.lastUsed = time.Now()
	}
	l.paused = paused
}

// Withdraw says that the agent has gone on to other work.
func (l *Line) Withdraw() {
	if l.unattended() {
		l.request = nil
	}
}
