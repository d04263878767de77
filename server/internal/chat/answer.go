package chat

import (
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// turnResult has a response or a failure.
type turnResult struct {
	response *messages.ChatResponse
	failure  *reply.Failure
}

func (t turnResult) promptWritten() bool {
	return t.failure == nil || t.failure.Outcome != string(messages.NotSent)
}

// answer writes one turn to one client. A stream begins at the first chunk, so
// that a failure before it still has its status.
type answer struct {
	w      http.ResponseWriter
	req    *request
	stream *reply.Stream
}

func (a *answer) chunk(chunk messages.ChatChunk) error {
	if a.stream == nil {
		a.stream = reply.NewStream(a.w)
	}
	usage := chunk.Usage
	chunk.Model, chunk.Usage = modelID(a.req.agent.Name(), chunk.Model), nil
	if err := a.stream.Send(chunk); err != nil || usage == nil || !a.req.StreamOptions.IncludeUsage {
		return err
	}
	chunk.Choices, chunk.Usage, chunk.Report = []messages.ChunkChoice{}, usage, nil
	return a.stream.Send(chunk)
}

// replay stands in for the chunks of a turn that ran for an earlier request.
func (a *answer) replay(result turnResult) {
	a.w.Header().Set("Idempotent-Replayed", "true")
	res := result.response
	if res == nil || !a.req.Stream {
		return
	}
	message := res.Message()
	delta := messages.ChatDelta{Role: message.Role, Content: message.Content, Reasoning: message.Reasoning, ReasoningContent: message.Reasoning}
	for i, call := range message.ToolCalls {
		delta.ToolCalls = append(delta.ToolCalls, messages.ToolCallDelta{Index: i, ToolCall: call})
	}
	chunk := messages.ChatChunk{ID: res.ID, Object: "chat.completion.chunk", Created: res.Created, Model: res.Model, Choices: []messages.ChunkChoice{{Delta: delta}}}
	if a.chunk(chunk) == nil {
		chunk.Choices, chunk.Usage, chunk.Report = []messages.ChunkChoice{{FinishReason: &res.Choices[0].FinishReason}}, res.Usage, &res.Report
		_ = a.chunk(chunk) // The client has gone.
	}
}

func (a *answer) finish(result turnResult) {
	switch {
	case a.stream != nil:
		defer a.stream.Close()
		// Nobody is left to tell if these writes fail.
		if result.failure != nil {
			_ = a.stream.Send(result.failure)
		}
		_ = a.stream.Done()
	case result.failure != nil:
		result.failure.Send(a.w)
	default:
		res := *result.response
		res.Model = modelID(a.req.agent.Name(), res.Model)
		reply.JSON(a.w, res)
	}
}

func modelID(agent, model string) string {
	if model == "" {
		return agent
	}
	return agent + "/" + model
}
