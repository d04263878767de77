package computer

import (
	"cmp"
	"context"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The whole screen can be the target, in place of a window. Its input is the real
// pointer and keyboard, so it reaches whichever window is under the point or has
// the focus. That window is the input's receiver: the gate is asked about it, and
// the input is not sent if another has taken its place.

// screen is the last capture of the whole screen. It never changes.
type screen struct {
	shown image.Point // the size of the caller's screenshot
	// pixels and units are as in surface.Shot.
	pixels, units image.Point
	maxPixels     int
	direct        bool // it is the screen of the engine's own display
	// unseen is the last input, if the screen has not been still since.
	unseen *pastInput
}

// sourceOf returns who to ask about a screen.
func (t *Tool) sourceOf(s *screen) surface.Screen {
	if s.direct {
		return t.Display
	}
	return t.Driver
}

func (s *screen) toShown(pixel image.Point) m.Point {
	p := surface.Convert(pixel, s.pixels, s.shown)
	return m.Point{X: min(p.X, s.shown.X-1), Y: min(p.Y, s.shown.Y-1)}
}

// captureScreen makes the screen the target.
func (t *Tool) captureScreen(ctx context.Context, a *m.Action) (m.Result, error) {
	if a.Mode == m.ModeAX || a.Query != "" {
		return m.Result{}, surface.NotSent(m.CodeInvalidAction, `the whole screen has no elements; use mode "vision", or capture an app`)
	}
	return observe(t, func() (m.Result, error) {
		if t.View.onScreen() {
			if _, err := t.Host.Connect(ctx); err != nil { // It clears the view if the driver is another.
				return m.Result{}, err
			}
			t.awaitAnswer(ctx)
		}
		s := &screen{maxPixels: a.MaxPixels, direct: t.mayShootDirectly(ctx)}
		t.forget()
		img, err := t.shoot(ctx, s)
		if err != nil {
			return m.Result{}, err
		}
		res := m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Mode: m.ModeVision, App: "screen", Width: s.shown.X, Height: s.shown.Y}}
		if s.direct = s.direct || t.isOwnScreen(ctx, s.pixels); s.direct {
			res.Route = surface.RouteX11
		}
		if err := t.show(&res.Screen, img, nil, a); err != nil {
			return m.Result{}, err
		}
		res.Notes = t.offerSecretsOnScreen(ctx)
		t.View.screen, t.View.stale, t.View.touched = s, false, false
		return res, nil
	})
}

// mayShootDirectly reports whether the display, which is quicker than the driver, is known to have
// the same screen. On a shared desktop that takes a first picture by the driver, for its size.
func (t *Tool) mayShootDirectly(ctx context.Context) bool {
	switch {
	case t.View.onScreen():
		return t.View.screen.direct
	case !t.Private:
		return false
	}
	if _, err := t.Host.Connect(ctx); err != nil {
		return false
	}
	size, err := t.Display.Size(ctx)
	return err == nil && t.isOwnScreen(ctx, size)
}

// shoot measures s, and returns its screenshot.
func (t *Tool) shoot(ctx context.Context, s *screen) (*m.Image, error) {
	shot, err := t.coveredShot(ctx, s)
	if err != nil {
		return nil, err
	}
	s.pixels, s.units, s.shown = shot.Size, shot.Units, image.Pt(picture.FitArea(shot.Size.X, shot.Size.Y, s.maxPixels))
	return shot.Scale(image.Rectangle{Max: s.pixels}, s.shown)
}

// isOwnScreen reports whether the driver's screen is the display's, and its colours can be read.
func (t *Tool) isOwnScreen(ctx context.Context, size image.Point) bool {
	own, _ := t.Display.Size(ctx)
	return own == size && surface.Digest(ctx, t.Display, image.Rect(0, 0, 1, 1)) != 0 && surface.ShareDisplay(ctx, t.Driver, t.Display)
}

// currentScreen returns the screen if it is the target, under the driver that is running now.
func (t *Tool) currentScreen(ctx context.Context, p *action.Plan) (*screen, error) {
	switch {
	case !t.View.onScreen():
		return nil, t.View.Holds(surface.ToScreen)
	case p.App != "" && !action.MeansScreen(p.App) || p.PID != 0 || p.WindowID != 0 || p.BringToFront:
		return nil, surface.NotSent(m.CodeInputTargetMismatch, "the action names a window, and the target is the whole screen; capture the window that you mean first")
	case p.Element != nil || p.FromElement != nil || p.ToElement != nil:
		return nil, surface.NotSent(m.CodeElementNotFound, "the whole screen has no elements; give a coordinate, or capture an app")
	}
	if _, err := t.Host.Connect(ctx); err != nil {
		return nil, err
	}
	return t.View.screen, t.View.Holds(surface.ToScreen)
}

// zoomScreen crops a new screenshot, since the driver zooms only into windows.
func (t *Tool) zoomScreen(ctx context.Context, p *action.Plan, region image.Rectangle) (*m.Image, error) {
	const mostEnlarged = 4
	s, err := t.currentScreen(ctx, p)
	if err != nil {
		return nil, err
	}
	if !region.In(image.Rectangle{Max: s.shown}) {
		return nil, surface.NotSent(m.CodeOutOfBounds, "the region reaches outside the %dx%d screenshot", s.shown.X, s.shown.Y)
	}
	t.awaitAnswer(ctx)
	shot, err := t.coveredShot(ctx, s)
	if err != nil || shot.Size != s.pixels {
		return nil, cmp.Or(err, errScreenResized)
	}
	area := surface.ConvertRect(region, s.shown, s.pixels)
	scale := min(float64(s.shown.X)/float64(area.Dx()), float64(s.shown.Y)/float64(area.Dy()), mostEnlarged)
	return shot.Scale(area, image.Pt(max(1, int(scale*float64(area.Dx()))), max(1, int(scale*float64(area.Dy())))))
}

var errScreenResized = surface.TargetChanged("the screen has changed its size since its capture")

func (t performer) CursorPosition(ctx context.Context, _ *action.Plan) (m.Result, error) {
	s, err := t.currentScreen(ctx, &action.Plan{})
	if err != nil {
		return m.Result{}, err
	}
	at, err := t.pointerPixel(ctx, s)
	return m.Result{OK: true, Outcome: m.Delivered, Pointer: new(s.toShown(at))}, err
}

func (t *Tool) pointerPixel(ctx context.Context, s *screen) (image.Point, error) {
	at, err := t.sourceOf(s).Pointer(ctx)
	if err == nil && !at.In(image.Rectangle{Max: s.units}) {
		err = surface.NotSent(m.CodeOutOfBounds, "the pointer is on another display; give a coordinate")
	}
	return surface.Convert(at, s.units, s.pixels), err
}
