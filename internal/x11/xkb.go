package x11

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// xgb has no package for the keyboard extension, so its three requests that we
// need are encoded here.
const (
	xkbUseExtension   = 0
	xkbGetState       = 4
	xkbLatchLockState = 5
)

// keyboardState is what, besides the key, decides which character is typed.
type keyboardState struct {
	held, latched, locked byte // masks of modifiers
	layout                byte // of several that the user switches between
}

func (c *conn) keyboardState() (keyboardState, error) {
	if !c.usesXKB {
		if _, err := c.xkb(xkbUseExtension, true, 1, 0, 0, 0); err != nil {
			return keyboardState{}, err
		}
		c.usesXKB = true
	}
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
	const numLock = xproto.ModMask2
	if state.locked&^numLock == 0 && state.latched == 0 && state.layout == 0 {
		return func() {}
	}
	c.setLocks(state.locked&numLock, 0)
	return func() { c.setLocks(state.locked, state.layout) }
}

func (c *conn) xkb(request byte, hasReply bool, body ...byte) ([]byte, error) {
	opcode, err := c.extension("XKEYBOARD")
	if err != nil {
		return nil, err
	}
	encoded := append([]byte{opcode, request, 0, 0}, body...)
	xgb.Put16(encoded[2:], uint16(len(encoded)/4))
	cookie := c.x.NewCookie(hasReply, hasReply)
	c.x.NewRequest(encoded, cookie)
	if !hasReply {
		return nil, nil
	}
	return cookie.Reply()
}
