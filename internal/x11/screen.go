package x11

import (
	"context"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// A Receiver is the window that an input to the screen would reach. A menu or a
// title bar counts as the window that it belongs to. Window is zero if there is
// none, or none that can be named.
type Receiver struct {
	Window
	// Guard is what to give an Input as its window, so that the input is not sent
	// if it would reach another.
	Guard int64
}

// Size returns the screen's size.
func (d *Display) Size(ctx context.Context) (image.Point, error) {
	bounds, err := ask(ctx, d, func(c *conn) (*xproto.GetGeometryReply, error) {
		return xproto.GetGeometry(c.x, xproto.Drawable(c.root)).Reply()
	})
	if err != nil {
		return image.Point{}, err
	}
	return image.Pt(int(bounds.Width), int(bounds.Height)), nil
}

// Pointer returns where the pointer is.
func (d *Display) Pointer(ctx context.Context) (image.Point, error) {
	return ask(ctx, d, (*conn).pointer)
}

func (c *conn) pointer() (image.Point, error) {
	at, err := xproto.QueryPointer(c.x, c.root).Reply()
	if err != nil {
		return image.Point{}, err
	}
	return image.Pt(int(at.RootX), int(at.RootY)), nil
}

// ReceiverAt returns the receiver of a click on a pixel.
func (d *Display) ReceiverAt(ctx context.Context, at image.Point) (Receiver, error) {
	return ask(ctx, d, func(c *conn) (Receiver, error) { return c.receiverAt(at) })
}

func (c *conn) receiverAt(at image.Point) (Receiver, error) {
	under, err := xproto.TranslateCoordinates(c.x, c.root, c.root, int16(at.X), int16(at.Y)).Reply()
	if err != nil || under.Child == xproto.WindowNone {
		return Receiver{Guard: int64(c.root)}, err
	}
	return Receiver{Window: c.windowOf(under.Child), Guard: int64(under.Child)}, nil
}

// ReceiverOfKeys returns the receiver of a key.
func (d *Display) ReceiverOfKeys(ctx context.Context) (Receiver, error) {
	return ask(ctx, d, func(c *conn) (Receiver, error) {
		focus, err := xproto.GetInputFocus(c.x).Reply()
		if err != nil {
			return Receiver{}, err
		}
		if focus.Focus == xproto.InputFocusPointerRoot || focus.Focus == c.root { // Keys follow the pointer.
			at, err := c.pointer()
			if err != nil {
				return Receiver{}, err
			}
			under, err := c.receiverAt(at)
			return Receiver{Window: under.Window, Guard: Screen}, err
		}
		w := c.windowOf(c.topOf(focus.Focus))
		if hasKeys, err := holds(c.checkFocus(xproto.Window(w.ID))); !hasKeys { // Another program has grabbed the keyboard.
			menu := c.frontPopup()
			if w = c.windowOf(menu); w.ID == int64(menu) { // It is no app's.
				w = Window{}
			}
			return Receiver{Window: w, Guard: Screen}, err
		}
		return Receiver{Window: w, Guard: w.ID}, nil
	})
}

// topOf returns the child of the root window that w lies in.
func (c *conn) topOf(w xproto.Window) xproto.Window {
	for {
		tree, err := xproto.QueryTree(c.x, w).Reply()
		if err != nil || tree.Parent == c.root || tree.Parent == xproto.WindowNone {
			return w
		}
		w = tree.Parent
	}
}

// windowOf describes a child of the root window: the window that it frames, else
// the front window of the app whose popup it is, else itself.
func (c *conn) windowOf(top xproto.Window) Window {
	managed, _ := c.numbers(c.root, "_NET_CLIENT_LIST_STACKING") // Without a window manager there are none.
	slices.Reverse(managed)
	i := slices.IndexFunc(managed, func(w uint32) bool { return c.topOf(xproto.Window(w)) == top })
	if i < 0 {
		i = slices.IndexFunc(managed, func(w uint32) bool { return c.sameClient(xproto.Window(w), top) })
	}
	if i >= 0 {
		top = xproto.Window(managed[i])
	}
	w, _ := c.describe(top)
	if w.ID != 0 && w.PID == 0 {
		w.PID = c.processOf(top)
	}
	return w
}

// ClickOn is Click for a Receiver's Guard, and never raises a window. The
// click's Modifiers are left to the caller.
func (in *Input) ClickOn(ctx context.Context, guard int64, click Click) error {
	if err := in.awaitSingleClick(ctx, click); err != nil {
		return err
	}
	if err := in.awaitMenu(ctx); err != nil {
		return err
	}
	return in.click(ctx, xproto.Window(guard), click)
}

// awaitMenu lets a menu that the last click opened come to take clicks. For 500 ms
// GTK takes a release for the end of that click, and ignores it.
func (in *Input) awaitMenu(ctx context.Context) error {
	const deafFor = 550 * time.Millisecond
	last := in.lastClick.Load()
	if last == nil || time.Since(last.when) > deafFor {
		return nil
	}
	windows, err := in.Windows(ctx)
	if !slices.ContainsFunc(windows, func(w Window) bool { return w.Kind == Popup }) {
		return err
	}
	return sleep(ctx, deafFor-time.Since(last.when))
}

// PressOn presses a button on a pixel of a Receiver, and leaves it down.
func (in *Input) PressOn(ctx context.Context, guard int64, at image.Point, button Button) error {
	return in.atPointer(ctx, xproto.Window(guard), at, button, func(c *conn, pressed control) { in.keep(c, pressed, true) })
}

// Glide moves the pointer to a pixel in small steps. A toolkit starts a drag, and
// finds where it would drop, only if it sees motion on the way.
func (in *Input) Glide(ctx context.Context, to image.Point) error {
	const stride, mostSteps, pause = 12, 12, 8 * time.Millisecond
	from, err := in.Pointer(ctx)
	if err != nil || from == to {
		return err
	}
	way := to.Sub(from)
	steps := min(max(way.X, -way.X, way.Y, -way.Y)/stride+1, mostSteps)
	for step := 1; step <= steps; step++ {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		if err := in.Move(ctx, from.Add(way.Mul(step).Div(steps))); err != nil {
			return err
		}
	}
	return sleep(ctx, pause)
}

// AwaitRead waits, for at most limit, until a window's app has read all the input
// sent so far. It returns at once if the app takes no pings or the window has gone.
func (d *Display) AwaitRead(ctx context.Context, window int64, limit time.Duration) {
	_, _ = d.awaitRead(ctx, xproto.Window(window), limit)
}

// LimitHold releases what is still kept down after limit. It replaces an earlier limit.
func (d *Display) LimitHold(limit time.Duration) {
	d.setHoldTimer(time.AfterFunc(limit, func() {
		// If this fails, the signature stays for the next input to find.
		_ = d.do(context.Background(), func(c *conn) error {
			if len(d.kept) == 0 {
				return nil
			}
			return d.release(c)
		})
	}))
}

func (d *Display) setHoldTimer(timer *time.Timer) {
	if old := d.holdTimer.Swap(timer); old != nil {
		old.Stop()
	}
}

// Holding reports whether a key or a button is being kept down on purpose.
func (d *Display) Holding(ctx context.Context) (bool, error) {
	return ask(ctx, d, func(*conn) (bool, error) { return len(d.kept) > 0, nil })
}
