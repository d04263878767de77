package actors

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
)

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
