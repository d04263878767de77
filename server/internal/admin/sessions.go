package admin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	// pauseLimit is how long a pause waits for a running input, before it says that this may still land.
	pauseLimit = 4 * time.Second
	// listedEntries is how much of each timeline the list of all sessions has.
	listedEntries = 50
)

// Sessions answers GET /v1/sessions?brief=.
func (a *API) Sessions(w http.ResponseWriter, r *http.Request) {
	type view struct {
		messages.SessionInfo
		Picture  *history.Picture `json:"screenshot,omitempty"`
		Timeline []history.Entry  `json:"timeline,omitzero"`
	}
	sessions, err := a.engine.Sessions(r.Context())
	if failed(w, err) {
		return
	}
	views := make([]view, 0, len(sessions))
	for _, info := range sessions {
		if r.URL.Query().Get("brief") == "true" { // In a fleet, each screenshot is a trip to a node.
			views = append(views, view{SessionInfo: info})
		} else if session, err := a.engine.FindSession(info.ID); err == nil {
			entries, _ := a.timelines.of(info.ID)
			views = append(views, view{info, describe(session.LastScreenshot()), entries[max(0, len(entries)-listedEntries):]})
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
	a.holds.pause(session.ID(), true) // Its event says the same, but could come after the client's next connection.
	ctx, cancel := context.WithTimeout(r.Context(), pauseLimit)
	defer cancel()
	err = session.Pause(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		if info, _ := session.Info(r.Context()); info.Paused {
			err = deskhand.ErrMayStillLand
		}
	}
	if errors.Is(err, deskhand.ErrMayStillLand) { // The session is paused all the same.
		w.Header().Set("X-Deskhand-May-Still-Land", "true")
		err = nil
	}
	done(w, errors.Join(err, a.holds.store(session.ID())))
}

// Resume answers POST /v1/sessions/{id}/resume. For a session that ended while
// it was paused, it lets that session's client start unpaused again.
func (a *API) Resume(w http.ResponseWriter, r *http.Request) {
	wasHeld, unstored := a.endHold(r.PathValue("id"))
	session, err := a.engine.FindSession(r.PathValue("id"))
	switch {
	case err == nil:
		err = session.Resume(r.Context())
	case wasHeld && errors.Is(err, deskhand.ErrNotFound):
		err = nil
	}
	done(w, errors.Join(err, unstored))
}

// Stop answers POST /v1/sessions/{id}/stop, once nothing of the session is left.
func (a *API) Stop(w http.ResponseWriter, r *http.Request) {
	session, err := a.engine.FindSession(r.PathValue("id"))
	switch {
	case err == nil:
		err = session.Stop()
	case a.access.IsStopped(r.PathValue("id")): // It is a retry.
		err = nil
	}
	done(w, err)
}

// Decline answers POST /v1/sessions/{id}/decline.
func (a *API) Decline(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Reason string `json:"reason"`
	}
	if session, err := a.engine.FindSession(r.PathValue("id")); !failed(w, err) && readBody(w, r, &body, `{"reason":"..."}`) {
		done(w, session.Decline(r.Context(), body.Reason))
	}
}

// GiveSecret answers POST /v1/sessions/{id}/secret.
func (a *API) GiveSecret(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	if session, err := a.engine.FindSession(r.PathValue("id")); !failed(w, err) && readBody(w, r, &body, `{"name":"...","value":"..."}`) {
		done(w, session.GiveSecret(r.Context(), body.Name, body.Value))
	}
}
