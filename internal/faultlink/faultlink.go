// Package faultlink relays TCP connections over paths that can be cut and
// delayed, one direction at a time. As on a real network, a cut loses nothing:
// what was sent arrives when the path heals, however stale it is by then.
package faultlink

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

const (
	chunkSize = 32 << 10
	// maxChunks bounds what is in flight one way. Beyond it the sender is held up.
	maxChunks   = 1024
	dialTimeout = 10 * time.Second
	// A timer would make a shorter wait much longer than it should be.
	shortestWait = 100 * time.Microsecond
)

// Path is the way from one machine to another. The zero value is healthy.
type Path struct {
	// Rate is the most bytes a second that each connection carries, or 0 for no
	// limit. Set it before the Path is used.
	Rate int

	mu     sync.Mutex
	cuts   int
	healed chan struct{} // closed when the last cut ends
	delay  time.Duration
}

// Cut holds everything back until heal is called. Cuts may overlap.
func (p *Path) Cut() (heal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cuts++; p.cuts == 1 {
		p.healed = make(chan struct{})
	}
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.cuts--; p.cuts == 0 {
			close(p.healed)
		}
	})
}

// Delay makes whatever is sent until heal is called arrive d later. Delays add up.
func (p *Path) Delay(d time.Duration) (heal func()) {
	add := func(d time.Duration) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.delay += d
	}
	add(d)
	return sync.OnceFunc(func() { add(-d) })
}

// chunk is what one read gave. The last one of a connection is empty.
type chunk struct {
	data []byte
	due  time.Time
}

func (p *Path) stamp(data []byte) chunk {
	p.mu.Lock()
	defer p.mu.Unlock()
	return chunk{bytes.Clone(data), time.Now().Add(p.delay)}
}

// pass returns when c may arrive, or ctx ends.
func (p *Path) pass(ctx context.Context, c chunk) {
	wait := max(0, time.Until(c.due))
	if p.Rate > 0 {
		wait += time.Duration(len(c.data)) * time.Second / time.Duration(p.Rate)
	}
	if wait >= shortestWait {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	healed := p.healed
	p.mu.Unlock()
	if healed != nil {
		select {
		case <-healed:
		case <-ctx.Done():
		}
	}
}

// Relay passes the connections that it accepts to one target.
type Relay struct {
	listener  net.Listener
	out, back *Path
	stop      context.CancelFunc
	running   sync.WaitGroup

	mu      sync.Mutex
	target  string
	dialers map[net.Conn]bool
}

// Listen starts a Relay on a free port of loopback. Bytes go to target by out, and return by back.
func Listen(target string, out, back *Path) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{listener: listener, target: target, out: out, back: back, stop: stop, dialers: map[net.Conn]bool{}}
	r.running.Go(func() {
		for {
			dialer, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() { r.serve(ctx, dialer) })
		}
	})
	return r, nil
}

// Address is what to dial in place of the target.
func (r *Relay) Address() string { return r.listener.Addr().String() }

// Reset breaks each connection for the end that dialled it. The target still gets
// what is in flight, and only then the news.
func (r *Relay) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for dialer := range r.dialers {
		_ = dialer.Close()
	}
}

// Redirect passes connections to another target from now on, as a floating
// address does when it moves. Those to the last one break.
func (r *Relay) Redirect(target string) {
	r.mu.Lock()
	r.target = target
	r.mu.Unlock()
	r.Reset()
}

// Close ends the connections, and waits for their goroutines.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.stop()
	r.running.Wait()
}

func (r *Relay) serve(ctx context.Context, dialer net.Conn) {
	defer dialer.Close()
	r.mu.Lock()
	address := r.target
	r.dialers[dialer] = true
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.dialers, dialer)
	}()
	target, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _, _ = dialer.Close(), target.Close() })()
	var both sync.WaitGroup
	both.Go(func() { carry(ctx, dialer, target, r.out) })
	both.Go(func() { carry(ctx, target, dialer, r.back) })
	both.Wait()
}

// carry copies until from ends, and then closes to.
func carry(ctx context.Context, from, to net.Conn, path *Path) {
	inFlight := make(chan chunk, maxChunks)
	go func() {
		defer close(inFlight)
		for buffer := make([]byte, chunkSize); ; {
			n, err := from.Read(buffer)
			inFlight <- path.stamp(buffer[:n])
			if err != nil {
				return
			}
		}
	}()
	for c := range inFlight {
		path.pass(ctx, c)
		_, _ = to.Write(c.data) // If it has ended, the other direction will say so.
	}
	_ = to.Close()
}
