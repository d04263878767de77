package x11

import (
	"context"
	"image"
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
	lastButton = Forward
)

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
		in.keep(c, control{xproto.ButtonPress, byte(button)}, down)
		return nil
	})
}

// Click clicks in a window or in a popup of its app, and raises the window first
// if another one is in the way.
func (in *Input) Click(ctx context.Context, window int64, click Click) error {
	w := xproto.Window(window)
	if err := in.awaitSingleClick(ctx, click); err != nil {
		return err
	}
	isBare := func(c *conn) (bool, error) { return holds(c.checkPoint(w, click.At)) }
	bare, err := ask(ctx, in.Display, isBare)
	if err == nil && !bare {
		err = in.activate(ctx, w, isBare, ErrCovered)
	}
	if err == nil && len(click.Modifiers) > 0 {
		err = in.clickHolding(ctx, w, click)
	} else if err == nil {
		err = in.click(ctx, w, click)
	}
	if err == nil {
		in.awaitLastRead(ctx, w)
	}
	return err
}

// awaitSingleClick keeps two actions from adding up to a double click.
func (in *Input) awaitSingleClick(ctx context.Context, click Click) error {
	last := in.lastClick.Load()
	if last == nil || last.Button != click.Button || click.Button > Right {
		return nil
	}
	if gap := click.At.Sub(last.At); max(gap.X, -gap.X, gap.Y, -gap.Y) > doubleClickDistance {
		return nil
	}
	return sleep(ctx, doubleClickTime-time.Since(last.when))
}

func (in *Input) clickHolding(ctx context.Context, w xproto.Window, click Click) error {
	if err := in.KeepKeys(ctx, click.Modifiers, true); err != nil {
		return err
	}
	clicked := in.click(ctx, w, click)
	if err := in.KeepKeys(ctx, click.Modifiers, false); err != nil {
		return err
	}
	return clicked
}

func (in *Input) click(ctx context.Context, w xproto.Window, click Click) error {
	err := in.press(ctx, func(c *conn) error {
		if err := c.checkPoint(w, click.At); err != nil {
			return err
		}
		c.move(click.At)
		if !in.kept[control{xproto.ButtonPress, byte(click.Button)}] {
			c.fake(xproto.ButtonRelease, byte(click.Button)) // The press of a button that was left down would be lost.
		}
		for range click.Count {
			c.fake(xproto.ButtonPress, byte(click.Button))
			c.fake(xproto.ButtonRelease, byte(click.Button))
		}
		return nil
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
		return ErrCovered
	}
	return nil
}

func (c *conn) move(to image.Point) {
	xtest.FakeInput(c.x, xproto.MotionNotify, 0, xproto.TimeCurrentTime, c.root, int16(to.X), int16(to.Y), 0)
}
