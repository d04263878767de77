package x11

import (
	"cmp"
	"context"
	"errors"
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
	return in.activate(ctx, w, func(c *conn) error { return c.checkFocus(w) })
}

// activate brings a window to the front if check gives a Stop, and waits until it gives none.
func (in *Input) activate(ctx context.Context, w xproto.Window, check func(*conn) error) error {
	// Raising the window would not end a grab.
	if err := in.whenFree(ctx, func() error { return in.do(ctx, check) }); errors.Is(err, ErrGrabbed) || !errors.As(err, new(Stop)) {
		return err
	}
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
	return in.await(ctx, focusLimit, check)
}

// await waits until check gives no Stop, and returns the last one if that takes longer than limit.
func (d *Display) await(ctx context.Context, limit time.Duration, check func(*conn) error) error {
	var last error
	_, err := d.poll(ctx, limit, func(c *conn) (bool, error) {
		last = check(c)
		return holds(last)
	})
	return cmp.Or(err, last)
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
	if !c.isKeyboardGrabbed() && c.isKeyboardFrozen(focus.Focus) {
		return nil, ErrGrabbed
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
	}
	if c.isKeyboardGrabbed() {
		if err := c.checkGrabber(keyboard, w); err != nil {
			return nil, err
		}
	}
	if !c.isPartOf(focus.Focus, w) {
		return nil, ErrUnfocused.naming(c.windowOf(c.topOf(focus.Focus)))
	}
	return focus, nil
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
