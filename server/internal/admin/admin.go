// Package admin serves what the person in charge sees and does: approvals,
// grants, sessions, live views, events and metrics.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// API has the handlers of the admin routes.
type API struct {
	engine    *deskhand.Engine
	timelines *timelines
	holds     *holds
	views     views
	metrics   *metrics
	access    *access.List
	nodes     *nodes
	unfollow  func()
	marks     *sync.Map // a channel for each mark that catchUp awaits; nil until Follow
}

// New returns an API. Until Follow, it has no timelines and counts nothing.
func New(engine *deskhand.Engine) *API {
	return &API{
		engine: engine, timelines: newTimelines(engine), holds: newHolds(actors.AccessOf(engine)), views: views{byID: map[string]*view{}},
		metrics: newMetrics(engine), access: actors.AccessOf(engine), nodes: &nodes{engine: engine}, unfollow: func() {},
	}
}

// KeepPauses has the API take up the pauses that an earlier server left. If the store
// fails, it tries again for each new client.
func (a *API) KeepPauses() {
	ctx, cancel := context.WithTimeout(context.Background(), storeLimit)
	defer cancel()
	_ = a.holds.load(ctx)
}

// Follow has the API follow its engine's events until Close, and save its timelines
// with writer, which may be nil. It comes before any request.
func (a *API) Follow(writer *history.Writer) {
	a.timelines.writer, a.marks = writer, new(sync.Map)
	events, finish := actors.Follow(a.engine)
	var following sync.WaitGroup
	following.Go(func() { a.follow(events) })
	a.unfollow = sync.OnceFunc(func() {
		finish()
		following.Wait()
		writer.Close()
	})
}

func (a *API) follow(events <-chan messages.Event) {
	sweep := time.NewTicker(time.Minute)
	defer sweep.Stop()
	var look <-chan time.Time
	if a.engine.InFleet() {
		look = time.Tick(time.Second)
	}
	for {
		select {
		case event, ok := <-events:
			if !ok {
				return
			}
			if event.Kind == markKind {
				a.reach(event.CallID)
				continue
			}
			a.followHolds(event)
			a.timelines.add(event)
			a.metrics.count(event)
		case <-sweep.C:
			a.timelines.sweep(false)
		case <-look:
			a.nodes.list()
		}
	}
}

// Close stops following the engine, and ends the live views. No request may be in progress.
func (a *API) Close() {
	a.views.closeAll()
	a.unfollow()
}

type approvalView struct {
	messages.ApprovalRequest
	Picture    *history.Picture `json:"screenshot,omitempty"`
	Revealable bool             `json:"revealable,omitempty"`
}

func approvalViews(pending []messages.ApprovalRequest) []approvalView {
	views := make([]approvalView, len(pending))
	for i, req := range pending {
		views[i] = approvalView{req, describe(req.Screenshot), req.Unmasked != ""}
	}
	return views
}

// Approvals answers GET /v1/approvals.
func (a *API) Approvals(w http.ResponseWriter, r *http.Request) {
	if pending, err := a.engine.Approvals(r.Context()); !failed(w, err) {
		reply.JSON(w, map[string][]approvalView{"approvals": approvalViews(pending)})
	}
}

// ApprovalText answers GET /v1/approvals/{id}/text with what the listing masks.
func (a *API) ApprovalText(w http.ResponseWriter, r *http.Request) {
	pending, err := a.engine.Approvals(r.Context())
	if failed(w, err) {
		return
	}
	for _, req := range pending {
		if req.ID == r.PathValue("id") && req.Unmasked != "" {
			reply.JSON(w, map[string]string{"text": req.Unmasked})
			return
		}
	}
	reply.Fail(w, http.StatusNotFound, "not_found", "no pending request with that id has text to reveal")
}

// Answer answers POST /v1/approvals/{id}. A body that it cannot read leaves the
// request pending, so that a slip of the hand neither grants nor denies.
func (a *API) Answer(w http.ResponseWriter, r *http.Request) {
	var decision messages.Decision
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields() // A misspelt only_app would grant every app.
	if err := body.Decode(&decision); err != nil {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", `the body must be like {"answer":"once"}, with an optional reason and only_app: %v`, err)
		return
	}
	switch decision.Answer {
	case messages.AnswerOnce, messages.AnswerSession, messages.AnswerAlways, messages.AnswerDeny:
		done(w, a.engine.Answer(r.Context(), r.PathValue("id"), decision))
	default:
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "answer must be once, session, always or deny, not %q", decision.Answer)
	}
}

// Grants answers GET /v1/grants.
func (a *API) Grants(w http.ResponseWriter, r *http.Request) {
	if grants, err := a.engine.Grants(r.Context()); !failed(w, err) {
		reply.JSON(w, map[string][]messages.Grant{"grants": append([]messages.Grant{}, grants...)})
	}
}

// Revoke answers DELETE /v1/grants?key=&app=&session=&owner=.
func (a *API) Revoke(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	grant := messages.Grant{Key: query.Get("key"), App: query.Get("app"), Session: query.Get("session"), Owner: query.Get("owner")}
	if grant.Key == "" {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "name the grant with ?key=KEY, and with app, session and owner if it has them")
		return
	}
	done(w, a.engine.Revoke(r.Context(), grant))
}

// Events answers GET /v1/events.
func (a *API) Events(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	events := a.engine.Subscribe(ctx) // Before the headers: who has those misses nothing.
	stream := reply.NewStream(w)
	defer stream.Close()
	for event := range events {
		if stream.Send(event) != nil {
			return
		}
	}
}

// Metrics answers GET /metrics.
func (a *API) Metrics(w http.ResponseWriter, r *http.Request) { a.metrics.handler.ServeHTTP(w, r) }

func done(w http.ResponseWriter, err error) {
	if !failed(w, err) {
		w.WriteHeader(http.StatusNoContent)
	}
}

var statuses = map[messages.Code]int{
	messages.CodeInvalidAction:           http.StatusBadRequest,
	messages.CodeStopped:                 http.StatusGone,
	messages.CodeUnsupported:             http.StatusConflict,
	messages.CodeHumanHasControl:         http.StatusConflict,
	messages.CodeTransportOutcomeUnknown: http.StatusConflict,
	messages.CodeOverloaded:              http.StatusTooManyRequests,
	messages.CodeDriverUnavailable:       http.StatusServiceUnavailable,
	messages.CodeNodeUnreachable:         http.StatusServiceUnavailable,
	messages.CodeNodeLost:                http.StatusGone,
}

// failed answers with err, if there is one.
func failed(w http.ResponseWriter, err error) bool {
	cause, typed := errors.AsType[*messages.Error](err)
	switch {
	case err == nil:
		return false
	case errors.Is(err, deskhand.ErrNotFound):
		reply.Fail(w, http.StatusNotFound, "not_found", "%v", err)
	case errors.Is(err, messages.CodeClosed), errors.Is(err, messages.CodeCancelled):
		reply.Fail(w, http.StatusServiceUnavailable, string(messages.CodeClosed), "%v", err)
	case typed && statuses[cause.Code] != 0:
		reply.Fail(w, statuses[cause.Code], string(cause.Code), "%s", cause.Message)
	default:
		reply.Fail(w, http.StatusInternalServerError, string(messages.CodeInternalError), "%v", err)
	}
	return true
}
