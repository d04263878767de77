package chat

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"` // Clients require it, and agents do not say.
	OwnedBy string `json:"owned_by"`
	Name    string `json:"name,omitempty"`
	// ContextLength is not OpenAI's, but it is where clients look.
	ContextLength int64 `json:"context_length,omitempty"`
}

// Models answers GET /v1/models.
func (a *API) Models(w http.ResponseWriter, r *http.Request) {
	names := a.engine.Agents()
	lists := make([][]model, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		if agent, err := a.engine.Agent(name); err == nil {
			asking.Go(func() { lists[i] = a.modelsOf(r.Context(), agent) })
		}
	}
	asking.Wait()
	reply.JSON(w, struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{"list", append([]model{}, slices.Concat(lists...)...)})
}

// Model answers GET /v1/models/{id...}.
func (a *API) Model(w http.ResponseWriter, r *http.Request) {
	agent, own, failure := a.resolve(r.PathValue("id"))
	if failure != nil {
		failure.Send(w)
		return
	}
	for _, m := range a.modelsOf(r.Context(), agent) {
		if m.ID == modelID(agent.Name(), own) {
			reply.JSON(w, m)
			return
		}
	}
	notFound("%s does not list the model %q; see /v1/models", agent.Name(), own).Send(w)
}

// modelsOf lists an agent even if it will not say its models, so that one
// broken agent hides no other. A turn then gives the reason.
func (a *API) modelsOf(ctx context.Context, agent *deskhand.Agent) []model {
	name := agent.Name()
	list := []model{{ID: name, Object: "model", OwnedBy: name}}
	own, err := agent.Models(ctx)
	if err != nil && ctx.Err() == nil {
		a.log.WarnContext(ctx, "the agent did not list its models", "agent", name, "err", err)
	}
	for _, m := range own {
		list = append(list, model{ID: modelID(name, m.ID), Object: "model", OwnedBy: name, Name: m.Name, ContextLength: m.ContextLength})
		if m.Default {
			list[0].ContextLength = m.ContextLength
		}
	}
	return list
}
