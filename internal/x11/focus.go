package x11

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// focusLimit is how long the window manager and the app have to hand over the focus.
const focusLimit = 2 * time.Second

// Has reports whether a window that the driver listed is a window of this display.
func (d *Display) Has(ctx context.Context, window int64, pid int) (bool, error) {
	return ask(ctx, d, func(c *conn) (bool, error) {
		w := xproto.Window(window)
		named, err := c.number(w, "_NET_WM_PID")
		return err == nil && int64(w) == window && (int(named) == pid || c.processOf(w) == pid), err
	})
}

// Focus raises a window and gives it the keyboard, unless it has that already.
func (in *Input) Focus(ctx context.Context, window int64) error {
	w := xproto.Window(window)
	hasFocus := func(c *conn) (bool, error) { return holds(c.checkFocus(w)) }
	if has, err := ask(ctx, in.Display, hasFocus); has || err != nil {
		return err
	}
	return in.activate(ctx, w, hasFocus, ErrUnfocused)
}

// activate asks for a window to be brought to the front, and waits until done says yes.
func (in *Input) activate(ctx context.Context, w xproto.Window, done func(*conn) (bool, error), otherwise Stop) error {
	err := in.write(ctx, func(c *conn) error {
		manager, err := c.number(c.root, "_NET_SUPPORTING_WM_CHECK")
		if manager == 0 {
			xproto.ConfigureWindow(c.x, w, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
			xproto.SetInputFocus(c.x, xproto.InputFocusParent, w, xproto.TimeCurrentTime)
			return err
		}
		const fromPager = 2 // A window manager obeys a pager, and may overrule an app.
		request := c.clientMessage(w, "_NET_ACTIVE_WINDOW", [5]uint32{fromPager})
		xproto.SendEvent(c.x, false, c.root, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, request)
		return nil
	})
	if err != nil {
		return err
	}
	isDone, err := in.poll(ctx, focusLimit, done)
	if err == nil && !isDone {
		return otherwise
	}
	return err
}

// holds turns a check's result into the answer to a poll.
func holds(err error) (bool, error) {
	if errors.As(err, new(Stop)) {
		return false, nil
	}
	return err == nil, err
}

// checkFocus returns nil if a key pressed now would go to w, or to a popup of its app.
func (c *conn) checkFocus(w xproto.Window) error {
	if w == Screen {
		return nil
	}
	_, err := c.focusIn(w)
	return err
}

// holdFocus is checkFocus for keys that follow under the same grab of the server.
// The server closes a dead app's windows even then, and the focus would fall to
// the window under the pointer. So it is told to fall nowhere, until release.
func (c *conn) holdFocus(w xproto.Window) (release func(), err error) {
	if w == Screen {
		return func() {}, nil
	}
	focus, err := c.focusIn(w)
	if err != nil {
		return nil, err
	}
	// The server ignores a change of focus that is dated before the last one. An app
	// dates its own by the key that caused it, so ours are all dated before the keys.
	before, err := c.now()
	if err != nil {
		return nil, err
	}
	set := func(to xproto.Window, revertTo byte) bool {
		return xproto.SetInputFocusChecked(c.x, revertTo, to, before).Check() == nil
	}
	if !set(focus.Focus, xproto.InputFocusNone) {
		return nil, ErrGone
	}
	return func() {
		if !set(focus.Focus, focus.RevertTo) { // It has gone, and there may be no window manager to choose another.
			set(xproto.InputFocusPointerRoot, xproto.InputFocusPointerRoot)
		}
	}, nil
}

func (c *conn) focusIn(w xproto.Window) (*xproto.GetInputFocusReply, error) {
	focus, err := xproto.GetInputFocus(c.x).Reply()
	switch {
	case err != nil:
		return nil, err
	case !c.isViewable(w):
		return nil, ErrGone
	case !c.isPartOf(focus.Focus, w), c.isKeyboardGrabbed() && !c.showsPopup(w):
		return nil, ErrUnfocused
	default:
		return focus, nil
	}
}

func (c *conn) checkShown(w xproto.Window) error {
	if w != Screen && !c.isViewable(w) {
		return ErrGone
	}
	return nil
}

// isPartOf reports whether a window is w, lies inside it, or is a popup of its app.
func (c *conn) isPartOf(window, w xproto.Window) bool {
	for window != w {
		tree, err := xproto.QueryTree(c.x, window).Reply()
		if err != nil || tree.Parent == xproto.WindowNone {
			return false
		}
		if tree.Parent == c.root {
			return c.isPopupOf(window, w)
		}
		window = tree.Parent
	}
	return true
}

func (c *conn) isPopupOf(window, w xproto.Window) bool {
	if !c.sameClient(window, w) {
		return false
	}
	attributes, err := xproto.GetWindowAttributes(c.x, window).Reply()
	return err == nil && attributes.OverrideRedirect && attributes.MapState == xproto.MapStateViewable
}

func (c *conn) showsPopup(w xproto.Window) bool {
	tree, err := xproto.QueryTree(c.x, c.root).Reply()
	return err == nil && slices.ContainsFunc(tree.Children, func(child xproto.Window) bool { return c.isPopupOf(child, w) })
}

// isKeyboardGrabbed reports whether a menu or a screen locker gets all keys,
// whatever has the focus. It asks for a grab on a hidden window, which is never
// granted, and reads the reason.
func (c *conn) isKeyboardGrabbed() bool {
	hidden, err := c.ownWindow()
	if err != nil {
		return false
	}
	reply, err := xproto.GrabKeyboard(c.x, false, hidden, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	return err == nil && reply.Status == xproto.GrabStatusAlreadyGrabbed
}
