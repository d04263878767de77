// Package chat serves the engine's agents in the shape of OpenAI's API.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	conversationHeader = "X-Deskhand-Conversation"
	keyHeader          = "Idempotency-Key"
	maxHeaderValue     = 256
)

// Options configure an API.
type Options struct {
	// OpenSession, if set, opens the desktop session that a turn's agent gets.
	OpenSession func(ctx context.Context, prefix, owner string) (session *deskhand.Session, release func(), err error)
	// MaxSessions and IdleTimeout bound those sessions.
	MaxSessions int
	IdleTimeout time.Duration
	Logger      *slog.Logger
}

// API has the handlers of the chat routes.
type API struct {
	engine    *deskhand.Engine
	log       *slog.Logger
	turns     *ledger
	computers *computers
}

// New returns an API for the agents that engine was configured with.
func New(engine *deskhand.Engine, opts Options) *API {
	return &API{engine: engine, log: opts.Logger, turns: newLedger(), computers: newComputers(opts)}
}

// Close closes the desktop sessions. No request may be in progress.
func (a *API) Close() { a.computers.close() }

// request is a chat completion request, ready for its agent.
type request struct {
	messages.ChatRequest
	Stream        bool `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	N int `json:"n"`

	agent *deskhand.Agent
}

// Complete answers POST /v1/chat/completions.
func (a *API) Complete(w http.ResponseWriter, r *http.Request) {
	req, failure := a.parse(r)
	if failure != nil {
		failure.Send(w)
		return
	}
	out := &answer{w: w, req: req}
	result, replayed := a.turns.once(r, fingerprintOf(req), func() turnResult { return a.run(r.Context(), req, out) })
	if replayed {
		out.replay(result)
	}
	out.finish(result)
}

func (a *API) parse(r *http.Request) (*request, *reply.Failure) {
	req := &request{}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, req)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, invalid("%s may not be a JSON %s", strings.TrimPrefix(wrong.Field, "ChatRequest."), wrong.Value)
	}
	req.Conversation, req.Run = r.Header.Get(conversationHeader), string(approval.Server)
	req.Owner = guard.Owner(r)
	switch {
	case err != nil:
		return nil, invalid("the body is not a chat completion request: %v", err)
	case req.N > 1:
		return nil, invalid("n must be 1: each answer would be another turn of the agent")
	case max(len(req.Conversation), len(r.Header.Get(keyHeader))) > maxHeaderValue:
		return nil, invalid("%s and %s may each have %d bytes at most", conversationHeader, keyHeader, maxHeaderValue)
	case req.Model == "":
		return nil, invalid("model is required; %s", a.onOffer())
	}
	var failure *reply.Failure
	req.agent, req.Model, failure = a.resolve(req.Model)
	return req, failure
}

// resolve splits at the first slash, since an agent's own ids may hold more.
// A shipped agent that was not configured is not on offer.
func (a *API) resolve(id string) (agent *deskhand.Agent, model string, failure *reply.Failure) {
	name, model, _ := strings.Cut(id, "/")
	names := a.engine.Agents()
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return nil, "", notFound("there is no model %q; %s", id, a.onOffer())
	}
	agent, err := a.engine.Agent(names[i])
	if err != nil {
		return nil, "", failureOf(err)
	}
	return agent, model, nil
}

func (a *API) onOffer() string {
	names := a.engine.Agents()
	if len(names) == 0 {
		return "this server has no agents: start it with --agent NAME"
	}
	return "use AGENT or AGENT/MODEL, where AGENT is one of: " + strings.Join(names, ", ")
}

func (a *API) run(ctx context.Context, req *request, out *answer) (result turnResult) {
	computer, err := a.computers.acquire(ctx, conversationID{req.agent.Name(), req.Conversation, req.Owner})
	if err != nil {
		return turnResult{failure: failureOf(err)}
	}
	if computer != nil {
		defer func() { a.computers.release(computer, result.promptWritten()) }()
		req.MCPServers = []messages.MCPServer{computer.endpoint.MCPServer()}
	}
	if req.Stream {
		result.response, err = req.agent.Stream(ctx, req.ChatRequest, out.chunk)
	} else {
		result.response, err = req.agent.Chat(ctx, req.ChatRequest)
	}
	if err != nil {
		return turnResult{failure: failureOf(err)}
	}
	return result
}

// EndConversation answers DELETE /v1/conversations/{name}.
func (a *API) EndConversation(w http.ResponseWriter, r *http.Request) {
	conversation := r.PathValue("name")
	for _, name := range a.engine.Agents() {
		agent, err := a.engine.Agent(name)
		if err == nil {
			err = agent.EndConversation(r.Context(), conversation)
		}
		if err != nil {
			failureOf(err).Send(w)
			return
		}
		a.computers.end(name, conversation)
	}
	w.WriteHeader(http.StatusNoContent)
}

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
	return &reply.Failure{
		Status: statusOf(failed.Code), Code: string(failed.Code), Message: failed.Message,
		Outcome: string(failed.Outcome), Partial: failed.Partial,
		Final: failed.PromptWritten() || failed.Code == messages.ChatAuthRequired,
	}
}

func statusOf(code messages.ChatCode) int {
	switch code {
	case messages.ChatInvalidRequest:
		return http.StatusBadRequest
	case messages.ChatUnknownAgent:
		return http.StatusNotFound
	case messages.ChatOverloaded:
		return http.StatusTooManyRequests
	case messages.ChatTimeout, messages.ChatIdleTimeout:
		return http.StatusGatewayTimeout
	case messages.ChatUnavailable, messages.ChatClosed, messages.ChatCancelled:
		return http.StatusServiceUnavailable
	default: // An agent that is signed out included: 401 would blame the caller's token.
		return http.StatusBadGateway
	}
}
