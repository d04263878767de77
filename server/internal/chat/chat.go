// Package chat serves the engine's agents in the shape of OpenAI's API.
//
// Chat completions and responses are two dialects of one turn. Each route reads
// its body into a request, the ledger runs that at most once, and an answer
// writes the turn back through the route's dialect.
package chat

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Options configure an API.
type Options struct {
	// OpenSession, if set, opens the desktop session that a turn's agent gets.
	OpenSession func(ctx context.Context, prefix, client, owner, note string) (session *deskhand.Session, release func(), err error)
	// MaxSessions and IdleTimeout bound those sessions.
	MaxSessions int
	IdleTimeout time.Duration
	// Workspaces are the directories within which a client may choose one. They
	// are absolute, and hold no symbolic link.
	Workspaces []string
	Logger     *slog.Logger
}

// API has the handlers of the chat routes.
type API struct {
	engine     *deskhand.Engine
	log        *slog.Logger
	turns      *ledger
	computers  *computers
	past       *pastResponses
	workspaces []string
}

// New returns an API for the agents that engine was configured with.
func New(engine *deskhand.Engine, opts Options) *API {
	return &API{
		engine: engine, log: opts.Logger, workspaces: opts.Workspaces,
		turns: newLedger(engine.Store(), opts.Logger), computers: newComputers(opts, engine.InFleet()), past: newPastResponses(),
	}
}

// Close closes the desktop sessions, but for those that a fleet keeps. No request may be in progress.
func (a *API) Close() { a.computers.registry.Close() }

// serve runs a request's turn at most once, and writes it in the request's dialect.
func (a *API) serve(w http.ResponseWriter, r *http.Request, req *request, d dialect) {
	if failure := a.address(r, req); failure != nil {
		failure.Send(w)
		return
	}
	out := newAnswer(w, req, d)
	defer out.close()
	result, replayed := a.turns.once(r.Context(), req, out.keepAlive, func() turnResult { return a.run(r.Context(), req, out) })
	out.finish(result, replayed)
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
	computer, release, err := a.computers.acquire(ctx, conversationID{req.agent.Name(), req.Conversation, req.Owner})
	if err != nil {
		return turnResult{failure: failureOf(err)}
	}
	if computer != nil {
		defer func() { release(result.promptWritten()) }()
		req.Session, req.MCPServers = computer.session.ID(), []messages.MCPServer{computer.endpoint.MCPServer()}
	}
	req.AnnounceStart = true
	result.response, err = req.agent.Stream(ctx, req.ChatRequest, out.chunk)
	if err != nil {
		return turnResult{failure: failureOf(err)}
	}
	return result
}

// EndConversation answers DELETE /v1/conversations/{name}.
func (a *API) EndConversation(w http.ResponseWriter, r *http.Request) {
	owner, conversation := guard.Owner(r), r.PathValue("name")
	var left error
	for _, name := range a.engine.Agents() {
		agent, err := a.engine.Agent(name)
		if err == nil {
			err = agent.EndConversationOf(r.Context(), owner, conversation)
		}
		if err != nil {
			failureOf(err).Send(w)
			return
		}
		if err := a.computers.end(conversationID{agent.Name(), conversation, owner}); err != nil {
			left = err
		}
	}
	reply.Closed(w, left)
}
