package driverclient

import (
	"context"
	"errors"
	"io"
	"sync"

	sdkrpc "github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
)

// protocolVersion is the one that cua-driver speaks. Naming it also stops the
// SDK from opening with server/discover, which older drivers may not answer.
const protocolVersion = "2025-06-18"

// handshake lets the SDK negotiate, then releases it, and returns what the
// driver said of itself. Calls do not go through the SDK: it can
// resend one, and cannot tell unsent from unanswered.
func handshake(ctx context.Context, conn *jsonrpc.Conn) (server mcp.Implementation, err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "deskhand", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	link := &sdkLink{conn: conn, replies: make(chan sdkrpc.Message, 1), released: make(chan struct{})}
	session, err := client.Connect(ctx, link, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	if err != nil {
		return server, link.explain(err)
	}
	if info := session.InitializeResult().ServerInfo; info != nil {
		server = *info
	}
	return server, session.Close()
}

// sdkLink lends a connection to the SDK. Closing it leaves the connection open.
type sdkLink struct {
	conn     *jsonrpc.Conn
	replies  chan sdkrpc.Message
	released chan struct{}
	release  sync.Once

	mu      sync.Mutex
	failure error // our own first error, which the SDK would reword
}

func (l *sdkLink) Connect(context.Context) (mcp.Connection, error) { return l, nil }
func (l *sdkLink) SessionID() string                               { return "" }

func (l *sdkLink) Write(ctx context.Context, message sdkrpc.Message) error {
	err := l.forward(ctx, message)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = err
	}
	return err
}

func (l *sdkLink) forward(ctx context.Context, message sdkrpc.Message) error {
	request, ok := message.(*sdkrpc.Request)
	switch {
	case !ok:
		return errors.New("the handshake has no request to answer")
	case request.Method == "notifications/cancelled":
		return nil // sent with no deadline, to a driver that is about to be killed
	case !request.IsCall():
		return l.conn.Notify(ctx, request.Method, request.Params)
	}
	result, err := l.conn.Call(ctx, request.Method, request.Params)
	if err != nil {
		return publicError(err)
	}
	l.replies <- &sdkrpc.Response{ID: request.ID, Result: result}
	return nil
}

func (l *sdkLink) Read(context.Context) (sdkrpc.Message, error) {
	select {
	case reply := <-l.replies:
		return reply, nil
	case <-l.released:
		return nil, io.EOF
	}
}

func (l *sdkLink) Close() error {
	l.release.Do(func() { close(l.released) })
	return nil
}

func (l *sdkLink) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	return err
}
