package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/server/internal/admin"
	"github.com/deskhand-engine/deskhand/server/internal/chat"
	"github.com/deskhand-engine/deskhand/server/internal/desktops"
	"github.com/deskhand-engine/deskhand/server/internal/mcptool"
	"github.com/deskhand-engine/deskhand/server/internal/note"
)

// Options configure a Server.
type Options struct {
	// Token opens chat, models, MCP and desktops. Default: a random one; see Server.Token.
	Token string
	// AdminToken opens everything. It alone answers approvals, so keep it from
	// whatever holds Token. Default: a random one; see Server.AdminToken.
	AdminToken string
	// Hosts are the names by which the server may be reached. Default: only IP
	// addresses and localhost.
	Hosts []string
	// Computer hands every agent computer_use, with a desktop session for each
	// conversation. Default: agents have only their own tools.
	Computer bool
	// Workspaces are the directories within which a client may choose its agent's
	// workspace. Default: none, so each agent works in its profile's.
	Workspaces []string
	// NoVNC is the folder in which noVNC is installed, for the page's live view.
	// Default: /usr/share/novnc.
	NoVNC string
	// History says whether timelines are kept in the engine's store. Default: only in memory.
	History History
	// Logger never gets a token or a prompt. Default: nothing is logged.
	Logger *slog.Logger

	// MaxBodyBytes bounds a request's body; MCP's is never over 4 MiB. The bodies
	// in progress may together be four times as large. Default: 16 MiB.
	MaxBodyBytes int64
	// MaxFileBytes bounds a file on its way to or from a desktop. Default: 1 GiB.
	MaxFileBytes int64
	// MaxRequests is how many chat and MCP requests, streams included, may be in
	// progress. Admin requests have 64 places of their own. Default: 512.
	MaxRequests int
	// MaxSessions bounds the MCP clients, the conversations that have a desktop
	// session, and the desktops of /v1/desktops, each separately. Default: 128.
	MaxSessions int
	// IdleTimeout is how long the session of any of them outlives its last request
	// or stream. Default: 10 minutes.
	IdleTimeout time.Duration
	// DrainTimeout is how long Serve lets requests finish. Default: 10 s.
	DrainTimeout time.Duration
}

func (o Options) withDefaults() (Options, error) {
	o.Token = cmp.Or(strings.TrimSpace(o.Token), rand.Text())
	o.AdminToken = cmp.Or(strings.TrimSpace(o.AdminToken), rand.Text())
	switch {
	case o.Token == o.AdminToken:
		return o, fmt.Errorf("%w: the token and the admin token are the same, so a client could approve its own actions", ErrInvalidOptions)
	case strings.ContainsFunc(o.Token+o.AdminToken, func(r rune) bool { return r < ' ' || r > '~' }):
		return o, fmt.Errorf("%w: a token may hold only printable ASCII, since it goes in a header", ErrInvalidOptions)
	case min(o.MaxBodyBytes, o.MaxFileBytes, o.History.MaxBytes) < 0, min(o.MaxRequests, o.MaxSessions) < 0, min(o.IdleTimeout, o.DrainTimeout, o.History.MaxAge) < 0:
		return o, fmt.Errorf("%w: a limit or timeout is negative; leave it zero for the default", ErrInvalidOptions)
	}
	for _, host := range o.Hosts {
		if host == "" || strings.ContainsAny(host, "/* ") {
			return o, fmt.Errorf("%w: the host %q is not a plain name, such as desk.example.com", ErrInvalidOptions, host)
		}
	}
	o.Hosts, o.Workspaces = slices.Clone(o.Hosts), slices.Clone(o.Workspaces)
	for i, given := range o.Workspaces {
		dir, err := filepath.Abs(given)
		if err == nil {
			o.Workspaces[i], err = filepath.EvalSymlinks(dir)
		}
		if err != nil || given == "" {
			return o, fmt.Errorf("%w: the workspace %q must be an existing directory", ErrInvalidOptions, given)
		}
	}
	o.NoVNC = cmp.Or(o.NoVNC, "/usr/share/novnc")
	o.MaxBodyBytes = cmp.Or(o.MaxBodyBytes, 16<<20)
	o.MaxFileBytes = cmp.Or(o.MaxFileBytes, 1<<30)
	o.MaxRequests = cmp.Or(o.MaxRequests, 512)
	o.MaxSessions = cmp.Or(o.MaxSessions, 128)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, 10*time.Minute)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, 10*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o, nil
}

// Server is the engine's HTTP front. It is safe for concurrent use.
type Server struct {
	engine   *deskhand.Engine
	opts     Options
	handler  http.Handler
	admin    *admin.API
	chat     *chat.API
	mcp      *mcptool.Handler
	desktops *desktops.API
	links    links

	accepting, running context.Context // the first ends as Shutdown begins, the second as its patience does
	drain, stop        context.CancelFunc
	admitting          sync.RWMutex   // no request is added once drain has returned
	work, reads        sync.WaitGroup // the requests in progress
}

// New returns a Server for engine, which it never closes. It serves the agents
// that the engine's Config lists, and its sessions are of the run approval.Server.
//
// Set Policy.Queue in the engine's Config. That keeps requests pending for the
// page to answer, and it makes the engine check before each input that the
// target has not come to show the page. Without it, only a window that showed
// the page when it was captured is refused.
func New(engine *deskhand.Engine, opts Options) (*Server, error) {
	if engine == nil {
		return nil, fmt.Errorf("%w: the engine is nil", ErrInvalidOptions)
	}
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Server{engine: engine, opts: opts, admin: admin.New(engine)}
	s.admin.KeepPauses()
	s.admin.Follow(opts.History.writer(engine, opts.Logger))
	s.accepting, s.drain = context.WithCancel(context.Background())
	s.running, s.stop = context.WithCancel(context.Background())
	chatOpts := chat.Options{Workspaces: opts.Workspaces, MaxSessions: opts.MaxSessions, IdleTimeout: opts.IdleTimeout, Logger: opts.Logger}
	if opts.Computer {
		chatOpts.OpenSession = s.openSession
	}
	s.chat = chat.New(engine, chatOpts)
	s.mcp = mcptool.NewHandler(mcptool.HTTPOptions{
		Open: func(ctx context.Context, client, owner string) (*deskhand.Session, func(), error) {
			return s.openSession(ctx, "mcp", client, owner, note.Passing)
		},
		MaxClients: opts.MaxSessions, IdleTimeout: opts.IdleTimeout,
	})
	s.desktops = desktops.New(engine, desktops.Options{
		MaxDesktops: opts.MaxSessions, MaxFileBytes: opts.MaxFileBytes, IdleTimeout: opts.IdleTimeout, Logger: opts.Logger,
	})
	s.handler = s.routes()
	if engine.InFleet() {
		s.adoptSessions()
	}
	return s, nil
}

// Token returns the token for chat, models, MCP and desktops.
func (s *Server) Token() string { return s.opts.Token }

// AdminToken returns the token for the page and the admin routes. Keep it off
// every screen that an agent can capture; for a link, see LinkToken.
func (s *Server) AdminToken() string { return s.opts.AdminToken }

// ServeHTTP serves every route. Under a prefix, use http.StripPrefix.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// openSession makes up the id, so that no client can name another's session.
func (s *Server) openSession(ctx context.Context, prefix, client, owner, sessionNote string) (*deskhand.Session, func(), error) {
	session, err := s.engine.Session(prefix + "-" + strings.ToLower(rand.Text()[:8]))
	if err != nil {
		return nil, nil, err
	}
	forget := func() {}
	release := func() {
		defer forget()
		s.closer(session)()
	}
	err = session.Configure(ctx, deskhand.SessionOptions{Run: approval.Server, Owner: owner, Client: client, Note: sessionNote})
	if err == nil {
		forget, err = s.admin.Adopt(ctx, session, access.Client{Kind: prefix, Name: visible.Text(fmt.Sprintf("%.300s", client)), Owner: owner})
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return session, release, nil
}

func (s *Server) closer(session *deskhand.Session) func() {
	return func() {
		if err := session.Close(); err != nil {
			s.opts.Logger.Warn("a session did not close cleanly", "session", session.ID(), "err", err)
		}
	}
}
