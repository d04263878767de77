package control

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrNoFleet means that none of the engines is a fleet's gate.
var ErrNoFleet = errors.New("no 'engine serve --fleet' is running on this state directory")

// fleetGate is a Gate that may have a fleet.
type fleetGate interface {
	InFleet() bool
	Nodes() []messages.NodeInfo
	Drain(ctx context.Context, node string) error
	Undrain(ctx context.Context, node string) error
}

var _ fleetGate = (*deskhand.Engine)(nil)

func nodeRoutes(gate Gate, handle func(string, func(*http.Request) (any, error))) {
	fleet, ok := gate.(fleetGate)
	if !ok || !fleet.InFleet() {
		return
	}
	handle("GET /v1/nodes", func(*http.Request) (any, error) { return fleet.Nodes(), nil })
	handle("POST /v1/drain", func(r *http.Request) (any, error) { return nil, fleet.Drain(r.Context(), r.URL.Query().Get("node")) })
	handle("DELETE /v1/drain", func(r *http.Request) (any, error) { return nil, fleet.Undrain(r.Context(), r.URL.Query().Get("node")) })
}

// Nodes returns the nodes of the engine that is a fleet's gate, or ErrNoFleet.
func (e Engines) Nodes(ctx context.Context) ([]messages.NodeInfo, error) {
	replies, err := askAll[[]messages.NodeInfo](ctx, e, http.MethodGet, "/v1/nodes", nil)
	if len(replies) == 0 && err == nil {
		return nil, ErrNoFleet
	}
	return slices.Concat(replies...), err
}

// Drain drains a node or ends that, or gives deskhand.ErrNotFound.
func (e Engines) Drain(ctx context.Context, node string, drain bool) error {
	method := http.MethodDelete
	if drain {
		method = http.MethodPost
	}
	_, err := first(askAll[struct{}](ctx, e, method, "/v1/drain?node="+url.QueryEscape(node), nil))
	return err
}
