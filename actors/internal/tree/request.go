package tree

import (
	"context"
	"errors"
	"sync"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
)

// Request is embedded in a message that is answered with a T. The first answer
// stands. It replaces protoactor's futures, which race with their own timeout.
type Request[T any] struct{ *response[T] }

type response[T any] struct {
	once  sync.Once
	done  chan struct{}
	value T
	err   error
}

// NewRequest returns an unanswered Request.
func NewRequest[T any]() Request[T] { return Request[T]{&response[T]{done: make(chan struct{})}} }

// Answer answers with a value.
func (r Request[T]) Answer(value T) { r.respond(value, nil) }

// Fail answers with an error.
func (r Request[T]) Fail(err error) {
	var none T
	r.respond(none, err)
}

// Offer answers with a value, and reports whether that was the first answer.
func (r Request[T]) Offer(value T) (taken bool) { return r.respond(value, nil) }

// Drop implements Droppable.
func (r Request[T]) Drop() { r.Fail(callerr.ErrPanic) }

// Answered reports whether there is an answer.
func (r Request[T]) Answered() bool { return task.IsClosed(r.done) }

func (r Request[T]) respond(value T, err error) (first bool) {
	r.once.Do(func() {
		r.value, r.err, first = value, err, true
		close(r.done)
	})
	return first
}

// Await waits for the answer. open is a context that ends when the actor is
// closed: a stop overtakes queued messages, and they vanish without a trace.
func (r Request[T]) Await(ctx, open context.Context) (T, error) {
	select {
	case <-r.done:
	case <-ctx.Done():
		r.Fail(callerr.Ended(ctx))
	case <-open.Done():
		r.Fail(callerr.ErrClosed)
	}
	if open.Err() != nil && errors.Is(r.err, callerr.ErrPanic) {
		return r.value, callerr.ErrClosed
	}
	return r.value, r.err
}
