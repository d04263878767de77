package fleet_test

import (
	"net"
	"sync"
	"testing"
)

// proxy is a link that can be stalled and cut.
type proxy struct {
	listener net.Listener
	running  sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	target  string
	stalled bool
	isCut   bool
	bytes   int
	conns   []net.Conn
}

func newProxy(t *testing.T) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{listener: listener}
	p.changed = sync.NewCond(&p.mu)
	p.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(conn)
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.cut()
		p.running.Wait()
	})
	return p
}

func (p *proxy) address() string { return p.listener.Addr().String() }

func (p *proxy) connect(near net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isCut || p.target == "" {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", p.target)
	if err != nil {
		near.Close()
		return
	}
	p.conns = append(p.conns, near, far)
	p.running.Go(func() { p.carry(near, far) })
	p.running.Go(func() { p.carry(far, near) })
}

func (p *proxy) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		p.mu.Lock()
		for p.stalled {
			p.changed.Wait()
		}
		p.bytes += n
		p.mu.Unlock()
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

func (p *proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

func (p *proxy) leadTo(target string) { p.change(func() { p.target = target }) }
func (p *proxy) stall()               { p.change(func() { p.stalled = true }) }
func (p *proxy) heal()                { p.change(func() { p.stalled, p.isCut = false, false }) }

func (p *proxy) carried() (bytes int) {
	p.change(func() { bytes = p.bytes })
	return bytes
}

// cut drops what is under way, and refuses new connections.
func (p *proxy) cut() {
	p.change(func() {
		for _, conn := range p.conns {
			conn.Close()
		}
		p.stalled, p.isCut, p.conns = false, true, nil
	})
}
