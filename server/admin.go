package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/server/internal/admin"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
)

// History says whether sessions' timelines, with their pictures, are kept in the
// engine's store. The oldest goes first when either limit is passed.
type History struct {
	Keep bool
	// MaxAge is how long an entry is kept. Default: 30 days.
	MaxAge time.Duration
	// MaxBytes bounds it all, as does a quarter of a durable store's own limit. Default: 1 GiB.
	MaxBytes int64
}

func (h History) writer(engine *deskhand.Engine, log *slog.Logger) *history.Writer {
	if !h.Keep {
		return nil
	}
	return history.NewWriter(engine.Store(), history.Limits{MaxAge: h.MaxAge, MaxBytes: h.MaxBytes}, log)
}

// Admin serves the admin routes of an engine that has no Server. It asks for no
// token: serve it only where nobody else can connect, as the engine command does
// on a unix socket.
type Admin struct {
	api     *admin.API
	handler http.Handler
}

// NewAdmin returns an Admin for engine, which it never closes. It has timelines
// only if it keeps history. log may be nil.
func NewAdmin(engine *deskhand.Engine, h History, log *slog.Logger) *Admin {
	api := admin.New(engine)
	if h.Keep {
		api.Follow(h.writer(engine, cmp.Or(log, slog.New(slog.DiscardHandler))))
	}
	return &Admin{api, withoutToken(api)}
}

// ServeHTTP serves the admin routes.
func (a *Admin) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.handler.ServeHTTP(w, r) }

// Close ends the live views, and saves the last of the history. No request may be in progress.
func (a *Admin) Close() error {
	a.api.Close()
	return nil
}

// Admin returns the Server's admin routes without their token, as type Admin has them.
func (s *Server) Admin() http.Handler { return s.admit(withoutToken(s.admin)) }

func withoutToken(api *admin.API) http.Handler {
	mux, lane := http.NewServeMux(), guard.NewLane(maxAdminRequests, maxAdminBody)
	addAdminRoutes(mux, api, func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { lane.Serve(w, r, next) }
	})
	return mux
}
