package turn

import (
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/messages"
)

// relay carries an answer from the agent's reader, which must never wait,
// to a caller that may be slow. What the caller has not yet taken is merged into
// one chunk, so the relay holds no more than the answer, which is bounded.
type relay struct {
	ready chan struct{} // holds one

	mu              sync.Mutex
	header          messages.ChatChunk
	text, reasoning strings.Builder

	begun bool // the caller's own: a chunk has carried the role
}

func newRelay() *relay { return &relay{ready: make(chan struct{}, 1)} }

func (r *relay) put(chunk messages.ChatChunk) {
	delta := chunk.Delta()
	r.mu.Lock()
	r.header = chunk
	r.text.WriteString(delta.Content)
	r.reasoning.WriteString(delta.Reasoning)
	r.mu.Unlock()
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// flush passes on whatever has arrived.
func (r *relay) flush(yield func(messages.ChatChunk) error) error {
	r.mu.Lock()
	chunk := r.header
	delta := messages.ChatDelta{Content: r.text.String(), Reasoning: r.reasoning.String(), ReasoningContent: r.reasoning.String()}
	r.text.Reset()
	r.reasoning.Reset()
	r.mu.Unlock()
	if delta.Content == "" && delta.Reasoning == "" {
		return nil
	}
	return yield(r.with(chunk, delta))
}

// finish passes on the tool calls, then the chunk that ends the stream.
func (r *relay) finish(response *messages.ChatResponse, yield func(messages.ChatChunk) error) error {
	header := messages.ChatChunk{ID: response.ID, Object: "chat.completion.chunk", Created: response.Created, Model: response.Model}
	var calls messages.ChatDelta
	for i, call := range response.Message().ToolCalls {
		calls.ToolCalls = append(calls.ToolCalls, messages.ToolCallDelta{Index: i, ToolCall: call})
	}
	if len(calls.ToolCalls) > 0 {
		if err := yield(r.with(header, calls)); err != nil {
			return err
		}
	}
	last := r.with(header, messages.ChatDelta{})
	last.Choices[0].FinishReason, last.Usage, last.Report = &response.Choices[0].FinishReason, response.Usage, &response.Report
	return yield(last)
}

func (r *relay) with(header messages.ChatChunk, delta messages.ChatDelta) messages.ChatChunk {
	if !r.begun {
		r.begun, delta.Role = true, messages.RoleAssistant
	}
	header.Choices = []messages.ChunkChoice{{Delta: delta}}
	return header
}
