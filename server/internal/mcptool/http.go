package mcptool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/idle"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// requestHeader leads a tool handler back to its HTTP request. The SDK
	// passes on a request's headers but not its context.
	requestHeader = "X-Deskhand-Request"
)

var (
	errClientGone = errors.New("the MCP session is closed; initialize a new one")
	errOtherOwner = errors.New("the MCP session was initialized with another " + guard.OwnerHeader + "; initialize one for each owner")
)

// HTTPOptions configure a Handler. All but CallLimit are required.
type HTTPOptions struct {
	// Open returns the session for a client, at its first call, and what to do
	// when that client has gone.
	Open func(ctx context.Context, client, owner string) (session *deskhand.Session, release func(), err error)
	// MaxClients is how many MCP sessions may be open.
	MaxClients int
	// IdleTimeout ends a client that has had no request or stream for so long.
	IdleTimeout time.Duration
	// CallLimit, if set, cuts each call short.
	CallLimit time.Duration
}

// Handler serves streamable HTTP. Tokens, origins and the size of bodies are
// for whoever mounts it to check.
type Handler struct {
	opts     HTTPOptions
	sdk      http.Handler
	requests sync.Map // requestHeader's value to that request's context
	watchers sync.WaitGroup
	clients  *idle.Registry[string, *client] // by MCP session id

	mu          sync.Mutex
	calls       context.Context // ends the calls begun before CancelCalls
	cancelCalls context.CancelFunc
}

type client struct {
	peer  *mcp.ServerSession
	owner string // as its initialize request said

	life  context.Context
	leave context.CancelFunc
	// calls ends first on a DELETE, which the SDK holds until the calls end.
	calls          context.Context
	cancelOnDelete context.CancelFunc

	opening sync.Mutex
	session *deskhand.Session
	release func()
}

// NewHandler returns a Handler. Close it when done.
func NewHandler(opts HTTPOptions) *Handler {
	h := &Handler{opts: opts, clients: idle.NewRegistry[string, *client](opts.MaxClients)}
	h.calls, h.cancelCalls = context.WithCancel(context.Background())
	server := newServer(ResultsAuto, h.answer)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if peer, ok := req.GetSession().(*mcp.ServerSession); ok && method == "initialize" && !h.add(peer, req.GetExtra().Header.Get(guard.OwnerHeader)) {
				return nil, errClientGone
			}
			return next(ctx, method, req)
		}
	})
	// Stateful, since a capture and the input that follows must meet in one
	// session. Clients of the sessionless protocol fall back to an earlier one.
	h.sdk = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxLine})
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	done, ok := h.admit(r)
	if !ok {
		w.Header().Set("Retry-After", "5")
		http.Error(w, fmt.Sprintf("%d MCP sessions are open; end one with DELETE, or wait until one expires", h.opts.MaxClients), http.StatusTooManyRequests)
		return
	}
	defer done()
	id := rand.Text()
	h.requests.Store(id, r.Context())
	defer h.requests.Delete(id)
	r = r.Clone(r.Context())
	r.Header.Set(requestHeader, id)
	h.sdk.ServeHTTP(&markFilter{w, []byte(id)}, r)
}

type performerKey struct{}

// ServeOn is ServeHTTP for a request whose calls go to p, and not to a session of
// the client's own.
func (h *Handler) ServeOn(p Performer, w http.ResponseWriter, r *http.Request) {
	h.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), performerKey{}, p)))
}

// admit counts a request towards its client, or towards the limit on clients.
func (h *Handler) admit(r *http.Request) (done func(), ok bool) {
	if id := r.Header.Get(sessionHeader); id != "" {
		c, leave, found := h.clients.Enter(id)
		if !found {
			return func() {}, true // The SDK says that there is no such session.
		}
		if r.Method == http.MethodDelete {
			c.cancelOnDelete()
		}
		return leave, true
	}
	return func() {}, h.clients.HasRoom() // Of two that come for the last place, add refuses one.
}

// add watches over a new client until it leaves.
func (h *Handler) add(peer *mcp.ServerSession, owner string) bool {
	_, leave, err := h.clients.Open(peer.ID(), h.opts.IdleTimeout, func() (*client, error) {
		c := &client{peer: peer, owner: owner}
		c.life, c.leave = context.WithCancel(context.Background())
		c.calls, c.cancelOnDelete = context.WithCancel(c.life)
		h.watchers.Go(func() {
			_ = peer.Wait() // However it ended, the client has gone.
			h.clients.Remove(peer.ID())
		})
		return c, nil
	})
	if err == nil {
		leave()
	}
	return err == nil
}

// Session implements idle.Item.
func (c *client) Session() *deskhand.Session {
	c.opening.Lock()
	defer c.opening.Unlock()
	return c.session
}

// End implements idle.Item.
func (c *client) End(idle.Cause) {
	c.leave()
	_ = c.peer.Close() // It waits for the calls, which have been cancelled.
	if c.Session() != nil {
		c.release()
	}
}

// answer marks the reply to a call that its client has cancelled, for markFilter.
func (h *Handler) answer(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	out, err := h.call(ctx, req)
	if ctx.Err() != nil {
		return nil, errors.New(req.Extra.Header.Get(requestHeader))
	}
	return out, err
}

func (h *Handler) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c, leave, found := h.clients.Enter(req.Session.ID())
	if !found {
		return nil, errClientGone
	}
	defer leave()
	h.mu.Lock()
	calls := h.calls
	h.mu.Unlock()
	stored, _ := h.requests.Load(req.Extra.Header.Get(requestHeader))
	request, connected := stored.(context.Context)
	if !connected {
		return nil, errClientGone
	}
	if owner := req.Extra.Header.Get(guard.OwnerHeader); owner != "" && owner != c.owner {
		return nil, errOtherOwner
	}
	// The SDK's context has the values of the request that opened the MCP session.
	ctx = trace.ContextWithSpan(ctx, trace.SpanFromContext(request))
	ctx, cancel := endWith(ctx, request, c.calls, calls)
	defer cancel()
	if h.opts.CallLimit > 0 {
		ctx, cancel = context.WithTimeout(ctx, h.opts.CallLimit)
		defer cancel()
	}
	session, given := request.Value(performerKey{}).(Performer)
	if !given {
		var err error
		if session, err = c.open(ctx, h.opts, clientName(req)); err != nil {
			return nil, err
		}
	}
	res := perform(ctx, session, req)
	if res.Code == messages.CodeCancelled && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		res.Message = fmt.Sprintf("The call was stopped after %v, most likely while it waited for the user's approval. Ask the user before trying again.", h.opts.CallLimit)
	}
	return toolResult(res), nil
}

func (c *client) open(ctx context.Context, opts HTTPOptions, name string) (*deskhand.Session, error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	if c.life.Err() != nil {
		return nil, errClientGone
	}
	if c.session != nil {
		return c.session, nil
	}
	session, release, err := opts.Open(ctx, name, c.owner)
	if err != nil {
		return nil, fmt.Errorf("open a desktop session: %w", err)
	}
	c.session, c.release = session, release
	return session, nil
}

// CancelCalls cancels the calls that have begun. Clients stay connected.
func (h *Handler) CancelCalls() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cancelCalls()
	h.calls, h.cancelCalls = context.WithCancel(context.Background())
}

// Close cancels every call, ends every client and releases their sessions.
func (h *Handler) Close() {
	h.clients.Close()
	h.watchers.Wait()
}
