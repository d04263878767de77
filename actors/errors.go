package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/messages"
)

var (
	errClosed  = notSent(messages.CodeClosed, "the session or the engine is closed")
	errPaused  = notSent(messages.CodeHumanHasControl, "a person has the screen; wait until they resume the session, then capture again")
	errDropped = notSent(messages.CodeInternalError, "the engine failed while handling the call; see its log")
)

func notSent(code messages.Code, format string, args ...any) *messages.Error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// interrupted says why ctx ended: the caller gave up, or the engine cut it short.
func interrupted(ctx context.Context) *messages.Error {
	if cause := context.Cause(ctx); cause == error(errClosed) || cause == error(errPaused) { //nolint:errorlint // only our own causes
		return failure(cause)
	}
	err := notSent(messages.CodeCancelled, "the caller gave up: %v", ctx.Err())
	err.Cause = ctx.Err()
	return err
}

func storeFailure(cause error) *messages.Error {
	err := notSent(messages.CodeStoreError, "nothing was sent, because the store failed: %v", cause)
	err.Cause = cause
	return err
}

// failure returns a copy of err as a typed failure.
func failure(err error) *messages.Error {
	if typed, ok := errors.AsType[*messages.Error](err); ok {
		return new(*typed)
	}
	return &messages.Error{Outcome: messages.NotSent, Code: messages.CodeInternalError, Message: err.Error(), Cause: err}
}
