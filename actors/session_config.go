package actors

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/port"
)

// sessionConfig is a session's options with the engine's settings applied. It
// never changes: Configure makes a new one.
type sessionConfig struct {
	port.Options
	unrestricted  bool
	privateDaemon bool
	display       string // names a shared display, and so its seat
}

func newSessionConfig(engine *Config, options port.Options) *sessionConfig {
	c := &sessionConfig{Options: options, unrestricted: options.Bypass || engine.Policy.Bypass}
	c.privateDaemon = c.unrestricted || strings.EqualFold(strings.TrimSpace(string(engine.Driver.Mode)), string(driverio.ModeBounded))
	c.PrivateDesktop, c.Desktop = engine.isPrivate(options), engine.desktopOptions(options)
	overrides := slices.Concat(engine.Driver.Env, c.Env)
	c.display = strings.TrimSuffix(lookUp(overrides, "DISPLAY"), ".0")
	if c.display == "" {
		c.display = lookUp(overrides, "WAYLAND_DISPLAY")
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
	return c.unrestricted == other.unrestricted && c.PrivateDesktop == other.PrivateDesktop && c.Desktop.Equal(other.Desktop) && sameCursor &&
		slices.Equal(c.Env, other.Env) && maps.Equal(c.DriverSettings, other.DriverSettings)
}
