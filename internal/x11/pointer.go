package x11

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// A Button is a button of the mouse, or one notch of its wheel.
type Button byte

// The buttons, as the server numbers them.
const (
	Left Button = iota + 1
	Middle
	Right
	WheelUp
	WheelDown
	WheelLeft
	WheelRight
	Back
	Forward
	// lastButton is the last that XTEST can press.
	lastButton
)

// ErrNoButton is the reason to stop if the mouse's buttons are mapped so that none gives the one asked for.
const ErrNoButton Stop = "that button is turned off on this desktop"

// Toolkits take two clicks for a double click if they are this close.
const (
	doubleClickTime     = 500 * time.Millisecond
	doubleClickDistance = 5
)

// A Click is one or more presses of a button on a pixel of the screen.
type Click struct {
	At        image.Point
	Button    Button
	Count     int
	Modifiers []string
}

// pastClick is a Click that has been made.
type pastClick struct {
	Click
	when time.Time
}

// Move puts the pointer on a pixel of the screen.
func (in *Input) Move(ctx context.Context, to image.Point) error {
	return in.write(ctx, func(c *conn) error {
		c.move(to)
		return nil
	})
}

// KeepButton presses a button and leaves it down until Release, or lets it go.
func (in *Input) KeepButton(ctx context.Context, button Button, down bool) error {
	return in.press(ctx, func(c *conn) error {
		pressed, err := c.findButton(button)
		if err == nil {
			in.keep(c, pressed, down)
		}
		return err
	})
}

// findButton returns what to press for an app to get a button. A user may have
// swapped left and right, or the wheel's directions.
func (c *conn) findButton(button Button) (control, error) {
	mapping, err := xproto.GetPointerMapping(c.x).Reply()
	if err != nil {
		return control{}, err
	}
	i := slices.Index(mapping.Map, byte(button))
	if i < 0 || i >= int(lastButton) {
		return control{}, ErrNoButton
	}
	return control{xproto.ButtonPress, byte(i + 1)}, nil
}

// Click clicks in a window or in a popup of its app, and raises the window first
// if another one is in the way.
func (in *Input) Click(ctx context.Context, window int64, click Click) error {
	w := xproto.Window(window)
	if err := in.awaitSingleClick(ctx, click); err != nil {
		return err
	}
	if err := in.uncover(ctx, w, click.At); err != nil {
		return err
	}
	if err := in.checkShortcut(ctx, w, click); err != nil {
		return err
	}
	err := in.holding(ctx, click.Modifiers, func() error { return in.click(ctx, w, click) })
	if err == nil {
		in.awaitLastRead(ctx, w)
	}
	return err
}

// Drag is Click for a button that goes up at another pixel. Its Count is not used.
func (in *Input) Drag(ctx context.Context, window int64, from Click, to image.Point) error {
	if err := in.awaitSingleClick(ctx, from); err != nil {
		return err
	}
	if err := in.Hover(ctx, window, from.At); err != nil {
		return err
	}
	if err := in.checkShortcut(ctx, xproto.Window(window), from); err != nil {
		return err
	}
	return in.holding(ctx, from.Modifiers, func() error {
		if err := in.PressOn(ctx, window, from.At, from.Button); err != nil {
			return err
		}
		if err := in.carry(ctx, xproto.Window(window), to); err != nil { // The button must not stay down, even when time is up.
			return errors.Join(err, in.Release(context.WithoutCancel(ctx)))
		}
		return in.KeepButton(ctx, from.Button, false)
	})
}

// carry moves a drag to its end, and stirs it there until the app has had the time
// to begin its drag and drop, and the window below to accept it.
func (in *Input) carry(ctx context.Context, w xproto.Window, to image.Point) error {
	const stirs, pause = 4, 15 * time.Millisecond
	if err := in.Glide(ctx, to); err != nil {
		return err
	}
	for left := stirs - 1; left >= 0; left-- {
		in.awaitLastRead(ctx, w)
		if err := in.Move(ctx, to.Sub(image.Pt(left%2, 0))); err != nil {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// uncover raises a window if another is in the way of one of its pixels.
func (in *Input) uncover(ctx context.Context, w xproto.Window, at image.Point) error {
	return in.activate(ctx, w, func(c *conn) error {
		if state, err := xproto.QueryPointer(c.x, c.root).Reply(); err != nil || state.Mask >= xproto.ButtonMask1 {
			return cmp.Or(err, c.checkPoint(w, at)) // The grab may be that of a button that we left down.
		}
		return cmp.Or(c.checkPointer(w), c.checkPoint(w, at))
	})
}

// checkShortcut refuses a click that the window manager would keep, as most do one with
// Alt. If it has grabbed the plain button too, that is to move the focus and pass it on.
func (in *Input) checkShortcut(ctx context.Context, w xproto.Window, click Click) error {
	symbols, err := symbolsOf(click.Modifiers)
	if len(symbols) == 0 {
		return err
	}
	return in.press(ctx, func(c *conn) error {
		keys, err := c.readKeymap()
		if err != nil {
			return err
		}
		codes, err := keys.findAll(symbols)
		if err != nil {
			return err
		}
		button := control{xproto.ButtonPress, byte(click.Button)}
		for ancestor := range slices.Chunk(c.ancestors(w), 1) {
			if c.firstTaken(ancestor, shortcut{button, 0}, shortcut{button, keys.maskOf(codes...)}) == 1 {
				return ErrShortcut
			}
		}
		return nil
	})
}

// awaitSingleClick keeps two actions from adding up to a double click. A double
// click waits wherever the last click was: PCManFM takes note of a new selection
// only so often, and would open the file that was selected before.
func (in *Input) awaitSingleClick(ctx context.Context, click Click) error {
	last := in.lastClick.Load()
	if last == nil || last.Button != click.Button || click.Button > Right {
		return nil
	}
	if gap := click.At.Sub(last.At); click.Count < 2 && max(gap.X, -gap.X, gap.Y, -gap.Y) > doubleClickDistance {
		return nil
	}
	return sleep(ctx, doubleClickTime-time.Since(last.when))
}

func (in *Input) holding(ctx context.Context, modifiers []string, input func() error) error {
	if len(modifiers) == 0 {
		return input()
	}
	if err := in.KeepKeys(ctx, modifiers, true); err != nil {
		return err
	}
	sent := input()
	if err := in.KeepKeys(ctx, modifiers, false); err != nil {
		return errors.Join(err, in.Release(context.WithoutCancel(ctx)))
	}
	return sent
}

func (in *Input) click(ctx context.Context, w xproto.Window, click Click) error {
	err := in.atPointer(ctx, w, click.At, click.Button, func(c *conn, button control) {
		for range click.Count {
			c.fake(xproto.ButtonPress, button.code)
			c.fake(xproto.ButtonRelease, button.code)
		}
	})
	if err != nil {
		return err
	}
	// A window manager may hold a click back while it moves the focus. Until the
	// button shows as up, a key could overtake the click.
	_, err = in.poll(ctx, focusLimit, func(c *conn) (bool, error) {
		pointer, err := xproto.QueryPointer(c.x, c.root).Reply()
		return err == nil && pointer.Mask&(xproto.ButtonMask1<<(click.Button-1)) == 0, err
	})
	in.lastClick.Store(&pastClick{click, time.Now()})
	return err
}

// atPointer puts the pointer on a pixel and runs strike, at a moment when a press there
// goes to w and no modifier is down but those that are kept down on purpose.
func (in *Input) atPointer(ctx context.Context, w xproto.Window, at image.Point, button Button, strike func(*conn, control)) error {
	return in.pressWhenFree(ctx, func(c *conn) error {
		pressed, err := c.findButton(button)
		if err != nil {
			return err
		}
		if !in.kept[pressed] {
			c.fake(xproto.ButtonRelease, pressed.code) // The press of a button that was left down would be lost.
		}
		if !in.keeps(xproto.ButtonPress) {
			err = c.checkPointer(w)
		}
		if err := cmp.Or(err, c.checkPoint(w, at)); err != nil {
			return err
		}
		if _, err := in.freeKeyboard(c); err != nil {
			return err
		}
		c.move(at)
		strike(c, pressed)
		return nil
	})
}

// checkPointer returns nil unless another app than w's has grabbed the pointer.
func (c *conn) checkPointer(w xproto.Window) error {
	if w == Screen || !c.isPointerGrabbed() {
		return nil
	}
	return c.checkGrabber(pointer, w)
}

// checkPoint returns nil if a click on a pixel would go to w, or to a popup of its app.
func (c *conn) checkPoint(w xproto.Window, at image.Point) error {
	if w == Screen {
		return nil
	}
	if !c.isViewable(w) {
		return ErrGone
	}
	under := c.root
	for {
		inside, err := xproto.TranslateCoordinates(c.x, c.root, under, int16(at.X), int16(at.Y)).Reply()
		if err != nil || inside.Child == xproto.WindowNone {
			break
		}
		under = inside.Child
	}
	if !c.isPartOf(under, w) {
		return ErrCovered.naming(c.windowOf(c.topOf(under)))
	}
	return nil
}

func (c *conn) move(to image.Point) {
	xtest.FakeInput(c.x, xproto.MotionNotify, 0, xproto.TimeCurrentTime, c.root, int16(to.X), int16(to.Y), 0)
}
