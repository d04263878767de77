package x11

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// A client that has grabbed the keyboard or the pointer gets all its input, whatever
// has the focus or lies under the pointer. The server tells that there is a grab but
// not whose it is, so it is taken for that of the front menu's app (but see grabber.go).
// A client can also grab one key or button, as a window manager does for its shortcuts.

// The reasons to stop that come of a grab.
const (
	ErrGrabbed  Stop = "another program takes all input now"
	ErrShortcut Stop = "the window manager or another program takes that for a shortcut of its own, and the window would not get it (capture the screen to use the shortcut)"
)

// managerLimit is how long the window manager has to act on a shortcut.
const managerLimit = 5 * time.Second

// Is matches a Stop that goes on to say what is in the way.
func (s Stop) Is(target error) bool {
	reason, ok := target.(Stop)
	return ok && strings.HasPrefix(string(s), string(reason))
}

// naming adds the window that is in the way, if it has a name.
func (s Stop) naming(w Window) Stop {
	if name := cmp.Or(w.Title, w.Class); name != "" {
		return Stop(fmt.Sprintf("%s (%.80q)", s, name))
	}
	return s
}

// checkGrabber is for a device that is grabbed. It returns nil if w's app has it. Where w
// is the screen or the bare desktop, the active app or any menu may have it.
func (c *conn) checkGrabber(what device, w xproto.Window) error {
	menu, app := c.frontPopup(), xproto.Window(c.windowOf(c.topOf(c.orActive(w))).ID)
	switch {
	case c.isGrabbedBy(what, app):
		return nil
	case menu == xproto.WindowNone:
		return ErrGrabbed
	case w == Screen, w == c.root, c.sameClient(menu, app):
		return nil
	}
	return (ErrGrabbed + ", for a menu that Escape on the screen closes").naming(c.windowOf(menu))
}

func (c *conn) frontPopup() xproto.Window {
	popups, _ := c.popups() // If the connection is lost, the exchange fails anyway.
	for _, w := range slices.Backward(popups) {
		if w.Kind == Popup {
			return xproto.Window(w.ID)
		}
	}
	return xproto.WindowNone
}

// isKeyboardGrabbed asks for a grab on a hidden window, which is never granted, and reads the reason.
func (c *conn) isKeyboardGrabbed() bool {
	hidden, err := c.ownWindow()
	return err == nil && c.grabKeyboard(hidden) == xproto.GrabStatusAlreadyGrabbed
}

// isPointerGrabbed is isKeyboardGrabbed for the pointer. A button that is down grabs it too.
func (c *conn) isPointerGrabbed() bool {
	hidden, err := c.ownWindow()
	if err != nil {
		return false
	}
	reply, err := xproto.GrabPointer(c.x, false, hidden, 0, xproto.GrabModeAsync, xproto.GrabModeAsync, 0, 0, xproto.TimeCurrentTime).Reply()
	return err == nil && reply.Status == xproto.GrabStatusAlreadyGrabbed
}

// isKeyboardFrozen reports whether a grab of the pointer holds keys back for later. Only a
// grab that could be granted tells, and no app notices one on the window that has the focus.
func (c *conn) isKeyboardFrozen(focus xproto.Window) bool {
	if !c.isPointerGrabbed() {
		return false
	}
	defer xproto.UngrabKeyboard(c.x, xproto.TimeCurrentTime)
	return c.grabKeyboard(focus) == xproto.GrabStatusFrozen
}

func (c *conn) grabKeyboard(w xproto.Window) (status byte) {
	reply, err := xproto.GrabKeyboard(c.x, false, w, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	if err != nil {
		return xproto.GrabStatusNotViewable
	}
	return reply.Status
}

// A shortcut is a key or a button, with a mask of the modifiers that are in effect.
type shortcut struct {
	control
	modifiers byte
}

// ancestors returns the windows whose grabs come before w: its frame, and the root.
func (c *conn) ancestors(w xproto.Window) (found []xproto.Window) {
	for w != Screen && w != c.root {
		tree, err := xproto.QueryTree(c.x, w).Reply()
		if err != nil {
			break
		}
		w = tree.Parent
		found = append(found, w)
	}
	return found
}

// firstTaken returns the index of the first shortcut that another client has grabbed on
// one of the windows, or their number. It asks for the same grabs, and gives them up.
func (c *conn) firstTaken(windows []xproto.Window, shortcuts ...shortcut) int {
	var refusals []func() bool // All are asked before any answer is awaited.
	for _, s := range shortcuts {
		for _, w := range windows {
			core, extended := c.tryGrab(w, s), c.tryExtendedGrab(w, s)
			refusals = append(refusals, func() bool { return extended() || core() })
		}
	}
	if i := slices.IndexFunc(refusals, func(refused func() bool) bool { return refused() }); i >= 0 {
		return i / len(windows)
	}
	return len(shortcuts)
}

func (c *conn) tryGrab(w xproto.Window, s shortcut) (refused func() bool) {
	const async = xproto.GrabModeAsync
	var check func() error
	if modifiers := uint16(s.modifiers); s.press == xproto.KeyPress {
		check = xproto.GrabKeyChecked(c.x, false, w, modifiers, xproto.Keycode(s.code), async, async).Check
		xproto.UngrabKey(c.x, xproto.Keycode(s.code), w, modifiers)
	} else {
		check = xproto.GrabButtonChecked(c.x, false, w, 0, async, async, 0, 0, s.code, modifiers).Check
		xproto.UngrabButton(c.x, s.code, w, modifiers)
	}
	return func() bool {
		_, taken := check().(xproto.AccessError) //nolint:errorlint // xgb wraps nothing.
		return taken
	}
}

// tryExtendedGrab is tryGrab in XInput 2, whose grabs the server keeps apart. GNOME's are such.
func (c *conn) tryExtendedGrab(w xproto.Window, s shortcut) (refused func() bool) {
	const passiveGrab, passiveUngrab, allMasters, async, ofButton, ofKey = 54, 55, 1, 1, 0, 1
	kind := uint32(ofKey)
	if s.press == xproto.ButtonPress {
		kind = ofButton
	}
	const oneMaskOnAllMasters = 1<<16 | allMasters
	asked, err := c.request("XInputExtension", passiveGrab, true, encodeNumbers([]uint32{
		xproto.TimeCurrentTime, uint32(w), xproto.CursorNone, uint32(s.code), oneMaskOnAllMasters, async<<24 | kind<<16, async, uint32(s.modifiers),
	}))
	if err != nil {
		return func() bool { return false }
	}
	_, _ = c.request("XInputExtension", passiveUngrab, false, encodeNumbers([]uint32{uint32(w), uint32(s.code), oneMaskOnAllMasters, kind, uint32(s.modifiers)}))
	return func() bool {
		reply, err := asked.Reply()
		return err == nil && xgb.Get16(reply[8:]) > 0 // The number of masks that were refused
	}
}

// awaitManager waits until the window manager has acted on all the input sent so far. A
// request to resize a window goes to the manager, and queues behind that input.
func (d *Display) awaitManager(ctx context.Context) {
	probe, err := ask(ctx, d, func(c *conn) (xproto.Window, error) {
		w, err := xproto.NewWindowId(c.x)
		xproto.CreateWindow(c.x, 0, w, c.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil)
		xproto.ConfigureWindow(c.x, w, xproto.ConfigWindowWidth, []uint32{2})
		return w, err
	})
	if err != nil {
		return
	}
	// If any of this fails, so does the input that follows.
	_, _ = d.poll(ctx, managerLimit, func(c *conn) (bool, error) {
		size, err := xproto.GetGeometry(c.x, xproto.Drawable(probe)).Reply()
		return err == nil && size.Width > 1, err
	})
	_ = d.do(ctx, func(c *conn) error { return xproto.DestroyWindowChecked(c.x, probe).Check() })
}
