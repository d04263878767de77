// Package site holds what outlives the restarts of a Desktop actor: the private
// desktop itself, and the driver that was started on it ahead of need. Its
// methods block, so they are for goroutines and never for an actor.
package site

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

var errClosed = errors.New("the private desktop is closed")

// Builder is what the sites of one engine have in common.
type Builder struct {
	launcher *driverclient.Launcher
	driver   driverio.Config
	readable []string
	hidden   []string
	// starting lets only a few desktops start at once, so that the memory check
	// of each sees what the earlier ones took.
	starting chan struct{}
}

// NewBuilder returns a Builder. Its confined desktops may read the driver's
// files, and the paths in readable, but not those in hidden.
func NewBuilder(launcher *driverclient.Launcher, driver driverio.Config, readable, hidden []string) *Builder {
	return &Builder{launcher, driver, readable, hidden, make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
}

// StartOptions puts a driver on desk. env is the session's own variables.
func (b *Builder) StartOptions(desk *desktop.Desktop, env []string, unrestricted bool) driverclient.StartOptions {
	return driverclient.StartOptions{
		// A variable that the embedder set is no inheritance, so it is set again.
		Env:    slices.Concat(desk.Withheld(os.Environ()), b.driver.Env, env, desk.Env()),
		Prefix: desk.Prefix(), Spawn: desk.Spawn, Unrestricted: unrestricted,
	}
}

// Site is one private desktop, which is made by the first Up.
type Site struct {
	Options messages.DesktopOptions

	builder *Builder
	after   *Site // must be gone first, since it may hold the same home
	closed  chan struct{}

	mu      sync.Mutex
	closing bool
	desktop *desktop.Desktop
	spare   *Spare
}

// New returns a Site that has started nothing. It takes the place of after, which may be nil.
func (b *Builder) New(options messages.DesktopOptions, after *Site) *Site {
	return &Site{Options: options, builder: b, after: after, closed: make(chan struct{})}
}

// Up starts or repairs the desktop. It returns the desktop even with an error,
// once that has been made.
func (s *Site) Up(ctx context.Context) (*desktop.Desktop, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return nil, errClosed
	case s.desktop != nil:
		return s.desktop, s.desktop.Up(ctx)
	}
	s.awaitPredecessor()
	select {
	case s.builder.starting <- struct{}{}:
		defer func() { <-s.builder.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := desktop.CheckMemory(s.Options); err != nil {
		return nil, err
	}
	desk, err := desktop.New(s.Options, slices.Concat(s.builder.launcher.Files(), s.builder.readable), s.builder.hidden...)
	if err != nil {
		return nil, err
	}
	s.desktop = desk
	return desk, desk.Up(ctx)
}

// awaitPredecessor is bounded, as the close of a desktop is.
func (s *Site) awaitPredecessor() {
	if s.after != nil {
		<-s.after.closed
		s.after = nil
	}
}

// Close ends the desktop and its apps. It is called once.
func (s *Site) Close() error {
	defer close(s.closed)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	s.awaitPredecessor()
	if s.spare != nil {
		s.spare.Driver.Kill()
	}
	if s.desktop == nil {
		return nil
	}
	return s.desktop.Close()
}

// Closed is closed once nothing of the desktop is left.
func (s *Site) Closed() <-chan struct{} { return s.closed }
