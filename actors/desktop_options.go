package actors

import (
	"errors"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// isPrivate reports whether a session with these options gets a private desktop.
func (c *Config) isPrivate(session port.Options) bool {
	described := c.Desktop
	if described.Confine == messages.ConfineNone { // It only waives a default.
		described.Confine = ""
	}
	return session.PrivateDesktop || c.PrivateDesktop || !session.Desktop.IsZero() || !described.IsZero()
}

// desktopBounds returns the options that a session inherits, and cannot loosen.
// A gate leaves what it has not set to its nodes.
func (c *Config) desktopBounds(approval.Run) messages.DesktopOptions {
	o := c.Desktop
	if o.Confine == "" && c.ConfineDesktops {
		o.Confine = messages.ConfineFiles
	}
	if o.Home == "" && c.WarmDesktops > 0 {
		o.Home = messages.FreshHome
	}
	if c.Fleet != nil {
		return o
	}
	return desktop.WithDefaults(o)
}

// desktopOptions describes the private desktop of a session that runs here.
func (c *Config) desktopOptions(session port.Options) messages.DesktopOptions {
	return desktop.WithDefaults(desktop.Inherit(session.Desktop, c.desktopBounds(session.Run)))
}

// checkDesktop reports a session's desktop options that this engine cannot honour.
// Those from a gate may be wider than a node's own, and are narrowed without a word.
func (c *Config) checkDesktop(session port.Options, fromGate bool) error {
	if err := errors.Join(desktop.Validate(c.Desktop), desktop.Validate(session.Desktop)); err != nil {
		return err
	}
	if c.isPrivate(session) && c.desktopOptions(session).Confine != messages.ConfineNone && len(c.Driver.Sandbox) > 0 {
		return errors.New("a desktop cannot confine a driver that runs in a sandbox of its own; leave out the sandbox, or say --desktop-confine none")
	}
	if fromGate {
		return nil
	}
	return desktop.CheckWithin(session.Desktop, c.desktopBounds(session.Run))
}
