package actors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

// desk is what the desktop sessions of one System share.
type desk struct {
	launcher    *driverio.Launcher
	tool        computer.Settings
	screenshots screenshots
}

func newDesk(opts Options) *desk {
	d := &desk{
		launcher: driverio.NewLauncher(opts.Driver, opts.Logger),
		tool: computer.Settings{
			Store: opts.Store, Log: opts.Logger, OS: runtime.GOOS, MaxElements: *opts.MaxElements,
			Patience: 2 * opts.CallTimeout, PageIsLive: opts.Policy.Queue,
		},
		screenshots: screenshots{budget: opts.CaptureBudget},
	}
	if len(opts.Driver.Sandbox) > 0 || opts.Driver.InProcess != nil { // Containers and the simulator are Linux on any host.
		d.tool.OS = "linux"
	}
	return d
}

func (d *desk) close() { d.launcher.Close() }

// sessionConfig is SessionOptions with the engine's settings applied. It never
// changes: Configure makes a new one.
type sessionConfig struct {
	SessionOptions
	unrestricted  bool
	privateDaemon bool
	seat          string // names the display
}

func (s *Session) configFrom(options SessionOptions) *sessionConfig {
	engine := &s.sys.opts
	c := &sessionConfig{SessionOptions: options, unrestricted: options.Bypass || engine.Policy.Bypass, seat: s.scope}
	c.Env, c.DriverSettings = slices.Clone(c.Env), maps.Clone(c.DriverSettings)
	if c.AgentCursor != nil {
		c.AgentCursor = new(*c.AgentCursor)
	}
	if f, ok := c.Approver.(approval.Func); ok && f == nil {
		c.Approver = nil
	}
	c.privateDaemon = c.unrestricted || strings.EqualFold(strings.TrimSpace(string(engine.Driver.Mode)), string(driverio.ModeBounded))
	if c.PrivateDesktop = c.PrivateDesktop || engine.PrivateDesktop; !c.PrivateDesktop {
		overrides := slices.Concat(engine.Driver.Env, c.Env)
		c.seat = strings.TrimSuffix(lookUp(overrides, "DISPLAY"), ".0")
		if c.seat == "" {
			c.seat = lookUp(overrides, "WAYLAND_DISPLAY")
		}
	}
	return c
}

func lookUp(overrides []string, name string) string {
	for _, entry := range slices.Backward(overrides) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// sameDriver reports whether a driver started under one config suits the other.
func (c *sessionConfig) sameDriver(other *sessionConfig) bool {
	sameCursor := c.AgentCursor == other.AgentCursor || c.AgentCursor != nil && other.AgentCursor != nil && *c.AgentCursor == *other.AgentCursor
	return c.unrestricted == other.unrestricted && c.PrivateDesktop == other.PrivateDesktop && sameCursor &&
		slices.Equal(c.Env, other.Env) && maps.Equal(c.DriverSettings, other.DriverSettings)
}

// display is a session's private desktop, if it has one. It outlives each
// driver, and so do the apps on it. Only start goroutines use it, never an actor.
type display struct {
	mu      sync.Mutex
	private *desktop.Desktop
}

// env returns the variables that put a driver on the session's display.
func (d *display) env(ctx context.Context, config *sessionConfig) ([]string, error) {
	if !config.PrivateDesktop {
		return config.Env, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.private != nil && isClosed(d.private.Done()) {
		_ = d.private.Close() // It has already died; this only clears up after it.
		d.private = nil
	}
	if d.private == nil {
		private, err := desktop.Start(ctx)
		if errors.Is(err, desktop.ErrUnavailable) {
			return nil, permanent{err}
		}
		if err != nil {
			return nil, fmt.Errorf("start the private desktop: %w", err)
		}
		d.private = private
	}
	return slices.Concat(config.Env, d.private.Env()), nil
}

func (d *display) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.private == nil {
		return nil
	}
	return d.private.Close()
}
