package x11

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// xgb has no package for the keyboard extension, so the requests that we
// need are encoded here.
const (
	xkbUseExtension   = 0
	xkbGetState       = 4
	xkbLatchLockState = 5
	xkbGetControls    = 6
	xkbSetControls    = 7
)

const numLock = xproto.ModMask2

// keyboardState is what, besides the key, decides which character is typed.
type keyboardState struct {
	held, latched, locked byte // masks of modifiers
	layout                byte // of several that the user switches between
}

// with returns what a press of a key or a button amounts to.
func (s keyboardState) with(what control) shortcut { return shortcut{what, s.held | s.locked&numLock} }

func (c *conn) keyboardState() (keyboardState, error) {
	reply, err := c.xkb(xkbGetState, true, 0, 1, 0, 0) // The first two bytes name the core keyboard.
	if err != nil {
		return keyboardState{}, err
	}
	return keyboardState{held: reply[9], latched: reply[10], locked: reply[11], layout: reply[13]}, nil
}

// setLocks sets the locked modifiers and the layout, and drops latched modifiers.
func (c *conn) setLocks(locked, layout byte) {
	const all = 0xff
	_, _ = c.xkb(xkbLatchLockState, false, 0, 1, all, locked, 1, layout, all, 0, 0, 0, 0, 0)
}

// suspendLocks turns Caps Lock off and selects the first layout, until restore.
func (c *conn) suspendLocks(state keyboardState) (restore func()) {
	if state.locked&^numLock == 0 && state.latched == 0 && state.layout == 0 {
		return func() {}
	}
	c.setLocks(state.locked&numLock, 0)
	return func() { c.setLocks(state.locked, state.layout) }
}

// suspendFilters turns off Slow Keys, Bounce Keys and Sticky Keys until restore. They
// would drop keys that are brief or repeated, and keep a modifier for the next input.
func (c *conn) suspendFilters() (restore func()) {
	const filters, enabledAt = 0b1110, 56
	reply, err := c.xkb(xkbGetControls, true, 0, 1, 0, 0)
	if err != nil || reply[enabledAt]&filters == 0 {
		return func() {}
	}
	c.enableControls(filters, 0)
	return func() { c.enableControls(filters, reply[enabledAt]&filters) }
}

func (c *conn) enableControls(which, enabled byte) {
	const changesEnabled = 0x80
	body := [96]byte{1: 1, 20: which, 24: enabled, 31: changesEnabled}
	_, _ = c.xkb(xkbSetControls, false, body[:]...)
}

func (c *conn) xkb(request byte, hasReply bool, body ...byte) ([]byte, error) {
	if !c.usesXKB {
		c.usesXKB = true
		if _, err := c.xkb(xkbUseExtension, true, 1, 0, 0, 0); err != nil {
			return nil, err
		}
	}
	cookie, err := c.request("XKEYBOARD", request, hasReply, body)
	if err != nil || !hasReply {
		return nil, err
	}
	return cookie.Reply()
}

// request sends an extension a request that xgb cannot encode.
func (c *conn) request(extension string, number byte, hasReply bool, body []byte) (*xgb.Cookie, error) {
	opcode, err := c.extension(extension)
	if err != nil {
		return nil, err
	}
	encoded := append([]byte{opcode, number, 0, 0}, body...)
	xgb.Put16(encoded[2:], uint16(len(encoded)/4))
	cookie := c.x.NewCookie(hasReply, hasReply)
	c.x.NewRequest(encoded, cookie)
	return cookie, nil
}
