package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/server/internal/admin"
	"github.com/deskhand-engine/deskhand/server/internal/desktops"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/page"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// The admin has a lane of its own, so that clients waiting for approval cannot
// crowd out the person who gives it.
const (
	maxAdminRequests = 64
	maxAdminBody     = 64 << 10
)

// routes lists every route. Each must be described in openapi.yaml.
func (s *Server) routes() http.Handler {
	lane := guard.NewLane(s.opts.MaxRequests, s.opts.MaxBodyBytes)
	client, streaming := s.forClients(lane.Serve), s.forClients(lane.Stream)
	mux := http.NewServeMux()
	page.Register(mux, s.opts.NoVNC)
	mux.Handle("/healthz", get(s.health))
	mux.Handle("/openapi.json", get(describeAPI))

	mux.Handle("/mcp", client(s.mcp))
	mux.Handle("/v1/chat/completions", client(post(s.chat.Complete)))
	mux.Handle("/v1/responses", client(post(s.chat.Respond)))
	mux.Handle("/v1/conversations/{name...}", client(methods{http.MethodDelete: s.chat.EndConversation}))
	mux.Handle("/v1/agents/{name}/options", client(get(s.chat.AgentOptions)))
	mux.Handle("/v1/models", client(get(s.chat.Models)))
	mux.Handle("/v1/models/{id...}", client(get(s.chat.Model)))
	mux.Handle("/v1/desktops", client(post(s.desktops.Create)))
	mux.Handle("/v1/desktops/{id}", client(methods{http.MethodGet: s.desktops.Get, http.MethodDelete: s.desktops.Delete}))
	mux.Handle("/v1/desktops/{id}/actions", client(post(s.desktops.Act)))
	mux.Handle("/v1/desktops/{id}/runs", client(post(s.desktops.Run)))
	desktopMCP := s.desktops.MCP(s.mcp)
	mux.Handle("/v1/desktops/{id}/mcp", client(methods{http.MethodGet: desktopMCP, http.MethodPost: desktopMCP, http.MethodDelete: desktopMCP}))
	mux.Handle("/v1/desktops/{id}/files/{path...}", streaming(methods{http.MethodGet: s.desktops.GetFile, http.MethodPut: s.desktops.PutFile}))
	mux.Handle("/v1/sessions/{id}/script", client(get(s.admin.Script(s.mayExport))))
	mux.Handle("/", client(http.HandlerFunc(noRoute)))

	mux.Handle("/v1/sign-in", post(s.signIn)) // It checks its own token.
	addAdminRoutes(mux, s.admin, s.forAdmin())
	return guard.Front(s.opts.Hosts, s.admit(guard.ContinueTrace(mux)))
}

func addAdminRoutes(mux *http.ServeMux, api *admin.API, admin func(http.Handler) http.HandlerFunc) {
	mux.Handle("/v1/overview", admin(get(api.Overview)))
	mux.Handle("/v1/approvals", admin(get(api.Approvals)))
	mux.Handle("/v1/approvals/{id}", admin(post(api.Answer)))
	mux.Handle("/v1/approvals/{id}/text", admin(get(api.ApprovalText)))
	mux.Handle("/v1/approvals/{id}/screenshot", admin(get(api.ApprovalScreenshot)))
	mux.Handle("/v1/grants", admin(methods{http.MethodGet: api.Grants, http.MethodDelete: api.Revoke}))
	mux.Handle("/v1/sessions", admin(get(api.Sessions)))
	mux.Handle("/v1/sessions/{id}/screenshot", admin(get(api.SessionScreenshot)))
	mux.Handle("/v1/sessions/{id}/pause", admin(post(api.Pause)))
	mux.Handle("/v1/sessions/{id}/resume", admin(post(api.Resume)))
	mux.Handle("/v1/sessions/{id}/decline", admin(post(api.Decline)))
	mux.Handle("/v1/sessions/{id}/secret", admin(post(api.GiveSecret)))
	mux.Handle("/v1/sessions/{id}/stop", admin(post(api.Stop)))
	mux.Handle("/v1/sessions/{id}/timeline", admin(methods{http.MethodGet: api.Timeline, http.MethodDelete: api.DeleteHistory}))
	mux.Handle("/v1/history", admin(methods{http.MethodGet: api.History, http.MethodDelete: api.DeleteHistory}))
	mux.Handle("/v1/bars", admin(methods{http.MethodGet: api.Bars, http.MethodPost: api.Bar, http.MethodDelete: api.Lift}))
	mux.Handle("/v1/tokens", admin(methods{http.MethodGet: api.Tokens, http.MethodPost: api.CreateToken}))
	mux.Handle("/v1/tokens/{name}", admin(methods{http.MethodDelete: api.RevokeToken}))
	mux.Handle("/v1/pictures/{version}", admin(get(api.Picture)))
	mux.Handle("/v1/sessions/{id}/views", admin(post(api.OpenView)))
	mux.Handle("/v1/views/{id}/clipboard", admin(methods{http.MethodGet: api.Clipboard, http.MethodPut: api.SetClipboard}))
	mux.Handle("/v1/live", methods{http.MethodGet: api.Live}) // Its ticket stands for the admin token.
	mux.Handle("/v1/nodes", admin(get(api.Nodes)))
	mux.Handle("/v1/nodes/{id}/drain", admin(post(api.Drain)))
	mux.Handle("/v1/nodes/{id}/undrain", admin(post(api.Undrain)))
	mux.Handle("/v1/events", admin(get(api.Events)))
	mux.Handle("/metrics", admin(get(api.Metrics)))
}

// admit ties a request to the server's life. A GET changes nothing and may be
// a stream that never ends, so a drain does not wait for it. Nor does it end it
// early: an MCP client that loses its stream may give up on its calls.
func (s *Server) admit(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		group := &s.work
		if r.Method == http.MethodGet {
			group = &s.reads
		}
		if !s.enter(group) {
			reply.Fail(w, http.StatusServiceUnavailable, "closed", "the server is shutting down")
			return
		}
		defer group.Done()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.running, cancel)()
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

// mayExport lets a client have the scripts of its owner's desktops, whose ids nobody can guess, and the admin any.
func (s *Server) mayExport(r *http.Request, session, owner string) bool {
	return guard.HasToken(r, s.opts.AdminToken) || strings.HasPrefix(session, desktops.IDPrefix) && owner == guard.Owner(r)
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	reply.JSON(w, map[string]string{"status": "ok"})
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	reply.Fail(w, http.StatusNotFound, "not_found", "there is no route %q; an OpenAI client's base URL ends in /v1", r.URL.Path)
}

// methods stands in for ServeMux's own matching, whose 405 is plain text and
// comes before the token is checked.
type methods map[string]http.HandlerFunc

func get(handle http.HandlerFunc) methods {
	return methods{http.MethodGet: handle, http.MethodHead: handle}
}
func post(handle http.HandlerFunc) methods { return methods{http.MethodPost: handle} }

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handle := m[r.Method]; handle != nil {
		handle(w, r)
		return
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	reply.Fail(w, http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", allowed)
}
