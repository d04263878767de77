package node

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errCutOff = errors.New("the node cannot reach the fleet's etcd, and takes no input until it can")

// lease is the node's own reckoning of its lease. etcd tells a node of an expiry
// later than it tells the gate, so the node counts from when it sent its last
// renewal that was granted, and stops an eighth of the lease early.
type lease struct {
	length time.Duration

	mu      sync.Mutex
	until   time.Time
	held    context.Context // ends at until
	release context.CancelFunc
	expiry  *time.Timer
	renewal chan struct{} // closed by the next one
}

func newLease(length time.Duration) *lease {
	return &lease{length: length, renewal: make(chan struct{})}
}

// renewed notes that etcd has granted a renewal that was sent at this time.
func (l *lease) renewed(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry == nil || !l.expiry.Stop() {
		l.held, l.release = context.WithCancel(context.Background())
	}
	l.until = sent.Add(l.length - l.length/8)
	l.expiry = time.AfterFunc(time.Until(l.until), l.release)
	close(l.renewal)
	l.renewal = make(chan struct{})
}

// check returns a context that ends with the lease, or nil if that has lapsed. It
// reads the clock, since a process that was frozen wakes before its timers fire.
func (l *lease) check() (held context.Context, renewal <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.until) {
		held = l.held
	}
	return held, l.renewal
}

// await gives a lapsed lease a moment to be renewed, as it is just after a gate's restart.
func (l *lease) await(ctx context.Context) error {
	held, renewal := l.check()
	if held != nil {
		return nil
	}
	select {
	case <-renewal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(l.length / 4):
		return errCutOff
	}
}
