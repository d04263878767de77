// Package agentmcp serves one session's computer_use to an agent, over HTTP MCP
// on loopback, which is the one transport that every agent takes.
package agentmcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/mcptool"
)

// CallLimit ends a call before the least patient agent gives up on it, at
// 60 s. Nothing obliges an agent to say that it has.
const CallLimit = 55 * time.Second

const (
	maxClients  = 64 // An agent connects anew for each of its sessions, and seldom says goodbye.
	maxRequests = 2 * maxClients
	maxBody     = 4 << 20
	idleTimeout = time.Hour
)

// Endpoint is a listener and a token that reach one session and nothing else.
type Endpoint struct {
	url, token string
	tool       *mcptool.Handler
	server     *http.Server
	served     chan struct{}
}

// New starts to serve session. Close the Endpoint when done.
func New(session *deskhand.Session, callLimit time.Duration) (*Endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback for the agent: %w", err)
	}
	e := &Endpoint{url: "http://" + listener.Addr().String() + "/mcp", token: rand.Text(), served: make(chan struct{})}
	e.tool = mcptool.NewHandler(mcptool.HTTPOptions{
		Open: func(context.Context, string, string) (*deskhand.Session, func(), error) {
			return session, func() {}, nil
		},
		MaxClients: maxClients, IdleTimeout: idleTimeout, CallLimit: callLimit,
	})
	lane, mux := guard.NewLane(maxRequests, maxBody), http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if !guard.HasToken(r, e.token) {
			guard.Challenge(w, "this session's token")
			return
		}
		lane.Serve(w, r, e.tool)
	})
	e.server = guard.NewHTTPServer(guard.Front(nil, guard.ContinueTrace(mux)), maxRequests, slog.New(slog.DiscardHandler))
	go func() {
		defer close(e.served)
		_ = e.server.Serve(listener) // If it fails, the agent reports that it cannot connect.
	}()
	return e, nil
}

// MCPServer is what to hand to the agent.
func (e *Endpoint) MCPServer() messages.MCPServer {
	return messages.MCPServer{
		Name: "deskhand", URL: e.url,
		Headers:    map[string]string{"Authorization": "Bearer " + e.token},
		GatedTools: []string{deskhand.ComputerTool().Name},
	}
}

// CancelCalls cancels the calls that have begun.
func (e *Endpoint) CancelCalls() { e.tool.CancelCalls() }

// Close cancels the calls and stops listening. The session stays open.
func (e *Endpoint) Close() error {
	err := e.server.Close()
	<-e.served
	e.tool.Close()
	return err
}
