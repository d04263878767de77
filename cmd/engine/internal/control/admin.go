package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// LinkRoute is the one route beyond the admin API. Only an engine that has a page
// serves it, and answers with a new link as a JSON string.
const LinkRoute = "/link"

// slowLimit replaces Timeout where an engine waits for a desktop to end, or deletes much.
const slowLimit = time.Minute

// ErrNoFleet means that none of the engines is a fleet's gate.
var ErrNoFleet = errors.New("no 'engine serve --fleet' is running on this state directory")

// Request is a pending request as it is listed.
type Request struct {
	messages.ApprovalRequest
	// Revealable says that its text is masked, and that Text returns it.
	Revealable bool `json:"revealable,omitempty"`
}

// Approvals returns the pending requests, oldest first.
func (e Engines) Approvals(ctx context.Context) ([]Request, error) {
	pending, err := list[Request](ctx, e, "/v1/approvals", "approvals")
	slices.SortFunc(pending, func(a, b Request) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return pending, err
}

// Screenshot returns the file of a pending request's image, or deskhand.ErrNotFound.
func (e Engines) Screenshot(ctx context.Context, id string) ([]byte, error) {
	got, err := e.askHolder(ctx, get("/v1/approvals/"+segment(id)+"/screenshot"))
	return got.body, err
}

// Text returns a pending request's masked text, or deskhand.ErrNotFound.
func (e Engines) Text(ctx context.Context, id string) (string, error) {
	got, err := e.askHolder(ctx, get("/v1/approvals/"+segment(id)+"/text"))
	if err != nil {
		return "", err
	}
	var revealed struct{ Text string }
	err = json.Unmarshal(got.body, &revealed)
	return revealed.Text, err
}

// Answer settles a request in the engine that holds it, or gives deskhand.ErrNotFound.
func (e Engines) Answer(ctx context.Context, id string, decision messages.Decision) error {
	_, err := e.askHolder(ctx, post("/v1/approvals/"+segment(id), decision))
	return err
}

// SessionGrants returns the grants of open sessions. The stored ones are in the store.
func (e Engines) SessionGrants(ctx context.Context) ([]messages.Grant, error) {
	grants, err := list[messages.Grant](ctx, e, "/v1/grants", "grants")
	grants = slices.DeleteFunc(grants, func(g messages.Grant) bool { return g.Session == "" })
	slices.SortStableFunc(grants, func(a, b messages.Grant) int { return a.Created.Compare(b.Created) })
	return grants, err
}

// Revoke removes a session's grant from every engine that holds it.
func (e Engines) Revoke(ctx context.Context, grant messages.Grant) error {
	query := url.Values{"key": {grant.Key}, "app": {grant.App}, "session": {grant.Session}, "owner": {grant.Owner}}
	_, _, err := e.askAll(ctx, call{method: http.MethodDelete, route: "/v1/grants?" + query.Encode()})
	return err
}

// Sessions returns the open sessions, ordered by id.
func (e Engines) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	sessions, err := list[messages.SessionInfo](ctx, e, "/v1/sessions?brief=true", "sessions")
	slices.SortFunc(sessions, func(a, b messages.SessionInfo) int { return cmp.Compare(a.ID, b.ID) })
	return sessions, err
}

// Pause pauses a session, or gives deskhand.ErrNotFound. It reports whether an input may still land.
func (e Engines) Pause(ctx context.Context, id string) (mayStillLand bool, err error) {
	got, err := e.askHolder(ctx, post("/v1/sessions/"+segment(id)+"/pause", nil))
	return got.header.Get("X-Deskhand-May-Still-Land") != "", err
}

// Resume hands a session's screen back, or gives deskhand.ErrNotFound.
func (e Engines) Resume(ctx context.Context, id string) error {
	_, err := e.askHolder(ctx, post("/v1/sessions/"+segment(id)+"/resume", nil))
	return err
}

// Stop ends a session for good, or gives deskhand.ErrNotFound.
func (e Engines) Stop(ctx context.Context, id string) error {
	_, err := e.askHolder(ctx, call{method: http.MethodPost, route: "/v1/sessions/" + segment(id) + "/stop", limit: slowLimit})
	return err
}

// ReadAccessRules has each engine put the store's bars and tokens in force at once.
func (e Engines) ReadAccessRules(ctx context.Context) error {
	_, _, err := e.askAll(ctx, get("/v1/bars"))
	return err
}

// SaveHistory has each engine write what it has yet to save of a session's history.
func (e Engines) SaveHistory(ctx context.Context, id string) error {
	_, _, err := e.askAll(ctx, get("/v1/history?session="+url.QueryEscape(id)))
	return err
}

// DeleteHistory has each engine delete a session's history, or all for the empty id.
// It reports whether one had any.
func (e Engines) DeleteHistory(ctx context.Context, id string) (found bool, err error) {
	c := call{method: http.MethodDelete, route: "/v1/history", limit: slowLimit}
	if id != "" {
		c.route = "/v1/sessions/" + segment(id) + "/timeline"
	}
	answers, _, err := e.askAll(ctx, c)
	return len(answers) > 0, err
}

// Decline refuses a session's call for a person, or gives deskhand.ErrNotFound.
func (e Engines) Decline(ctx context.Context, id, reason string) error {
	_, err := e.askHolder(ctx, post("/v1/sessions/"+segment(id)+"/decline", map[string]string{"reason": reason}))
	return err
}

// GiveSecret answers a session's call for the secret with a name, or gives deskhand.ErrNotFound.
func (e Engines) GiveSecret(ctx context.Context, id, name, value string) error {
	_, err := e.askHolder(ctx, post("/v1/sessions/"+segment(id)+"/secret", map[string]string{"name": name, "value": value}))
	return err
}

// Nodes returns the nodes of the engine that is a fleet's gate, or ErrNoFleet.
func (e Engines) Nodes(ctx context.Context) (nodes []messages.NodeInfo, err error) {
	type listing struct {
		Fleet bool
		Nodes []messages.NodeInfo
	}
	listings, err := gather[listing](ctx, e, get("/v1/nodes"))
	if err == nil && !slices.ContainsFunc(listings, func(l listing) bool { return l.Fleet }) {
		return nil, ErrNoFleet
	}
	for _, l := range listings {
		nodes = append(nodes, l.Nodes...)
	}
	return nodes, err
}

// Drain drains a node or ends that, or gives deskhand.ErrNotFound.
func (e Engines) Drain(ctx context.Context, node string, drain bool) error {
	verb := "/undrain"
	if drain {
		verb = "/drain"
	}
	_, err := e.askHolder(ctx, post("/v1/nodes/"+segment(node)+verb, nil))
	return err
}

// Links returns a new link to the page of each engine that has one.
func (e Engines) Links(ctx context.Context) ([]string, error) {
	return gather[string](ctx, e, post(LinkRoute, nil))
}
