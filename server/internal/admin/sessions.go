package admin

import (
	"errors"
	"net/http"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Sessions answers GET /v1/sessions.
func (a *API) Sessions(w http.ResponseWriter, r *http.Request) {
	type view struct {
		messages.SessionInfo
		Picture  *picture `json:"screenshot,omitempty"`
		Timeline []entry  `json:"timeline"`
	}
	sessions, err := a.engine.Sessions(r.Context())
	if failed(w, err) {
		return
	}
	views := make([]view, 0, len(sessions))
	for _, info := range sessions {
		if session, err := a.engine.FindSession(info.ID); err == nil {
			views = append(views, view{info, describe(session.LastScreenshot()), append([]entry{}, a.timelines.of(info.ID)...)})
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
	a.holds.set(session.ID(), true) // Its event says the same, but could come after the client's next connection.
	err = session.Pause(r.Context())
	if errors.Is(err, deskhand.ErrMayStillLand) { // The session is paused all the same.
		w.Header().Set("X-Deskhand-May-Still-Land", "true")
		err = nil
	}
	done(w, err)
}

// Resume answers POST /v1/sessions/{id}/resume. For a session that ended while
// it was paused, it lets that session's client start unpaused again.
func (a *API) Resume(w http.ResponseWriter, r *http.Request) {
	wasHeld := a.holds.set(r.PathValue("id"), false)
	session, err := a.engine.FindSession(r.PathValue("id"))
	switch {
	case err == nil:
		err = session.Resume(r.Context())
	case wasHeld && errors.Is(err, deskhand.ErrNotFound):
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
