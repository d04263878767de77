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

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// pauseLimit leaves the time to say that a pause holds, though an input has not ended.
const pauseLimit = Timeout - time.Second

// Sessions returns the open sessions, ordered by id.
func (e Engines) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	replies, err := askAll[[]messages.SessionInfo](ctx, e, http.MethodGet, "/v1/sessions", nil)
	sessions := slices.Concat(replies...)
	slices.SortFunc(sessions, func(a, b messages.SessionInfo) int { return cmp.Compare(a.ID, b.ID) })
	return sessions, err
}

// Pause pauses a session, or gives deskhand.ErrNotFound. It reports whether an input may still land.
func (e Engines) Pause(ctx context.Context, id string) (mayStillLand bool, err error) {
	return first(askAll[bool](ctx, e, http.MethodPost, "/v1/pause?id="+url.QueryEscape(id), nil))
}

// Resume hands a session's screen back, or gives deskhand.ErrNotFound.
func (e Engines) Resume(ctx context.Context, id string) error {
	_, err := first(askAll[struct{}](ctx, e, http.MethodPost, "/v1/resume?id="+url.QueryEscape(id), nil))
	return err
}

// Decline refuses a session's call for a person, or gives deskhand.ErrNotFound.
func (e Engines) Decline(ctx context.Context, id, reason string) error {
	_, err := first(askAll[struct{}](ctx, e, http.MethodPost, "/v1/decline?id="+url.QueryEscape(id), reason))
	return err
}

func sessionRoutes(gate Gate, handle func(string, func(*http.Request) (any, error))) {
	onSession := func(pattern string, serve func(*http.Request, *deskhand.Session) (any, error)) {
		handle(pattern, func(r *http.Request) (any, error) {
			session, err := gate.FindSession(r.URL.Query().Get("id"))
			if err != nil {
				return nil, err
			}
			return serve(r, session)
		})
	}
	handle("GET /v1/sessions", func(r *http.Request) (any, error) { return gate.Sessions(r.Context()) })
	onSession("POST /v1/pause", func(r *http.Request, session *deskhand.Session) (any, error) {
		ctx, cancel := context.WithTimeout(r.Context(), pauseLimit)
		defer cancel()
		err := session.Pause(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			if info, _ := session.Info(r.Context()); info.Paused {
				return true, nil
			}
		}
		if errors.Is(err, deskhand.ErrMayStillLand) {
			return true, nil
		}
		return false, err
	})
	onSession("POST /v1/resume", func(r *http.Request, session *deskhand.Session) (any, error) {
		return nil, session.Resume(r.Context())
	})
	onSession("POST /v1/decline", func(r *http.Request, session *deskhand.Session) (any, error) {
		var reason string
		if err := json.NewDecoder(r.Body).Decode(&reason); err != nil {
			return nil, err
		}
		return nil, session.Decline(r.Context(), reason)
	})
}
