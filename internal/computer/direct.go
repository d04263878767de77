package computer

import (
	"context"
	"errors"
	"image"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// On X11 the engine gives foreground keys, text, scrolls, drags and pixel clicks to the server
// itself. The driver takes no account of the keyboard's layout, types on when its
// window has gone, and waits most of a second after each input.

// routeDirect is the Route of such input.
const routeDirect = "x11"

var buttons = map[string]x11.Button{"left": x11.Left, "middle": x11.Middle, "right": x11.Right, "back": x11.Back, "forward": x11.Forward}

// targetIsOnDisplay reports whether the target is a window of the engine's own X
// display. It is not if the driver's command leads to another machine.
func (t *Tool) targetIsOnDisplay(ctx context.Context) bool {
	display, target := t.Host.Display(), t.View.target
	if display == nil || target == nil {
		return false
	}
	has, _ := display.Has(ctx, target.WindowID, target.PID) // A server that does not answer is left to the driver.
	return has
}

// sendKey presses a chord. Only the driver can give an element the focus.
func (t *Tool) sendKey(ctx context.Context, c *change) m.Result {
	if c.Delivery != m.Foreground || c.spot.element != nil || !t.targetIsOnDisplay(ctx) {
		return t.sendRequest(ctx, c)
	}
	window := t.View.target.WindowID
	return t.direct(ctx, c, func(in *x11.Input) error {
		if err := t.focusSpot(ctx, in, c); err != nil {
			return err
		}
		return afterClick(c, in.Key(ctx, window, c.Chord.Names()))
	})
}

// sendClicks returns the sender of a click that presses its button count times.
func (t *Tool) sendClicks(count int) sender {
	return func(ctx context.Context, c *change) m.Result {
		if c.Delivery != m.Foreground || c.spot.pixel == nil || !t.targetIsOnDisplay(ctx) {
			return t.sendRequest(ctx, c)
		}
		return t.direct(ctx, c, func(in *x11.Input) error {
			return t.clickPixel(ctx, in, *c.spot.pixel, x11.Click{Button: buttons[c.Button], Count: count, Modifiers: c.Modifiers})
		})
	}
}

// directOr makes the builder of a scroll or a drag. send takes it where the engine
// may, and it goes by pixels. That also spares it the modifiers that a driver loses.
func (t *Tool) directOr(send sender, byDriver builder) builder {
	return func(ctx context.Context, c *change, catalog *driverio.Catalog) (Request, error) {
		if c.Delivery != m.Foreground || c.Element != nil || !t.targetIsOnDisplay(ctx) {
			return byDriver(ctx, c, catalog)
		}
		c.send, c.spot = send, spot{pixel: c.Coordinate}
		_, err := driverKeys(t.OS, c.Modifiers)
		if err == nil && c.drags() {
			_, _, err = t.View.capture.endsOf(c)
		}
		return Request{}, err
	}
}

func (t *Tool) sendScroll(ctx context.Context, c *change) m.Result {
	window, turn := t.View.target.WindowID, x11.Click{Button: wheel[c.Direction], Count: c.Amount, Modifiers: c.Modifiers}
	return t.direct(ctx, c, func(in *x11.Input) error {
		if c.spot.pixel != nil {
			return t.clickPixel(ctx, in, *c.spot.pixel, turn)
		}
		bounds, err := in.Bounds(ctx, window)
		if err != nil {
			return err
		}
		turn.At = bounds.Min.Add(bounds.Size().Div(2))
		return in.Click(ctx, window, turn)
	})
}

func (t *Tool) sendDrag(ctx context.Context, c *change) m.Result {
	window := t.View.target.WindowID
	from, to, _ := t.View.capture.endsOf(c) // The builder has checked them.
	return t.direct(ctx, c, func(in *x11.Input) error {
		start, err := t.onScreen(ctx, in, from)
		if err != nil {
			return err
		}
		end, err := t.onScreen(ctx, in, to)
		if err != nil {
			return err
		}
		return in.Drag(ctx, window, x11.Click{At: start, Button: buttons[c.Button], Modifiers: c.Modifiers}, end)
	})
}

// focusSpot gives the target the keyboard, and clicks c's pixel if it has one.
func (t *Tool) focusSpot(ctx context.Context, in *x11.Input, c *change) error {
	if err := in.Focus(ctx, t.View.target.WindowID); err != nil || c.spot.pixel == nil {
		return err
	}
	pixel := *c.spot.pixel
	if c.raw != nil { // Its pixels are the driver's.
		pixel = t.View.capture.space.fromDriver(pixel)
	}
	return t.clickPixel(ctx, in, pixel, x11.Click{Button: x11.Left, Count: 1})
}

// afterClick keeps a stop that came after focusSpot's click from saying that nothing was sent.
func afterClick(c *change, err error) error {
	if stop, stopped := errors.AsType[x11.Stop](err); stopped && c.spot.pixel != nil {
		return partly("the coordinate was clicked, and nothing more was sent: %v", stop)
	}
	return err
}

func (t *Tool) clickPixel(ctx context.Context, in *x11.Input, pixel m.Point, click x11.Click) (err error) {
	click.At, err = t.onScreen(ctx, in, pixel)
	if err != nil {
		return err
	}
	return in.Click(ctx, t.View.target.WindowID, click)
}

// onScreen finds a pixel of the capture, wherever the window has moved since.
func (t *Tool) onScreen(ctx context.Context, in *x11.Input, pixel m.Point) (image.Point, error) {
	space := t.View.capture.space
	shown, err := in.Bounds(ctx, t.View.target.WindowID)
	if space.window != space.frame { // The capture took in popups too.
		shown = fromRect(space.window).Add(shown.Min.Sub(fromRect(space.frame).Min))
	}
	return shown.Min.Add(image.Pt(rescale(pixel.X, shown.Dx(), space.shown.width), rescale(pixel.Y, shown.Dy(), space.shown.height))), err
}

// direct sends input to the X server. An x11.Stop from send means that nothing was sent.
func (t *Tool) direct(ctx context.Context, c *change, send func(*x11.Input) error) m.Result {
	err := t.Host.Direct(ctx, c.binding(), func(in *x11.Input) error {
		err := send(in)
		if stop, stopped := errors.AsType[x11.Stop](err); stopped {
			return notSent(stopCode(stop), "%v, so the action was not sent", stop)
		}
		return err
	})
	res := m.Result{OK: true, Outcome: m.Delivered, Effect: m.EffectUnverifiable}
	if err != nil {
		res = t.failedInput(c, err)
	}
	if res.Outcome != m.NotSent {
		res.Route, res.Delivery.Mode = routeDirect, m.Foreground
	}
	advise(&res)
	return res
}

func stopCode(stop x11.Stop) m.Code {
	if stop == x11.ErrNoKey {
		return m.CodeUnsupported
	}
	return m.CodeTargetChanged
}

// partly is the error of an input that was stopped after some of it had landed.
func partly(format string, args ...any) *m.Error {
	err := notSent(m.CodeTargetChanged, format, args...)
	err.Outcome = m.Delivered
	return err
}

// failedInput is Failed for an input that may have been stopped part of the way.
func (t *Tool) failedInput(c *change, err error) m.Result {
	res := Failed(c.Kind, err)
	if res.Outcome == m.Delivered {
		res.Effect = m.EffectPartial
		t.View.RequireCapture()
		advise(&res)
	}
	return res
}
