package server_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	token, adminToken = "client-secret", "admin+secret"
	captureForm       = `{"action":"capture","app":"Zenity"}`
	clickName         = `{"action":"click","element":0}`
)

// caller uses a server over HTTP.
type caller struct {
	*testing.T
	url  string
	http *http.Client
	// otherAPI says that openapi.yaml does not describe the server.
	otherAPI bool
}

func newCaller(t *testing.T, url string, transport *http.Transport) caller {
	t.Cleanup(transport.CloseIdleConnections)
	return caller{T: t, url: url, http: &http.Client{Transport: transport}}
}

func (c caller) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

type response struct {
	*http.Response
	body string
}

func (r response) get(path string) string { return gjson.Get(r.body, path).String() }
func (r response) getInt(path string) int { return int(gjson.Get(r.body, path).Int()) }

// request takes a route such as "GET /healthz", and headers as names and values.
func (c caller) request(ctx context.Context, bearer, route, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	req, _ := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if bearer != "" {
		req.Header.Set("Authorization", "Bearer "+bearer)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return req
}

func (c caller) want(status int, bearer, route, body string, headers ...string) response {
	c.Helper()
	res, err := c.http.Do(c.request(c.Context(), bearer, route, body, headers...))
	c.must(err)
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != status {
		c.Errorf("%s: status %d, want %d: %.500s (%v)", route, res.StatusCode, status, text, err)
	}
	if err := conforms(res, string(text)); err != nil && !c.otherAPI {
		c.Errorf("%s: the answer differs from openapi.yaml: %v", route, err)
	}
	return response{res, string(text)}
}

func (c caller) admin(path string) response {
	c.Helper()
	return c.want(http.StatusOK, adminToken, "GET "+path, "")
}

func (c caller) answer(status int, id, answer string) {
	c.Helper()
	c.want(status, adminToken, "POST /v1/approvals/"+id, `{"answer":"`+answer+`"}`)
}

type bearing struct {
	token string
	next  http.RoundTripper
}

func (b bearing) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

// toolClient is the Go SDK's MCP client.
type toolClient struct {
	*mcp.ClientSession
	t *testing.T
}

func (c caller) mcp(bearer string, options *mcp.ClientOptions) toolClient {
	c.Helper()
	return c.mcpAs("test", bearer, options)
}

func (c caller) mcpAs(name, bearer string, options *mcp.ClientOptions) toolClient {
	c.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: bearing{bearer, c.http.Transport}}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: name}, options).Connect(c.Context(), transport, nil)
	c.must(err)
	c.Cleanup(func() { session.Close() })
	return toolClient{session, c.T}
}

// start begins a call. One that fails in the protocol gives only a Cause.
func (c toolClient) start(ctx context.Context, action string) <-chan messages.Result {
	result := make(chan messages.Result, 1)
	go func() {
		out, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "computer_use", Arguments: json.RawMessage(action)})
		res := messages.Result{Cause: err}
		if err == nil {
			data, _ := json.Marshal(out.StructuredContent)
			res.Cause = json.Unmarshal(data, &res)
		}
		result <- res
	}()
	return result
}

// want does an action, which must end with code. No code means success.
func (c toolClient) want(code messages.Code, action string) messages.Result {
	c.t.Helper()
	res := <-c.start(c.t.Context(), action)
	if res.Code != code || res.Cause != nil {
		c.t.Fatalf("%s: got %+v, want the code %q", action, res, code)
	}
	return res
}

// rig is a Server over the simulators.
type rig struct {
	caller
	engine *deskhand.Engine
	server *server.Server
	driver *sim.Driver
	agent  *sim.Agent
	dial   func() net.Conn
	stop   func() // as on SIGTERM; it returns when Serve has
}

type setup struct {
	options server.Options
	policy  approval.Policy
	agent   sim.AgentOptions
	real    []acp.Profile
	store   deskhand.Store
	// tcp serves on loopback, in place of the pipes that suit testing/synctest.
	tcp bool
}

func newRig(t *testing.T, s setup) *rig {
	r := &rig{driver: sim.NewDriver(sim.DriverOptions{}), agent: sim.NewAgent(s.agent)}
	pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	var listener net.Listener = pipes
	var err error
	if s.tcp {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
		r.caller = newCaller(t, "http://"+listener.Addr().String(), &http.Transport{})
	} else {
		r.caller = newCaller(t, "http://localhost", &http.Transport{DialContext: pipes.dial})
		r.dial = func() net.Conn { conn, _ := pipes.dial(t.Context(), "", ""); return conn }
	}
	s.policy.Queue, s.options.Token, s.options.AdminToken = true, token, adminToken
	r.engine, err = deskhand.New(deskhand.Config{
		Policy: s.policy, Store: s.store, Driver: driverio.Config{InProcess: r.driver.Run},
		Agents: append(s.real, acp.Profile{Name: "sim", InProcess: r.agent.Run, Workspace: t.TempDir()}),
	})
	r.must(err)
	r.server, err = server.New(r.engine, s.options)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- r.server.Serve(ctx, listener) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		r.stop()
		r.must(r.engine.Close())
	})
	return r
}

// simulated runs test on a fake clock.
func simulated(t *testing.T, s setup, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, s)) })
}

// nextApproval waits for a request to be pending, and returns the oldest.
func (r *rig) nextApproval() messages.ApprovalRequest {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	for events := r.engine.Subscribe(ctx); ; <-events {
		pending, err := r.engine.Approvals(ctx)
		r.must(err)
		if len(pending) > 0 {
			return pending[0]
		}
	}
}

func (r *rig) wantEffects(n int) {
	r.Helper()
	if got := r.driver.Effects(); len(got) != n {
		r.Errorf("%d inputs landed, want %d: %+v", len(got), n, got)
	}
}

func (r *rig) wantSessions(n int) {
	r.Helper()
	if got, err := r.engine.Sessions(r.Context()); err != nil || len(got) != n {
		r.Errorf("want %d sessions, got %+v, %v", n, got, err)
	}
}

func (r *rig) wantPrompts(n int) {
	r.Helper()
	got := 0
	for _, event := range r.agent.Events() {
		if event.Kind == sim.AgentPrompted {
			got++
		}
	}
	if got != n {
		r.Errorf("the agent was prompted %d times, want %d", got, n)
	}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
