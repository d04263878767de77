package xorg

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// toScreen sends what goes to the screen otherwise than to a window: it raises
// nothing, and may leave keys and buttons down.
func (d devices) toScreen(ctx context.Context) error {
	switch in := d.in; {
	case in.Kind == m.KeyDown && in.Seconds != nil:
		return stopped(d.whileHolding(ctx, in.Chord.Names(), d.holdKeys))
	case in.Kind == m.KeyDown || in.Kind == m.KeyUp:
		return stopped(d.x.KeepKeys(ctx, in.Chord.Names(), in.Kind == m.KeyDown))
	default:
		return stopped(d.whileHolding(ctx, in.Modifiers, d.pointOnScreen))
	}
}

// whileHolding holds keys for the length of an input, but leaves alone those that are down already.
func (d devices) whileHolding(ctx context.Context, keys []string, input func(context.Context) error) error {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(d.in.Screen.Held, key) })
	if len(keys) == 0 {
		return input(ctx)
	}
	if err := d.x.KeepKeys(ctx, keys, true); err != nil {
		return err
	}
	sent := input(ctx)
	return cmp.Or(d.x.KeepKeys(ctx, keys, false), sent)
}

// holdKeys waits while a key_down with seconds has its keys down. It gives up if
// another window gets the keyboard, since a key that is down repeats.
func (d devices) holdKeys(ctx context.Context) error {
	length := time.Duration(*d.in.Seconds * float64(time.Second))
	d.x.LimitHold(length + settle.Hold)
	d.report.Landed = "the keys were pressed, and released early"
	lost := settle.Until(ctx, length, func() bool {
		now, err := d.x.ReceiverOfKeys(ctx)
		return err == nil && now.ID != 0 && now.ID != d.window.WindowID
	})
	if lost {
		return x11.ErrUnfocused
	}
	return ctx.Err()
}

func (d devices) pointOnScreen(ctx context.Context) error {
	points, button := d.in.Screen.Path, buttons[d.in.Button]
	switch d.in.Kind {
	case m.Hover:
		if d.in.Screen.Holding {
			return d.x.Glide(ctx, points[0])
		}
		return d.x.Hover(ctx, x11.Screen, points[0])
	case m.MouseDown:
		return d.x.PressOn(ctx, d.window.Guard, points[0], button)
	case m.Drag:
		if err := d.x.PressOn(ctx, d.window.Guard, points[0], button); err != nil {
			return err
		}
		points = points[1:]
		fallthrough
	case m.MouseUp:
		for _, pixel := range points {
			if err := d.x.Glide(ctx, pixel); err != nil {
				return err
			}
		}
		return d.x.KeepButton(ctx, button, false)
	default:
		return d.x.ClickOn(ctx, d.window.Guard, d.pressAt(points[0]))
	}
}
