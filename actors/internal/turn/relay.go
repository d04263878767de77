package turn

import (
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/messages"
)

// relay carries an answer from the agent's reader, which must never wait, to a
// caller that may be slow. Text that the caller has not yet taken is merged, so
// the relay holds no more than the answer and the work, which are both bounded.
type relay struct {
	callID string
	ready  chan struct{} // holds one

	mu              sync.Mutex
	waiting         []messages.ChatChunk
	header          messages.ChatChunk
	text, reasoning strings.Builder // what came after the waiting chunks

	begun bool // the caller's own: a chunk has carried the role
}

func newRelay(callID string) *relay { return &relay{callID: callID, ready: make(chan struct{}, 1)} }

func (r *relay) put(chunk messages.ChatChunk) {
	delta := chunk.Delta()
	r.mu.Lock()
	if delta.Content == "" && delta.Reasoning == "" {
		r.queueText()
		r.waiting = append(r.waiting, chunk)
	} else {
		r.header = chunk
		r.text.WriteString(delta.Content)
		r.reasoning.WriteString(delta.Reasoning)
	}
	r.mu.Unlock()
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// queueText makes one chunk of the merged text. It needs r.mu.
func (r *relay) queueText() {
	if r.text.Len() == 0 && r.reasoning.Len() == 0 {
		return
	}
	delta := messages.ChatDelta{Content: r.text.String(), Reasoning: r.reasoning.String(), ReasoningContent: r.reasoning.String()}
	r.header.Choices = []messages.ChunkChoice{{Delta: delta}}
	r.waiting = append(r.waiting, r.header)
	r.text.Reset()
	r.reasoning.Reset()
}

// flush passes on whatever has arrived.
func (r *relay) flush(yield func(messages.ChatChunk) error) error {
	r.mu.Lock()
	r.queueText()
	chunks := r.waiting
	r.waiting = nil
	r.mu.Unlock()
	for _, chunk := range chunks {
		if err := yield(r.with(chunk, chunk.Delta())); err != nil {
			return err
		}
	}
	return nil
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
	header.CallID, header.Choices = r.callID, []messages.ChunkChoice{{Delta: delta}}
	return header
}
