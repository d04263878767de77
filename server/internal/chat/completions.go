package chat

import (
	"net/http"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// completionFields are those that a chat completion request is read for.
var completionFields = strings.Fields(`model messages tools tool_choice parallel_tool_calls response_format stop reasoning_effort
	stream n functions function_call`)

// Complete answers POST /v1/chat/completions.
func (a *API) Complete(w http.ResponseWriter, r *http.Request) {
	var wire struct {
		messages.ChatRequest
		Stream        bool `json:"stream"`
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		N         int                     `json:"n"`
		Functions []messages.ChatFunction `json:"functions"`
	}
	body, failure := decode(r, "chat completion", &wire)
	if failure == nil && wire.N > 1 {
		failure = invalid("n must be 1: each answer would be another turn of the agent")
	}
	if failure != nil {
		failure.Send(w)
		return
	}
	legacy := readFunctions(&wire.ChatRequest, wire.Functions, body)
	req := &request{ChatRequest: wire.ChatRequest, stream: wire.Stream, warnings: ignoredFields(body, completionFields)}
	a.serve(w, r, req, completions{includeUsage: wire.StreamOptions.IncludeUsage, legacy: legacy})
}

// completions is the dialect of chat completions.
type completions struct {
	includeUsage bool
	legacy       bool // a call is to be given as function_call
}

func (c completions) body(res *messages.ChatResponse) any {
	if c.legacy && len(res.Message().ToolCalls) > 0 {
		return legacyBody(res)
	}
	return res
}

func (completions) chunk(stream *reply.Stream, chunk messages.ChatChunk) error {
	return stream.Send(chunk)
}

// The writes of end and fail go unchecked, since nobody would be left to tell.
func (c completions) end(stream *reply.Stream, res *messages.ChatResponse) {
	reason := res.Choices[0].FinishReason
	if calls := res.Message().ToolCalls; len(calls) > 0 && c.legacy {
		reason = legacyReason(reason)
		_ = stream.Send(legacyChunk(res))
	} else if len(calls) > 0 {
		var delta messages.ChatDelta
		for i, call := range calls {
			delta.ToolCalls = append(delta.ToolCalls, messages.ToolCallDelta{Index: i, ToolCall: call})
		}
		_ = stream.Send(chunkOf(res, delta))
	}
	last := chunkOf(res, messages.ChatDelta{})
	last.Choices[0].FinishReason, last.Report = &reason, &res.Report
	_ = stream.Send(last)
	if c.includeUsage && res.Usage != nil {
		last.Choices, last.Usage, last.Report = []messages.ChunkChoice{}, res.Usage, nil
		_ = stream.Send(last)
	}
	_ = stream.Done()
}

func (completions) fail(stream *reply.Stream, failure *reply.Failure) {
	_ = stream.Send(failure)
	_ = stream.Done()
}
