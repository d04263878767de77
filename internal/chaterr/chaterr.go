// Package chaterr builds the errors of agent requests.
package chaterr

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/messages"
)

// New returns an error whose prompt was not sent. A %w verb gives its cause.
func New(code messages.ChatCode, format string, args ...any) *messages.ChatError {
	err := fmt.Errorf(format, args...)
	return &messages.ChatError{Code: code, Message: err.Error(), Outcome: messages.NotSent, Err: errors.Unwrap(err)}
}

// From returns err as a ChatError of the caller's own, which it may amend: one
// failure often ends several requests, each with its own outcome.
func From(err error) *messages.ChatError {
	if known, ok := errors.AsType[*messages.ChatError](err); ok {
		own := *known
		return &own
	}
	return New(messages.ChatAgentError, "%w", err)
}

// Ended says why ctx is done.
func Ended(ctx context.Context) *messages.ChatError {
	cause := context.Cause(ctx)
	if _, ok := errors.AsType[*messages.ChatError](cause); ok {
		return From(cause)
	}
	err := New(messages.ChatCancelled, "the request was cancelled: %v", cause)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = New(messages.ChatTimeout, "the caller's deadline passed before the agent had answered")
	}
	err.Err = errors.Join(ctx.Err(), cause)
	return err
}
