// Package admin serves what the person in charge sees and does: approvals,
// grants, sessions, events and metrics.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// API has the handlers of the admin routes.
type API struct {
	engine    *deskhand.Engine
	timelines *timelines
	metrics   *metrics
	stop      context.CancelFunc
	stopped   chan struct{}
}

// New returns an API that follows engine's events until Close.
func New(engine *deskhand.Engine) *API {
	ctx, stop := context.WithCancel(context.Background())
	a := &API{engine: engine, timelines: newTimelines(engine), metrics: newMetrics(engine), stop: stop, stopped: make(chan struct{})}
	events := engine.Subscribe(ctx)
	go func() {
		defer close(a.stopped)
		for event := range events {
			a.timelines.add(event)
			a.metrics.count(event)
		}
	}()
	return a
}

// Close stops following the engine.
func (a *API) Close() {
	a.stop()
	<-a.stopped
}

// Approvals answers GET /v1/approvals.
func (a *API) Approvals(w http.ResponseWriter, r *http.Request) {
	type view struct {
		messages.ApprovalRequest
		Picture    *picture `json:"screenshot,omitempty"`
		Revealable bool     `json:"revealable,omitempty"`
	}
	pending, err := a.engine.Approvals(r.Context())
	if failed(w, err) {
		return
	}
	views := make([]view, len(pending))
	for i, req := range pending {
		views[i] = view{req, describe(req.Screenshot), req.Unmasked != ""}
	}
	reply.JSON(w, map[string][]view{"approvals": views})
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

// Sessions answers GET /v1/sessions.
func (a *API) Sessions(w http.ResponseWriter, r *http.Request) {
	type view struct {
		messages.SessionInfo
		Picture  *picture         `json:"screenshot,omitempty"`
		Timeline []messages.Event `json:"timeline"`
	}
	sessions, err := a.engine.Sessions(r.Context())
	if failed(w, err) {
		return
	}
	views := make([]view, 0, len(sessions))
	for _, info := range sessions {
		if session, err := a.engine.FindSession(info.ID); err == nil {
			views = append(views, view{info, describe(session.LastScreenshot()), a.timelines.of(info.ID)})
		}
	}
	reply.JSON(w, map[string][]view{"sessions": views})
}

// Pause answers POST /v1/sessions/{id}/pause.
func (a *API) Pause(w http.ResponseWriter, r *http.Request) {
	session, err := a.engine.FindSession(r.PathValue("id"))
	if failed(w, err) {
		return
	}
	err = session.Pause(r.Context())
	if errors.Is(err, deskhand.ErrMayStillLand) { // The session is paused all the same.
		w.Header().Set("X-Deskhand-May-Still-Land", "true")
		err = nil
	}
	done(w, err)
}

// Resume answers POST /v1/sessions/{id}/resume.
func (a *API) Resume(w http.ResponseWriter, r *http.Request) {
	if session, err := a.engine.FindSession(r.PathValue("id")); !failed(w, err) {
		done(w, session.Resume(r.Context()))
	}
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

// failed answers with err, if there is one.
func failed(w http.ResponseWriter, err error) bool {
	switch {
	case err == nil:
		return false
	case errors.Is(err, deskhand.ErrNotFound):
		reply.Fail(w, http.StatusNotFound, "not_found", "%v", err)
	case errors.Is(err, messages.CodeClosed), errors.Is(err, messages.CodeCancelled):
		reply.Fail(w, http.StatusServiceUnavailable, string(messages.CodeClosed), "%v", err)
	default:
		reply.Fail(w, http.StatusInternalServerError, string(messages.CodeInternalError), "%v", err)
	}
	return true
}
