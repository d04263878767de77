// Package loan lends one session's computer_use to an agent, over HTTP MCP on
// loopback, which is the one transport that every agent takes.
package loan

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

// Loan is a listener and a token that reach one session and nothing else.
type Loan struct {
	url, token string
	tool       *mcptool.Handler
	server     *http.Server
	served     chan struct{}
}

// New starts to serve session. Close the Loan when done.
func New(session *deskhand.Session, callLimit time.Duration) (*Loan, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback for the agent: %w", err)
	}
	l := &Loan{url: "http://" + listener.Addr().String() + "/mcp", token: rand.Text(), served: make(chan struct{})}
	l.tool = mcptool.NewHandler(mcptool.HTTPOptions{
		Open:       func(context.Context) (*deskhand.Session, func(), error) { return session, func() {}, nil },
		MaxClients: maxClients, IdleTimeout: idleTimeout, CallLimit: callLimit,
	})
	lane, mux := guard.NewLane(maxRequests, maxBody), http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if !guard.HasToken(r, l.token) {
			guard.Challenge(w, "this session's token")
			return
		}
		lane.Serve(w, r, l.tool)
	})
	l.server = guard.NewHTTPServer(guard.Front(nil, mux), maxRequests, slog.New(slog.DiscardHandler))
	go func() {
		defer close(l.served)
		_ = l.server.Serve(listener) // If it fails, the agent reports that it cannot connect.
	}()
	return l, nil
}

// MCPServer is what to hand to the agent.
func (l *Loan) MCPServer() messages.MCPServer {
	return messages.MCPServer{
		Name: "deskhand", URL: l.url,
		Headers:    map[string]string{"Authorization": "Bearer " + l.token},
		GatedTools: []string{deskhand.ComputerTool().Name},
	}
}

// CancelCalls cancels the calls that have begun.
func (l *Loan) CancelCalls() { l.tool.CancelCalls() }

// Close cancels the calls and stops listening. The session stays open.
func (l *Loan) Close() error {
	err := l.server.Close()
	<-l.served
	l.tool.Close()
	return err
}
