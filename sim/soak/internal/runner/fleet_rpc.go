package runner

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"sync"
	"sync/atomic"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

const redialPause = 50 * time.Millisecond

var (
	errGateDied = errors.New("the gate's process ended before it answered")
	errNoGate   = errors.New("no gate has started")
)

// gateClient calls whichever process is the gate now.
type gateClient struct {
	socket   string
	patience time.Duration // for a gate to start

	mu     sync.Mutex
	client *rpc.Client
	err    error // once it has run out of patience
}

// call waits for a gate, and asks it once. A refusal is an rpc.ServerError.
func (g *gateClient) call(method string, request, reply any) error {
	client, err := g.connect()
	if err != nil {
		return err
	}
	err = client.Call("Gate."+method, request, reply)
	if _, refused := errors.AsType[rpc.ServerError](err); err == nil || refused {
		return err
	}
	_ = client.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.client == client {
		g.client = nil
	}
	return errGateDied
}

func (g *gateClient) connect() (*rpc.Client, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for deadline := time.Now().Add(g.patience); g.client == nil && g.err == nil; {
		if client, err := jsonrpc.Dial("unix", g.socket); err == nil {
			g.client = client
		} else if time.Sleep(redialPause); time.Now().After(deadline) {
			g.err = fmt.Errorf("%w within %v", errNoGate, g.patience)
		}
	}
	return g.client, g.err
}

func (g *gateClient) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.client != nil {
		_ = g.client.Close()
	}
	g.err = errNoGate
}

// remoteApprover answers for the calls that are in flight.
type remoteApprover struct {
	lastTicket atomic.Int64
	origins    sync.Map // by ticket
}

type approvalAnswer = struct {
	Decision m.Decision
	Trouble  string // how the approver is to fail instead
}

func (a *remoteApprover) admit(o origin) (ticket int64, done func()) {
	ticket = a.lastTicket.Add(1)
	a.origins.Store(ticket, o)
	return ticket, func() { a.origins.Delete(ticket) }
}

// Ask is called by the gate.
func (a *remoteApprover) Ask(q approvalQuestion, answer *approvalAnswer) error {
	found, ok := a.origins.Load(q.Ticket)
	if !ok {
		return errInjected
	}
	answer.Decision, answer.Trouble = found.(origin).decide(&m.ApprovalRequest{Key: q.Key, App: q.App})
	return nil
}

// eventSink takes the events of one gate's engine.
type eventSink chan m.Event

// Add is called by the gate.
func (s eventSink) Add(event m.Event, _ *struct{}) error {
	s <- event
	return nil
}

// gates hears of each change of gate.
type gates struct{ run *fleetRun }

// TookOver is called by the gate.
func (g gates) TookOver(gate cluster.Host, _ *struct{}) error {
	if <-g.run.started; g.run.cluster != nil {
		if g.run.cluster.Serving() != gate {
			g.run.tally.update(func(r *report.Report) { r.Codes[string(codeGateChanged)]++ })
		}
		g.run.cluster.TookOver(gate)
	}
	return nil
}

// serveGate answers a gate's process for as long as that lives.
func (f *fleetRun) serveGate(conn *net.UnixConn) {
	events := make(eventSink)
	defer close(events)
	f.serving.Go(func() { f.watch(events) })
	server := rpc.NewServer()
	_, _, _ = server.RegisterName("Approver", &f.approver), server.RegisterName("Events", events), server.RegisterName("Gates", gates{f}) // All have fitting methods.
	server.ServeCodec(jsonrpc.NewServerCodec(conn))
}
