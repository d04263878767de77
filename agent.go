package deskhand

import (
	"context"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/messages"
)

// The chat types that most callers need. Package messages has the rest.
type (
	// ChatRequest asks an agent for one turn.
	ChatRequest = messages.ChatRequest
	// ChatMessage is one message of a conversation.
	ChatMessage = messages.ChatMessage
	// ChatResponse is a finished turn.
	ChatResponse = messages.ChatResponse
	// ChatChunk is a piece of a streamed answer.
	ChatChunk = messages.ChatChunk
	// ChatError is the type of every error that an Agent returns.
	ChatError = messages.ChatError
)

// Agent is an ACP agent used as a chat model. Its processes start on first use
// and stay warm. It is safe for concurrent use.
type Agent struct{ inner *actors.Agent }

// Agent returns the agent of this name in Config.Agents, or else the shipped one,
// such as claude, codex, copilot, gemini or opencode. It starts nothing.
func (e *Engine) Agent(name string) (*Agent, error) {
	inner, err := e.sys.Agent(name)
	if err != nil {
		return nil, err
	}
	return &Agent{inner}, nil
}

// Agents returns the names in Config.Agents.
func (e *Engine) Agents() []string { return e.sys.Agents() }

// Name returns the agent's name.
func (a *Agent) Name() string { return a.inner.Name() }

// Chat runs one turn. The prompt is written at most once, and a [ChatError] says
// whether it was. Ending ctx cancels the turn. Requests in one named
// conversation run in the order that they arrive.
func (a *Agent) Chat(ctx context.Context, req ChatRequest) (*ChatResponse, error) {
	return a.inner.Stream(ctx, req, nil)
}

// Stream is Chat, and also calls yield with the answer as it arrives, and with
// the agent's own tool calls and plans, in [ChatChunk.Work].
//
// yield runs on the caller's goroutine, and not before the agent has produced
// something, unless the request has AnnounceStart. It may be slow: text merges
// meanwhile, and no other conversation waits. An error from it cancels the turn.
func (a *Agent) Stream(ctx context.Context, req ChatRequest, yield func(ChatChunk) error) (*ChatResponse, error) {
	return a.inner.Stream(ctx, req, yield)
}

// Models lists the agent's enabled models. An agent that offers no choice has none.
func (a *Agent) Models(ctx context.Context) ([]messages.ChatModel, error) { return a.inner.Models(ctx) }

// Options lists the agent's modes, efforts and other config options, for its
// default model. A request sets them with Mode, Effort and Options.
func (a *Agent) Options(ctx context.Context) ([]messages.AgentOption, error) {
	return a.inner.Options(ctx)
}

// EndConversation cancels a named conversation's requests, closes its session,
// drops its grants and removes it from the store. An unknown name is no error.
func (a *Agent) EndConversation(ctx context.Context, name string) error {
	return a.inner.EndConversation(ctx, name)
}

// EndConversationOf is EndConversation for one whose requests name an Owner.
func (a *Agent) EndConversationOf(ctx context.Context, owner, name string) error {
	return a.inner.EndConversationOf(ctx, owner, name)
}

// PIDs returns the ids of the agent's running processes, with 0 for an
// in-process one.
func (a *Agent) PIDs() []int { return a.inner.PIDs() }
