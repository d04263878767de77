package x11

import (
	"context"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// The X server keeps a key or a button down when the program that pressed it
// dies. So before anything is pressed, by us or by the driver, the Display signs
// a list on the root window, and it signs off once all is up again. It signs with
// a window of its own, which the server destroys with the connection. A signature
// without a window therefore means that its owner was cut off or killed, and
// whoever finds one releases what is down. A rescue does so sooner, unless it is killed too.
//
// A release through XTEST lifts only what was pressed through XTEST, and never a
// key that a person is holding.
const (
	holdersProperty = "_DESKHAND_HOLDERS"
	// holderProperty marks the window, since another client may get its id later.
	holderProperty = "_DESKHAND_HOLDER"
)

// BeginInput notes that the driver may be about to press keys or buttons. Either
// EndInput or Release must follow.
func (d *Display) BeginInput(ctx context.Context) error {
	return d.do(ctx, func(c *conn) error {
		d.prepareRescue(ctx, c)
		if err := d.sign(c); err != nil {
			return err
		}
		return c.sync()
	})
}

// EndInput notes that the driver has released what it pressed.
func (d *Display) EndInput(ctx context.Context) error { return d.do(ctx, d.signOff) }

// Release lifts every key and button that this Display, its driver or an engine
// that was killed may have left down.
func (d *Display) Release(ctx context.Context) error { return d.do(ctx, d.release) }

func (d *Display) release(c *conn) error {
	clear(d.kept)
	if d.signed {
		if err := c.releaseAll(); err != nil {
			return err
		}
	}
	if _, err := d.sweep(c); err != nil {
		return err
	}
	if err := d.signOff(c); err != nil {
		return err
	}
	return c.sync()
}

// control is a key or a button, named by the event that presses it and its number.
type control struct{ press, code byte }

// keep presses a control and leaves it down, or lets it go.
func (d *Display) keep(c *conn, what control, down bool) {
	if down {
		d.kept[what] = true
		c.fake(what.press, what.code)
		return
	}
	delete(d.kept, what)
	c.fake(what.press+1, what.code) // Each kind's release follows its press.
}

// keeps reports whether a key, or a button, is down on purpose.
func (d *Display) keeps(press byte) bool {
	for what := range d.kept {
		if what.press == press {
			return true
		}
	}
	return false
}

func (d *Display) sign(c *conn) error {
	holders, err := d.sweep(c)
	if err != nil {
		return err
	}
	own, err := c.ownWindow()
	if err != nil {
		return err
	}
	d.signed = true
	d.rescue.arm(true)
	if !slices.Contains(holders, uint32(own)) {
		c.setNumbers(own, holderProperty, []uint32{1})
		c.setNumbers(c.root, holdersProperty, append(holders, uint32(own)))
	}
	return nil
}

func (d *Display) signOff(c *conn) error {
	if !d.signed || len(d.kept) > 0 {
		return nil
	}
	holders, err := c.numbers(c.root, holdersProperty)
	if err != nil {
		return err
	}
	c.setNumbers(c.root, holdersProperty, slices.DeleteFunc(holders, func(w uint32) bool { return w == uint32(c.own) }))
	d.signed = false
	d.rescue.arm(false)
	return nil
}

// sweep releases what holders that have gone left down, and returns the others.
func (d *Display) sweep(c *conn) ([]uint32, error) {
	holders, err := c.numbers(c.root, holdersProperty)
	if err != nil {
		return nil, err
	}
	living := slices.DeleteFunc(slices.Clone(holders), func(w uint32) bool {
		mark, _ := c.number(xproto.Window(w), holderProperty) // A window that has gone has none.
		return mark == 0
	})
	if len(living) == len(holders) {
		return living, nil
	}
	clear(d.kept)
	if err := c.releaseAll(); err != nil {
		return nil, err
	}
	c.setNumbers(c.root, holdersProperty, living)
	return living, c.returnKeys()
}

// releaseAll lifts the buttons first, so that a drag ends with its modifiers.
func (c *conn) releaseAll() error {
	if _, err := c.extension("XTEST"); err != nil {
		return err
	}
	// The server ignores the release of a button that is up.
	for button := range lastButton {
		c.fake(xproto.ButtonRelease, byte(button+1))
	}
	return c.releaseKeys(nil)
}

func (c *conn) releaseKeys(except map[control]bool) error {
	down, err := xproto.QueryKeymap(c.x).Reply()
	if err != nil {
		return err
	}
	for code := range 256 {
		if down.Keys[code/8]&(1<<(code%8)) != 0 && !except[control{xproto.KeyPress, byte(code)}] {
			c.fake(xproto.KeyRelease, byte(code))
		}
	}
	return nil
}
