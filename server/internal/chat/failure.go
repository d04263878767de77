package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

var (
	errKeyConflict = &reply.Failure{
		Status: http.StatusUnprocessableEntity, Code: string(messages.CodeIdempotencyConflict), Final: true,
		Message: "this " + keyHeader + " was used for a different request; give each request its own",
	}
	errLeftWaiting = &reply.Failure{
		Status: http.StatusServiceUnavailable, Code: string(messages.ChatCancelled), Outcome: string(messages.Unknown), Final: true,
		Message: "cancelled while an earlier copy of this request was still running",
	}
)

func invalid(format string, args ...any) *reply.Failure {
	return &reply.Failure{Status: http.StatusBadRequest, Code: string(messages.ChatInvalidRequest), Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) *reply.Failure {
	return &reply.Failure{Status: http.StatusNotFound, Code: "model_not_found", Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *reply.Failure {
	failed, ok := errors.AsType[*messages.ChatError](err)
	if !ok { // It came from the desktop session, before any prompt.
		failed = &messages.ChatError{Code: messages.ChatUnavailable, Message: err.Error(), Outcome: messages.NotSent}
		if errors.Is(err, messages.CodeOverloaded) {
			failed.Code = messages.ChatOverloaded
		}
	}
	failure := &reply.Failure{
		Status: statusOf(failed.Code), Code: string(failed.Code), Message: failed.Message,
		Outcome: string(failed.Outcome), Partial: failed.Partial, CallID: failed.CallID,
		// An agent has retried its own model by then, so only a person's retry is worth it.
		Final: !failed.SafeToRepeat() || failed.Code == messages.ChatAuthRequired || failed.Code == messages.ChatAgentError,
	}
	if !failed.SafeToRepeat() {
		failure.Message += fmt.Sprintf("\nSo that no retry runs the turn again, an identical request gets this error for %.0f minutes, unless it has a new %s.",
			store.RepeatWindow.Minutes(), keyHeader)
	}
	return failure
}

func storeFailure(ctx context.Context, err error) *reply.Failure {
	if ctx.Err() != nil {
		return failureOf(chaterr.Ended(ctx))
	}
	return failureOf(chaterr.New(messages.ChatUnavailable, "nothing was sent, because the store failed: %w", err))
}

// recordedFailure stands for a turn of which only the store's record is left.
func recordedFailure(record *store.ChatRecord) *reply.Failure {
	if record.Code != "" {
		return failureOf(&messages.ChatError{
			Code: record.Code, Outcome: record.Outcome, CallID: record.CallID,
			Message: "this request has already run and failed, and the details are no longer kept",
		})
	}
	what := "this request has already run, and its answer is no longer kept"
	if record.Outcome == messages.Unknown {
		what = "the server stopped while this request was running, so the agent may have acted on it"
	}
	return &reply.Failure{
		Status: http.StatusConflict, Code: "answer_not_kept", Outcome: string(record.Outcome), CallID: record.CallID, Final: true,
		Message: what + "; use a new " + keyHeader + " to run it again",
	}
}

func statusOf(code messages.ChatCode) int {
	switch code {
	case messages.ChatInvalidRequest, messages.ChatContextTooLong:
		return http.StatusBadRequest
	case messages.ChatAuthRequired:
		return http.StatusUnauthorized
	case messages.ChatBarred:
		return http.StatusForbidden
	case messages.ChatStopped:
		return http.StatusGone
	case messages.ChatUnknownAgent:
		return http.StatusNotFound
	case messages.ChatOverloaded, messages.ChatRateLimited:
		return http.StatusTooManyRequests
	case messages.ChatTimeout, messages.ChatIdleTimeout:
		return http.StatusGatewayTimeout
	case messages.ChatUnavailable, messages.ChatClosed, messages.ChatCancelled:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadGateway
	}
}
