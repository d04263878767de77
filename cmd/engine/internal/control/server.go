// Package control lets another process answer an engine's pending requests,
// revoke its grants and pause its sessions. Each running engine serves HTTP on a
// unix socket of its own, in a folder of the state directory that only the user can enter.
package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// Timeout bounds one exchange with one engine.
	Timeout = 5 * time.Second

	maxRequestBytes = 64 << 10
	socketSuffix    = ".sock"
	draftSuffix     = ".new"
)

// Gate is the part of an engine that the socket serves.
type Gate interface {
	Approvals(ctx context.Context) ([]messages.ApprovalRequest, error)
	Answer(ctx context.Context, id string, decision messages.Decision) error
	Grants(ctx context.Context) ([]messages.Grant, error)
	Revoke(ctx context.Context, grant messages.Grant) error
	Sessions(ctx context.Context) ([]messages.SessionInfo, error)
	FindSession(id string) (*deskhand.Session, error)
}

// Server is one engine's socket.
type Server struct {
	path   string
	http   *http.Server
	served chan struct{}
}

func socketDir(stateDir string) string { return filepath.Join(stateDir, "engines") }

// Listen serves gate until Close, and removes the sockets of engines that died.
func Listen(stateDir string, gate Gate) (*Server, error) {
	dir := socketDir(stateDir)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	sweep(dir)

	// The socket takes its name only once it listens, so that one which refuses
	// a connection is surely dead.
	base := filepath.Join(dir, fmt.Sprintf("%d-%s", os.Getpid(), strings.ToLower(rand.Text()[:6])))
	draft, path := base+draftSuffix, base+socketSuffix
	listener, err := viaShortPath(draft, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(draft, 0o600), os.Rename(draft, path)); err != nil {
		_, _, _ = listener.Close(), os.Remove(draft), os.Remove(path)
		return nil, err
	}

	s := &Server{
		path:   path,
		http:   &http.Server{Handler: routes(gate), ReadTimeout: Timeout, WriteTimeout: Timeout},
		served: make(chan struct{}),
	}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // ends with Close
	}()
	return s, nil
}

// Close removes the socket. It lets a running exchange finish: the answer that
// it carries may be the very reason that the engine is done.
func (s *Server) Close() error {
	removed := os.Remove(s.path)
	if errors.Is(removed, os.ErrNotExist) {
		removed = nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	<-s.served
	return removed
}

func routes(gate Gate) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch reply, err := serve(r); {
			case errors.Is(err, deskhand.ErrNotFound):
				http.Error(w, err.Error(), http.StatusNotFound)
			case err != nil:
				http.Error(w, err.Error(), http.StatusInternalServerError)
			default:
				_ = json.NewEncoder(w).Encode(reply) // fails only if the client has gone
			}
		})
	}
	sessionRoutes(gate, handle)
	handle("GET /v1/approvals", func(r *http.Request) (any, error) {
		pending, err := gate.Approvals(r.Context())
		listed := make([]Request, len(pending))
		for i, req := range pending {
			listed[i] = Request{req, req.Unmasked != ""}
		}
		return listed, err
	})
	handle("GET /v1/screenshot", func(r *http.Request) (any, error) {
		req, err := findRequest(r, gate, func(req messages.ApprovalRequest) bool { return req.Screenshot != nil })
		return req.Screenshot, err
	})
	handle("GET /v1/text", func(r *http.Request) (any, error) {
		req, err := findRequest(r, gate, func(req messages.ApprovalRequest) bool { return req.Unmasked != "" })
		return req.Unmasked, err
	})
	handle("POST /v1/answer", func(r *http.Request) (any, error) {
		var decision messages.Decision
		if err := json.NewDecoder(r.Body).Decode(&decision); err != nil {
			return nil, err
		}
		return nil, gate.Answer(r.Context(), r.URL.Query().Get("id"), decision)
	})
	handle("GET /v1/grants", func(r *http.Request) (any, error) { return gate.Grants(r.Context()) })
	handle("DELETE /v1/grants", func(r *http.Request) (any, error) {
		var grant messages.Grant
		if err := json.NewDecoder(r.Body).Decode(&grant); err != nil {
			return nil, err
		}
		return nil, gate.Revoke(r.Context(), grant)
	})
	nodeRoutes(gate, handle)
	return http.MaxBytesHandler(mux, maxRequestBytes)
}

// findRequest returns the pending request that r names, if it has what r asks for.
func findRequest(r *http.Request, gate Gate, has func(messages.ApprovalRequest) bool) (messages.ApprovalRequest, error) {
	pending, err := gate.Approvals(r.Context())
	i := slices.IndexFunc(pending, func(req messages.ApprovalRequest) bool { return req.ID == r.URL.Query().Get("id") && has(req) })
	if i < 0 {
		return messages.ApprovalRequest{}, cmp.Or(err, deskhand.ErrNotFound)
	}
	return pending[i], nil
}
