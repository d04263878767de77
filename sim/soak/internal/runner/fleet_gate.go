package runner

import (
	"context"
	"errors"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/postgresstore"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// storeDir is where the gates' store is, within the run's folder.
const storeDir = "store"

// runGate serves the soak's callers until ctx ends. As a service manager would, it
// starts the gate again for as long as that cannot reach etcd, and when it is deposed.
func (h *host) runGate(ctx context.Context, orders <-chan string) error {
	soak, err := jsonrpc.Dial("unix", filepath.Join(h.settings.Dir, soakSocket))
	if err != nil {
		return err
	}
	durable, err := h.openStore(ctx)
	if err != nil {
		return err
	}
	defer durable.Close()
	config, _ := h.config()
	config.Store, config.Approver = fillable(durable, orders), askTheSoak(soak)
	options := fleet.GateOptions{Certs: h.Certs, Listen: h.Listen, Etcd: h.Etcd, Standby: h.Standby, EtcdListen: h.EtcdListen, EtcdDir: h.Dir, Logger: config.Logger}
	for ; ctx.Err() == nil; time.Sleep(redialPause) {
		gate, err := fleet.OpenGate(ctx, options)
		if err == nil {
			_ = soak.Call("Gates.TookOver", h.Host, nil) // If the soak has gone, this process is about to.
			config.Fleet = gate
			var engine *deskhand.Engine
			if engine, err = deskhand.New(config); err == nil {
				go forward(engine.Subscribe(ctx), soak)
				err = errors.Join(h.serveCallers(ctx, engine, gate.Deposed()), engine.Close(), gate.Close())
				if err != nil || ctx.Err() != nil {
					return err
				}
				return errors.Join(durable.Close(), cluster.StartAgain())
			}
			_ = gate.Close()
		}
		config.Logger.Warn("the gate did not start", "err", err)
	}
	return nil
}

type closableStore interface {
	store.Store
	Close() error
}

func (h *host) openStore(ctx context.Context) (closableStore, error) {
	dir := filepath.Join(h.settings.Dir, storeDir)
	if h.settings.Postgres != "" {
		return postgresstore.Open(ctx, h.settings.Postgres, postgresstore.Options{KeyFile: filepath.Join(dir, "postgres.key")})
	}
	return sqlitestore.Open(ctx, dir, sqlitestore.Options{})
}

// fillableStore refuses entries as a store does whose disk is full.
type fillableStore struct {
	store.Store
	full atomic.Bool
}

func fillable(inner store.Store, orders <-chan string) store.Store {
	s := &fillableStore{Store: inner}
	go func() {
		for order := range orders {
			s.full.Store(order == cluster.FillStore)
		}
	}()
	return s
}

func (s *fillableStore) Import(ctx context.Context, finished []store.Finished) error {
	if s.full.Load() {
		return store.ErrFull
	}
	return s.Store.Import(ctx, finished)
}

// forward leaves out the events of calls, which would double the soak's own traffic.
func forward(events <-chan m.Event, soak *rpc.Client) {
	for event := range events {
		if event.Kind != m.EventAction {
			_ = soak.Call("Events.Add", event, nil) // If the soak has gone, this process is about to.
		}
	}
}

func (h *host) serveCallers(ctx context.Context, engine *deskhand.Engine, deposed <-chan struct{}) error {
	server := rpc.NewServer()
	if err := server.RegisterName("Gate", gateService{engine}); err != nil {
		return err
	}
	socket := filepath.Join(h.settings.Dir, gateSocket)
	_ = os.Remove(socket) // A gate that was killed has left it.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // By then the name may be the other gate's.
	go func() {
		select {
		case <-ctx.Done():
		case <-deposed:
		}
		_ = listener.Close()
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return nil
		}
		go server.ServeCodec(jsonrpc.NewServerCodec(conn))
	}
}

// What the soak and the gate's process say to each other. net/rpc takes only
// types that are exported or have no name, so these are aliases.
type (
	gateRequest = struct {
		Session string
		// Of Do. Ticket names the call to the approver.
		Call   *history.Call
		App    string
		Ticket int64

		Bypass, PrivateDesktop bool     // of Open
		Env                    []string // of Open
		Grant                  history.Grant
	}
	approvalQuestion = struct {
		Ticket   int64
		Key, App string
	}
)

type ticketKey struct{}

// gateService is the engine as the soak's callers use it.
type gateService struct{ engine *deskhand.Engine }

// Do makes a call, and times it where its deadline is kept.
func (g gateService) Do(req gateRequest, res *history.Result) error {
	session, err := g.engine.FindSession(req.Session)
	if err != nil {
		*res = history.Result{CallID: "none", Outcome: m.NotSent, Code: codeNoSession, Message: err.Error()}
		if !errors.Is(err, deskhand.ErrNotFound) {
			res.Code = codeGateDied
		}
		return nil
	}
	began := time.Now()
	ctx, cancel := withDeadlineOf(context.WithValue(context.Background(), ticketKey{}, req.Ticket), req.Call)
	defer cancel()
	*res = (&desktopClient{session: session, apps: []string{req.App, req.App}}).do(ctx, req.Call)
	res.Took = time.Since(began)
	if _, err := g.engine.FindSession(req.Session); res.Code == m.CodeClosed && errors.Is(err, m.CodeClosed) { // The gate was deposed.
		res.Code = codeGateDied
	}
	return nil
}

// Open leaves the session to be placed by its first call.
func (g gateService) Open(req gateRequest, _ *struct{}) error {
	options := deskhand.SessionOptions{Bypass: req.Bypass, PrivateDesktop: req.PrivateDesktop, Env: req.Env}
	if req.PrivateDesktop {
		options.Desktop = m.DesktopOptions{Width: 640, Height: 480, Home: m.FreshHome}
	}
	return (&desktopClient{engine: g.engine, id: req.Session, options: options}).open(context.Background())
}

// StartDesktop starts a session's private desktop, and says how to reach its display.
func (g gateService) StartDesktop(req gateRequest, info *m.SessionInfo) error {
	return g.with(req, func(s *deskhand.Session) (err error) {
		if _, err = s.Do(context.Background(), m.Action{Kind: m.ListWindows}); err == nil {
			*info, err = s.Info(context.Background())
		}
		return err
	})
}

// Close succeeds for a session that is not open.
func (g gateService) Close(req gateRequest, _ *struct{}) error {
	if err := g.with(req, (*deskhand.Session).Close); !errors.Is(err, deskhand.ErrNotFound) {
		return err
	}
	return nil
}

// Pause answers with its warning, if it has one.
func (g gateService) Pause(req gateRequest, warning *string) error {
	err := g.with(req, func(s *deskhand.Session) error { return s.Pause(context.Background()) })
	if errors.Is(err, deskhand.ErrMayStillLand) {
		*warning, err = err.Error(), nil
	}
	return err
}

func (g gateService) Resume(req gateRequest, _ *struct{}) error {
	return g.with(req, func(s *deskhand.Session) error { return s.Resume(context.Background()) })
}

func (g gateService) Revoke(req gateRequest, _ *struct{}) error {
	return (&desktopClient{engine: g.engine, id: req.Session}).revoke(req.Grant)
}

func (g gateService) Nodes(_ struct{}, nodes *[]m.NodeInfo) error {
	*nodes = append([]m.NodeInfo{}, g.engine.Nodes()...)
	return nil
}

// Unfinished counts the intents in the journal that have no outcome.
func (g gateService) Unfinished(_ struct{}, count *int) error {
	entries, err := g.engine.Journal(context.Background(), m.JournalFilter{Kind: m.EntryInput})
	for i := range entries {
		if entries[i].Pending {
			*count++
		}
	}
	return err
}

func (g gateService) with(req gateRequest, use func(*deskhand.Session) error) error {
	session, err := g.engine.FindSession(req.Session)
	if err != nil {
		return err
	}
	return use(session)
}

// askTheSoak is the gate's approver. The soak writes a yes down before it is given here.
func askTheSoak(soak *rpc.Client) approval.Func {
	return func(ctx context.Context, req m.ApprovalRequest) (m.Decision, error) {
		ticket, _ := ctx.Value(ticketKey{}).(int64)
		var answer approvalAnswer
		if err := soak.Call("Approver.Ask", approvalQuestion{ticket, req.Key, req.App}, &answer); err != nil {
			return m.Decision{}, err
		}
		if answer.Trouble != "" {
			return misbehave(ctx, answer.Trouble)
		}
		return answer.Decision, nil
	}
}
