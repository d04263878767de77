package computer

import (
	"context"
	"errors"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file sends input for the screen straight to the X server.

var wheel = map[string]x11.Button{"up": x11.WheelUp, "down": x11.WheelDown, "left": x11.WheelLeft, "right": x11.WheelRight}

func clickCount(kind m.Kind) int {
	return max(1, map[m.Kind]int{m.DoubleClick: 2, m.TripleClick: 3}[kind])
}

func (t *Tool) sendToDisplay(ctx context.Context, c *change) m.Result {
	if c.Kind == m.Type {
		return t.typeOnDisplay(ctx, c)
	}
	res := t.direct(ctx, c, func(in *x11.Input) error {
		if slices.Contains(keyInputs, c.Kind) {
			return t.keysOnDisplay(ctx, in, c)
		}
		return t.whileHolding(ctx, in, c.Modifiers, func() error { return t.pointOnDisplay(ctx, in, c) })
	})
	t.noteHeld(ctx, c, &res)
	return res
}

// whileHolding holds keys for the length of an input, but leaves alone those that are down already.
func (t *Tool) whileHolding(ctx context.Context, in *x11.Input, keys []string, input func() error) error {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(t.View.held.keys, key) })
	if len(keys) == 0 {
		return input()
	}
	if err := in.KeepKeys(ctx, keys, true); err != nil {
		return err
	}
	sent := input()
	if err := in.KeepKeys(ctx, keys, false); err != nil {
		return err
	}
	return sent
}

func (t *Tool) pointOnDisplay(ctx context.Context, in *x11.Input, c *change) error {
	path, guard, button := c.onScreen.path, c.onScreen.receivers[0].guard, buttons[c.Button]
	switch c.Kind {
	case m.Hover:
		if t.View.held.any {
			return in.Glide(ctx, path[0])
		}
		return in.Hover(ctx, x11.Screen, path[0])
	case m.Scroll:
		return in.ClickOn(ctx, guard, x11.Click{At: path[0], Button: wheel[c.Direction], Count: c.Amount})
	case m.MouseDown:
		return in.PressOn(ctx, guard, path[0], button)
	case m.Drag:
		if err := in.PressOn(ctx, guard, path[0], button); err != nil {
			return err
		}
		path = path[1:]
		fallthrough
	case m.MouseUp:
		for _, pixel := range path {
			if err := in.Glide(ctx, pixel); err != nil {
				return err
			}
		}
		return in.KeepButton(ctx, button, false)
	default:
		return in.ClickOn(ctx, guard, x11.Click{At: path[0], Button: button, Count: clickCount(c.Kind)})
	}
}

// focusOnDisplay clicks c's pixel, if it has one, and returns the guard for its keys.
func (t *Tool) focusOnDisplay(ctx context.Context, in *x11.Input, c *change) (guard int64, err error) {
	r := c.onScreen.receivers[0]
	if len(c.onScreen.path) == 0 {
		return r.guard, nil
	}
	if r.WindowID == 0 {
		return 0, x11.Stop("no window is at that point")
	}
	if err := in.ClickOn(ctx, r.guard, x11.Click{At: c.onScreen.path[0], Button: x11.Left, Count: 1}); err != nil {
		return 0, err
	}
	c.spot.pixel = c.Coordinate // From here on, a stop does not mean that nothing was sent.
	if stop, stopped := errors.AsType[x11.Stop](in.Focus(ctx, r.WindowID)); stopped {
		return 0, afterClick(c, stop)
	}
	return r.WindowID, nil // The keys make their own check of the focus.
}

func (t *Tool) keysOnDisplay(ctx context.Context, in *x11.Input, c *change) error {
	names := c.Chord.Names()
	switch {
	case c.Kind == m.KeyDown && c.Seconds != nil:
		return t.whileHolding(ctx, in, names, func() error { return t.holdFor(ctx, c) })
	case c.Kind != m.Key:
		return in.KeepKeys(ctx, names, c.Kind == m.KeyDown)
	}
	guard, err := t.focusOnDisplay(ctx, in, c)
	for pressed := 0; err == nil && pressed < max(c.Repeat, 1); pressed++ {
		if pressed > 0 {
			err = t.checkKeysGoOn(ctx, c)
		}
		if err == nil {
			err = in.KeyOn(ctx, guard, names)
		}
		if stop, stopped := errors.AsType[x11.Stop](err); stopped && pressed > 0 {
			return partly("the keys were pressed %d of %d times, and then no more, because %v", pressed, c.Repeat, stop)
		}
	}
	return afterClick(c, err)
}

// checkKeysGoOn stops an input whose earlier keys have led to another window, or to the approval page.
func (t *Tool) checkKeysGoOn(ctx context.Context, c *change) error {
	now, err := t.Host.Display().ReceiverOfKeys(ctx)
	switch {
	case err != nil:
		return err
	case now.ID != c.onScreen.receivers[0].WindowID:
		return x11.ErrUnfocused
	case showsPage(&window{Window: m.Window{Title: now.Title}}):
		return x11.Stop("the window shows the approval page")
	}
	return nil
}

func (t *Tool) typeOnDisplay(ctx context.Context, c *change) m.Result {
	text := t.textOf(ctx, c, &c.onScreen.receivers[0].window, []rune(lineEnds.Replace(c.Text)))
	text.AfterKey = func() error { return t.checkKeysGoOn(ctx, c) }
	text.MayPaste = text.MayPaste && !t.View.held.any // A key that is down would spoil the chord that pastes.
	return t.typeInto(ctx, c, text, func(in *x11.Input) (int64, error) { return t.focusOnDisplay(ctx, in, c) })
}
