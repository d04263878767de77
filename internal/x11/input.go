package x11

import (
	"context"
	"errors"
	"image"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// ErrWithdrawn reports that the caller no longer wanted a write, which was not made.
var ErrWithdrawn = errors.New("the input was withdrawn")

// Input is one action's right to change the desktop. Nothing that it writes is
// ever written again.
type Input struct {
	*Display
	mayWrite func() bool
}

// Input returns an Input that calls mayWrite just before each write that an app
// could notice, and gives up if that returns false.
func (d *Display) Input(mayWrite func() bool) *Input { return &Input{Display: d, mayWrite: mayWrite} }

// write is do for an exchange that changes the desktop. It returns once the
// server has carried the exchange out.
func (in *Input) write(ctx context.Context, exchange func(*conn) error) error {
	return in.do(ctx, func(c *conn) error {
		if _, err := c.extension("XTEST"); err != nil {
			return err
		}
		if !in.mayWrite() {
			return ErrWithdrawn
		}
		if err := exchange(c); err != nil {
			return err
		}
		return c.sync()
	})
}

// Move puts the pointer on a pixel of the screen.
func (in *Input) Move(ctx context.Context, to image.Point) error {
	return in.write(ctx, func(c *conn) error {
		c.move(to)
		return nil
	})
}

func (c *conn) move(to image.Point) {
	xtest.FakeInput(c.x, xproto.MotionNotify, 0, xproto.TimeCurrentTime, c.root, int16(to.X), int16(to.Y), 0)
}
