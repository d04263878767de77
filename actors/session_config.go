package actors

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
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
	var unset messages.DesktopOptions
	c.PrivateDesktop = c.PrivateDesktop || engine.PrivateDesktop || c.Desktop != unset || engine.Desktop != unset
	c.Desktop = desktopOptions(engine, c.Desktop)
	overrides := slices.Concat(engine.Driver.Env, c.Env)
	c.display = strings.TrimSuffix(lookUp(overrides, "DISPLAY"), ".0")
	if c.display == "" {
		c.display = lookUp(overrides, "WAYLAND_DISPLAY")
	}
	return c
}

// desktopOptions completes a session's options with the engine's, and then with the defaults.
func desktopOptions(engine *Config, o messages.DesktopOptions) messages.DesktopOptions {
	return desktop.WithDefaults(inheritDesktop(engine, o))
}

func inheritDesktop(engine *Config, o messages.DesktopOptions) messages.DesktopOptions {
	o.Width, o.Height = cmp.Or(o.Width, engine.Desktop.Width), cmp.Or(o.Height, engine.Desktop.Height)
	o.Home, o.GLX = cmp.Or(o.Home, engine.Desktop.Home), o.GLX || engine.Desktop.GLX
	if floor := engine.Desktop.Confine; o.Confine == "" || o.Confine == messages.ConfineNone || floor == messages.ConfineNetwork {
		o.Confine = floor
	}
	if engine.WarmDesktops > 0 {
		o.Home = cmp.Or(o.Home, messages.FreshHome)
	}
	return o
}

// checkDesktop reports a session's desktop options that this engine cannot honour.
func (c *Config) checkDesktop(options messages.DesktopOptions) error {
	options = desktopOptions(c, options)
	if options.Confine != messages.ConfineNone && len(c.Driver.Sandbox) > 0 {
		return errors.New("a desktop cannot confine a driver that runs in a sandbox of its own; use one or the other")
	}
	return desktop.Validate(options)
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
	return c.unrestricted == other.unrestricted && c.PrivateDesktop == other.PrivateDesktop && c.Desktop == other.Desktop && sameCursor &&
		slices.Equal(c.Env, other.Env) && maps.Equal(c.DriverSettings, other.DriverSettings)
}
