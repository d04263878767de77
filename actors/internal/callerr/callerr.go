// Package callerr builds the errors of desktop calls.
package callerr

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/messages"
)

// The reasons for which the engine itself cuts a call short.
var (
	ErrClosed = NotSent(messages.CodeClosed, "the session or the engine is closed")
	ErrPaused = NotSent(messages.CodeHumanHasControl, "a person has the screen; wait until they resume the session, then capture again")
	ErrPanic  = NotSent(messages.CodeInternalError, "the engine failed while handling the call; see its log")
)

// NotSent returns an error that says that nothing reached the driver.
func NotSent(code messages.Code, format string, args ...any) *messages.Error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Ended says why ctx is done: the caller gave up, or the engine cut it short.
func Ended(ctx context.Context) *messages.Error {
	// A cause of the caller's own may be any error, so ours are known by identity.
	if cause, ok := errors.AsType[*messages.Error](context.Cause(ctx)); ok && (cause == ErrClosed || cause == ErrPaused || cause == ErrPanic || access.IsRefusal(cause)) {
		return From(cause)
	}
	err := NotSent(messages.CodeCancelled, "the caller gave up: %v", ctx.Err())
	err.Cause = ctx.Err()
	return err
}

// AfterWrite is the error of a call that reason cut short once it was written.
func AfterWrite(reason error) *messages.Error {
	err := From(reason)
	err.Outcome, err.Message = messages.Unknown, "the call was already written when it was cut short: "+err.Message
	if errors.Is(err, context.DeadlineExceeded) {
		err.Code = messages.CodeTimeoutOutcomeUnknown
	}
	return err
}

// Store is the error of a call that the store stopped.
func Store(cause error) *messages.Error {
	err := NotSent(messages.CodeStoreError, "nothing was sent, because the store failed: %v", cause)
	err.Cause = cause
	return err
}

// From returns err as a typed error of the caller's own, which it may amend.
func From(err error) *messages.Error {
	if typed, ok := errors.AsType[*messages.Error](err); ok {
		return new(*typed)
	}
	return &messages.Error{Outcome: messages.NotSent, Code: messages.CodeInternalError, Message: err.Error(), Cause: err}
}
