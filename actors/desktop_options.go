package actors

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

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
func (c *Config) desktopBounds(run approval.Run) messages.DesktopOptions {
	o := c.Desktop
	if o.Confine == "" && (c.ConfineDesktops || run == approval.Server) {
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
	o := desktop.Inherit(session.Desktop, c.desktopBounds(session.Run))
	if o.HomeName != "" { // An owner's name may be any text, and so cannot be a folder's.
		o.Home = filepath.Join(c.StateDir, "homes", fmt.Sprintf("%x", sha256.Sum256([]byte(session.Owner)))[:32], o.HomeName)
	}
	return desktop.WithDefaults(o)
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
	switch named := cmp.Or(session.Desktop.HomeName, c.Desktop.HomeName) != ""; {
	case named && c.Fleet == nil && c.StateDir == "":
		return errors.New("a named home is kept in the state folder, and this engine has none; set Config.StateDir")
	case session.Desktop.HomeName != "" && c.Fleet != nil && len(session.Labels) == 0:
		return errors.New("a named home is kept on one node; give labels that choose that node")
	case fromGate:
		return nil
	}
	return desktop.CheckWithin(session.Desktop, c.desktopBounds(session.Run))
}
