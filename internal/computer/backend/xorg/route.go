package xorg

import (
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Prepare implements surface.Route.
func (b *Backend) Prepare(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	if b.host.Display() == nil {
		return nil, surface.NotMine("there is no X server that the engine may use")
	}
	if in.Kind == m.LaunchApp && in.Raw == nil {
		return b.prepareLaunch(ctx, in)
	}
	act, err := choose(in)
	if err != nil {
		return nil, err
	}
	if in.Screen == nil && !b.Has(ctx, in.Window) {
		return nil, surface.NotMine("the window is on another display")
	}
	// A drag, a hover or an odd click on an element goes by the pixel at its centre.
	for _, spot := range []surface.Spot{in.At, in.To} {
		if spot.Element != nil {
			in.ByPixel = true
			_, err = in.PixelOf(spot)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		return act(b.devices(ctx, in, w, r), ctx)
	}, nil
}

// choose returns the method that carries an input out.
func choose(in *surface.Input) (func(devices, context.Context) error, error) {
	onElement := in.Element != nil
	switch {
	case in.Screen != nil && !in.Screen.Direct:
		return nil, surface.NotMine("the screen is another display's")
	case in.Raw != nil && (in.Kind != m.Type || in.Text == ""):
		return nil, surface.NotMine("it is a raw call")
	case in.Kind == m.CloseWindow:
		return devices.closeWindow, nil
	case in.Kind == m.MoveWindow: // The driver cannot move a maximised window.
		return devices.moveWindow, nil
	case in.Kind == m.Hover && !in.Foreground():
		return nil, surface.NeedsForeground("the pointer moves")
	case !in.Foreground():
		return nil, surface.NotMine("it is for the background")
	case in.Kind == m.Type && !onElement:
		return devices.TypeInput, nil
	case in.Kind == m.Key && !onElement:
		return devices.pressKeys, nil
	case in.Screen != nil:
		return devices.toScreen, nil
	case in.Kind == m.Drag, in.Kind == m.Hover, in.Kind == m.Scroll && !onElement,
		in.Clicks() > 0 && (!onElement || in.Button == "middle" || in.Clicks() == 3 || in.Clicks() == 2 && (in.Button != "left" || len(in.Modifiers) > 0)):
		return devices.point, nil
	default:
		return nil, surface.NotMine("only the driver can reach its element, or do it")
	}
}

func (d devices) point(ctx context.Context) error {
	at, err := d.onScreen(ctx, d.in.At)
	switch {
	case err != nil:
		return err
	case d.in.Kind == m.Hover:
		return d.Hover(ctx, at)
	case d.in.Kind != m.Drag:
		return d.Click(ctx, at)
	}
	to, err := d.onScreen(ctx, d.in.To)
	if err != nil {
		return err
	}
	return d.Drag(ctx, at, to)
}

func (d devices) pressKeys(ctx context.Context) error {
	press := d.x.Key
	if d.in.Screen != nil {
		press = d.x.KeyOn
	}
	guard, err := d.aimKeys(ctx)
	for sent, all := 0, max(d.in.Repeat, 1); err == nil && sent < all; sent++ {
		if sent > 0 {
			d.report.Progress = surface.Progress{Arrived: sent, Sent: sent, All: all, Unit: "presses"}
			err = d.checkKeysGoOn(ctx)
		}
		if err == nil {
			err = press(ctx, guard, d.in.Chord.Names())
		}
	}
	return stopped(err)
}

func (d devices) closeWindow(ctx context.Context) error {
	const patience = 3 * time.Second
	id, before := d.window.WindowID, d.Windows(ctx)
	if err := d.x.CloseWindow(ctx, id); err != nil {
		return stopped(err)
	}
	d.report.Delivery, d.report.Message = m.Delivery{}, "the window was asked to close, and is still open; its app may have a question"
	settle.Until(ctx, patience, func() bool {
		now := d.Windows(ctx)
		if now != nil && now.Find(id) == nil {
			d.report.Effect, d.report.Message = m.EffectConfirmed, ""
			return true
		}
		return slices.ContainsFunc(now, func(w surface.Window) bool { return w.Parent == id && before.Find(w.WindowID) == nil })
	})
	return nil
}

func (d devices) moveWindow(ctx context.Context) error {
	id, wanted := d.window.WindowID, surface.FromRect(*d.in.Region)
	if err := d.x.PlaceWindow(ctx, id, wanted); err != nil {
		return stopped(err)
	}
	d.report.Delivery = m.Delivery{}
	var got image.Rectangle
	arrived := settle.Until(ctx, settle.Answer, func() bool {
		got, _ = d.x.Bounds(ctx, id) // Without them it has not arrived.
		return got == wanted
	})
	if arrived {
		d.report.Effect = m.EffectConfirmed
	} else {
		d.report.Message = fmt.Sprintf("the window manager left it at [%d, %d, %d, %d]", got.Min.X, got.Min.Y, got.Dx(), got.Dy())
	}
	return nil
}
