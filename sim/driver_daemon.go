package sim

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

var errNoDaemon = errors.New("daemon is not running")

// An errand is what a daemon is asked on one connection. It answers with one JSON value.
type errand struct {
	Verb  verb
	Call  *request `json:",omitempty"`
	Fault planned  `json:",omitzero"` // to suffer first
}

type verb string

const (
	ping    verb = "ping" // answered with the daemon's traits
	perform verb = "perform"
	halt    verb = "halt"
	stay    verb = "stay" // never answered, so that the asker learns of the daemon's end
)

func (k FaultKind) belongsToDaemon() bool {
	return k == LateEffect || k == DaemonDeath || k == EndedSession
}

// serve is the daemon. Unlike an MCP server, it runs calls side by side.
func (p *process) serve(socket string, bounds *cua.Bounds) {
	if _, alive := p.pass(Serve, nil); !alive {
		return
	}
	traits := p.boot(bounds)
	listener, err := p.listen(socket)
	if err != nil {
		p.fail(1, "cannot listen on %s: %v", socket, err)
		return
	}
	defer listener.Close()
	defer context.AfterFunc(p.ctx, func() { _ = listener.Close() })()
	var errands sync.WaitGroup
	defer errands.Wait()
	for {
		conn, err := listener.Accept()
		if err != nil {
			p.exit(1)
			return
		}
		errands.Go(func() { p.attend(conn, traits) })
	}
}

func (p *process) attend(conn net.Conn, traits cua.Traits) {
	defer conn.Close()
	defer context.AfterFunc(p.ctx, func() { _ = conn.Close() })()
	var e errand
	if json.NewDecoder(conn).Decode(&e) != nil || !p.suffer(e.Fault, e.Call) {
		return
	}
	if e.Verb == stay {
		_, _ = conn.Read(make([]byte, 1)) // until either side ends
		return
	}
	answer := cua.Encode(traits)
	if e.Verb == perform {
		answer = p.execute(e.Call)
	}
	_, _ = conn.Write(answer) // the asker may have died
	if e.Verb == halt {
		p.shutdown()
		p.exit(0)
	}
}

// ask runs an errand at the daemon on a socket.
func (p *process) ask(socket string, e errand) (json.RawMessage, error) {
	conn, err := p.dial(socket)
	if err != nil {
		p.putBack(e.Fault)
		return nil, errors.New("connection refused")
	}
	defer conn.Close()
	defer context.AfterFunc(p.ctx, func() { _ = conn.Close() })()
	if _, err := conn.Write(cua.Encode(e)); err != nil {
		return nil, err
	}
	var answer json.RawMessage
	err = json.NewDecoder(conn).Decode(&answer)
	return answer, err
}

// followDaemon ends a proxy with its daemon, as the new dialect does. The
// function that it returns ends the proxy, and waits.
func (p *process) followDaemon(socket string) (end func()) {
	var following sync.WaitGroup
	following.Go(func() {
		_, _ = p.ask(socket, errand{Verb: stay})
		if p.ctx.Err() == nil {
			p.lostDaemon()
			close(p.orphaned)
		}
	})
	return func() {
		p.exit(0)
		following.Wait()
	}
}

func (p *process) lostDaemon() { p.fail(1, "daemon control session closed; reconnect the MCP client") }

func (p *process) noDaemon(socket string) {
	p.fail(1, "%s", strings.TrimSpace(errNoDaemon.Error()+" "+socket))
}

func (p *process) listen(socket string) (net.Listener, error) {
	if conn, err := p.dial(socket); err == nil {
		_ = conn.Close()
		return nil, errors.New("a daemon is already running")
	}
	if p.real {
		path := socketPath(socket)
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
			_ = os.Remove(path) // a killed daemon left it
		}
		return new(net.ListenConfig).Listen(p.ctx, "unix", path)
	}
	p.driver.mu.Lock()
	defer p.driver.mu.Unlock()
	p.listener = &pipeListener{socket: socket, conns: make(chan net.Conn), closed: p.ctx.Done()}
	return p.listener, nil
}

func (p *process) dial(socket string) (net.Conn, error) {
	if p.real {
		return new(net.Dialer).DialContext(p.ctx, "unix", socketPath(socket))
	}
	for _, l := range p.driver.listeners(socket) {
		ours, theirs := net.Pipe()
		select {
		case l.conns <- theirs:
			return ours, nil
		case <-l.closed:
		}
	}
	return nil, errNoDaemon
}

func (d *Driver) listeners(socket string) (found []*pipeListener) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.local {
		if p.listener != nil && p.listener.socket == socket {
			found = append(found, p.listener)
		}
	}
	return found
}

// socketPath stands a Unix socket in for a Windows named pipe.
func socketPath(socket string) string {
	if name, ok := strings.CutPrefix(socket, `\\.\pipe\`); ok {
		return filepath.Join(os.TempDir(), name)
	}
	return socket
}

// A pipeListener is an in-process daemon's socket. It closes with its process.
type pipeListener struct {
	socket string
	conns  chan net.Conn
	closed <-chan struct{}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { return nil }
func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: l.socket, Net: "unix"} }
