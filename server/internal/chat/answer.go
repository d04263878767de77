package chat

import (
	"net/http"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// maxSilence is how long a response may go without its headers. Node gives up at
// five minutes. No less will do, since the headers fix the status.
const maxSilence = 4 * time.Minute

// A dialect puts a turn in the shapes of one of OpenAI's APIs.
type dialect interface {
	// body is the whole of an answer that is not streamed.
	body(res *messages.ChatResponse) any
	// chunk sends the start of the turn, its text, its reasoning or its work.
	chunk(stream *reply.Stream, chunk messages.ChatChunk) error
	// end sends the tool calls, and ends the stream.
	end(stream *reply.Stream, res *messages.ChatResponse)
	// fail ends the stream with an error.
	fail(stream *reply.Stream, failure *reply.Failure)
}

// answer writes one turn to one client. It holds the status back until the agent
// has something to show, so that a failure before that has its own.
type answer struct {
	w       http.ResponseWriter
	req     *request
	dialect dialect
	arrived time.Time

	stream  *reply.Stream  // once a streamed answer has begun
	padding *reply.Padding // once a plain one is kept alive

	opening *messages.ChatChunk // the stream's first chunk, until another follows it
}

func newAnswer(w http.ResponseWriter, req *request, d dialect) *answer {
	return &answer{w: w, req: req, dialect: d, arrived: time.Now()}
}

// chunk leaves the end of the turn to finish. A client may hang up as soon as it
// has that, and the ledger must not take it for one that left unanswered.
func (a *answer) chunk(chunk messages.ChatChunk) error {
	if a.stream == nil && a.padding == nil {
		a.nameTurn(chunk.CallID)
	}
	if !a.req.stream {
		a.keepAlive()
		return nil
	}
	if chunk.Report != nil || len(chunk.Delta().ToolCalls) > 0 {
		return nil
	}
	chunk.Model = modelID(a.req.agent.Name(), chunk.Model)
	if delta := chunk.Delta(); a.stream == nil && chunk.Work == nil && delta.Content == "" && delta.Reasoning == "" {
		a.stream, a.opening = reply.NewPendingStream(a.w), &chunk
		return nil
	}
	a.openStream()
	return a.dialect.chunk(a.stream, chunk)
}

// keepAlive keeps a client from giving up on a turn that is under way.
func (a *answer) keepAlive() {
	left := maxSilence - time.Since(a.arrived)
	switch {
	case a.req.stream && left <= 0:
		a.openStream()
	case !a.req.stream && a.padding == nil:
		a.padding = reply.NewPadding(a.w, left)
	}
}

func (a *answer) openStream() {
	if a.stream == nil {
		a.stream = reply.NewStream(a.w)
	}
	if a.opening != nil {
		_ = a.dialect.chunk(a.stream, *a.opening) // A failure shows at the next event.
		a.opening = nil
	}
}

// nameTurn uses the header that OpenAI's clients show as the request's id.
func (a *answer) nameTurn(callID string) {
	if callID != "" {
		a.w.Header().Set("X-Request-Id", callID)
	}
}

func (a *answer) finish(result turnResult, replayed bool) {
	padded := a.padding != nil && a.padding.Stop()
	if a.stream == nil {
		a.nameTurn(result.callID())
		if replayed {
			a.w.Header().Set("Idempotent-Replayed", "true")
		}
	}
	switch {
	case result.failure == nil:
		a.succeed(*result.response, replayed, padded)
	case a.stream != nil && !a.stream.Withdraw():
		a.openStream()
		a.dialect.fail(a.stream, result.failure)
	case padded:
		a.padding.Fail(result.failure)
	default:
		result.failure.Send(a.w)
	}
}

func (a *answer) succeed(res messages.ChatResponse, replayed, padded bool) {
	if message := res.Message(); replayed && a.req.stream {
		chunk := chunkOf(&res, messages.ChatDelta{Role: message.Role, Content: message.Content, Reasoning: message.Reasoning, ReasoningContent: message.Reasoning})
		_ = a.chunk(chunk) // It fails only when the client has gone.
	}
	res.Model = modelID(a.req.agent.Name(), res.Model)
	res.Report.Warnings = slices.Concat(a.req.warnings, res.Report.Warnings)
	switch {
	case a.req.stream:
		a.openStream()
		a.dialect.end(a.stream, &res)
	case padded:
		a.padding.Finish(a.dialect.body(&res))
	default:
		reply.JSON(a.w, a.dialect.body(&res))
	}
}

// close ends the writes that keep the response alive.
func (a *answer) close() {
	if a.stream != nil {
		a.stream.Close()
	}
	if a.padding != nil {
		a.padding.Stop()
	}
}

func chunkOf(res *messages.ChatResponse, delta messages.ChatDelta) messages.ChatChunk {
	return messages.ChatChunk{ID: res.ID, Object: "chat.completion.chunk", Created: res.Created, Model: res.Model, Choices: []messages.ChunkChoice{{Delta: delta}}}
}

func modelID(agent, model string) string {
	if model == "" {
		return agent
	}
	return agent + "/" + model
}
