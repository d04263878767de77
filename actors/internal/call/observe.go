package call

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/messages"
)

// The log and the span of a call are both made from its event, which never
// holds typed text.

// Log writes the debug line of a call that has ended.
func Log(log *slog.Logger, e messages.Event) {
	log.LogAttrs(context.Background(), slog.LevelDebug, "call ended",
		slog.String("call", e.CallID), slog.String("session", e.Session), slog.String("action", e.Action),
		slog.String("outcome", string(e.Outcome)), slog.String("code", string(e.Code)), slog.Duration("took", e.Duration))
}

// EndSpan ends the span of a call. e is nil if the call was never answered.
func EndSpan(span trace.Span, e *messages.Event) {
	defer span.End()
	if e == nil || !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("deskhand.call_id", e.CallID), attribute.String("deskhand.session", e.Session),
		attribute.String("deskhand.action", e.Action), attribute.String("deskhand.outcome", string(e.Outcome)))
	if e.Agent != "" {
		span.SetAttributes(attribute.String("deskhand.agent", e.Agent))
	}
	if e.Code != "" {
		span.SetStatus(codes.Error, string(e.Code))
	}
}
