package computer

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The whole screen can be the target, in place of a window. Its input is the real
// pointer and keyboard, so it reaches whichever window is under the point or has
// the focus. That window is the input's receiver: the gate is asked about it, and
// the input is not sent if another has taken its place.
//
// On X11 the engine gives such input to the server itself. Elsewhere it uses the
// driver's scope "desktop", which lacks some of it.

// screen is the last capture of the whole screen. It never changes.
type screen struct {
	shown  image.Point // the size of the caller's screenshot
	pixels image.Point // the size of the full screenshot, in which input is aimed
	// units is the size in which windows and the pointer are placed. On a Retina
	// display it is half of pixels.
	units     image.Point
	maxPixels int
	direct    bool // it is the screen of the engine's own X display
	// unseen is the last input, if the screen has not been still since.
	unseen *pastInput
}

func convert(p, from, to image.Point) image.Point {
	return image.Pt(rescale(p.X, to.X, from.X), rescale(p.Y, to.Y, from.Y))
}

// toPixel converts a caller's point, which must be on the screen.
func (s *screen) toPixel(p m.Point) (image.Point, error) {
	if !image.Point(p).In(image.Rectangle{Max: s.shown}) {
		return image.Point{}, notSent(m.CodeOutOfBounds, "[%d, %d] is outside the %dx%d screenshot", p.X, p.Y, s.shown.X, s.shown.Y)
	}
	return convert(image.Point(p), s.shown, s.pixels), nil
}

func (s *screen) toShown(pixel image.Point) m.Point {
	p := convert(pixel, s.pixels, s.shown)
	return m.Point{X: min(p.X, s.shown.X-1), Y: min(p.Y, s.shown.Y-1)}
}

// captureScreen makes the screen the target.
func (t *Tool) captureScreen(ctx context.Context, a *m.Action) (m.Result, error) {
	if a.Mode == m.ModeAX || a.Query != "" {
		return m.Result{}, notSent(m.CodeInvalidAction, `the whole screen has no elements; use mode "vision", or capture an app`)
	}
	return observe(t, func(t *Tool) (m.Result, error) {
		if t.View.onScreen() {
			if _, err := t.Host.Connect(ctx); err != nil { // It clears the view if the driver is another.
				return m.Result{}, err
			}
			t.awaitAnswer(ctx)
		}
		direct := t.View.onScreen() && t.View.screen.direct
		t.forget()
		shoot := t.shootByDriver
		if direct {
			shoot = t.shootDirectly
		}
		s := &screen{maxPixels: a.MaxPixels, direct: direct}
		img, err := shoot(ctx, s)
		if err != nil {
			return m.Result{}, err
		}
		res := m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Mode: m.ModeVision, App: "screen", Width: s.shown.X, Height: s.shown.Y}}
		if s.direct {
			res.Route = routeDirect
		}
		if err := t.show(&res.Screen, img, a); err != nil {
			return m.Result{}, err
		}
		t.View.screen, t.View.stale = s, false
		return res, nil
	})
}

// captureScreenAfter is captureAfter for the screen.
func (t *Tool) captureScreenAfter(ctx context.Context, a m.Action, res *m.Result) {
	a.MaxPixels = t.View.screen.maxPixels
	seen, err := t.captureScreen(ctx, &a)
	if err != nil {
		res.Notes = append(res.Notes, "the capture after it failed: "+Failed(m.Capture, err).Message)
		return
	}
	t.noticeWindows(ctx, res, false)
	res.Screen, res.Verdict.Hint = seen.Screen, "" // The hint asks for the capture that is now here.
}

func (s *screen) measure(pixels, units image.Point) {
	s.pixels, s.units = pixels, units
	s.shown.X, s.shown.Y = picture.FitArea(pixels.X, pixels.Y, s.maxPixels)
}

// shootDirectly measures s, and returns its screenshot. It saves a step a quarter
// of its time, and is used once the driver has shown the same screen.
func (t *Tool) shootDirectly(ctx context.Context, s *screen) (*m.Image, error) {
	size, err := t.Host.Display().Size(ctx)
	if err != nil {
		return nil, t.displayFailure(ctx, err)
	}
	s.measure(size, size)
	shot, err := t.Host.Display().Picture(ctx, image.Rectangle{Max: size})
	if err != nil {
		return nil, t.displayFailure(ctx, err)
	}
	return picture.Scale(shot, shot.Rect, s.shown)
}

func (t *Tool) displayFailure(ctx context.Context, cause error) error {
	if err := t.Host.Sleep(ctx, 0); err != nil {
		return err
	}
	failure := notSent(m.CodeDriverUnavailable, "the screen could not be looked at: %v", cause)
	failure.Cause = cause
	return failure
}

// shootByDriver measures s, and returns its screenshot.
func (t *Tool) shootByDriver(ctx context.Context, s *screen) (*m.Image, error) {
	img, units, err := t.desktopState(ctx)
	if err != nil {
		return nil, err
	}
	s.measure(image.Pt(img.Width, img.Height), units)
	s.direct = t.isOwnScreen(ctx, s.pixels)
	if s.shown == s.pixels {
		return img, nil
	}
	shot, err := picture.Decode(img)
	if err != nil {
		return nil, refused(m.CodeCaptureFailed, "%v; capture again", err)
	}
	return picture.Scale(shot, shot.Bounds(), s.shown)
}

// desktopState asks for the screen at its full size. After a shrunk one the
// driver would scale the points that it is given, but not those that it reports.
func (t *Tool) desktopState(ctx context.Context) (img *m.Image, units image.Point, err error) {
	req := Request{Tool: "get_desktop_state", Args: func(args *Args) {
		if args.Accepts(imageLimit) {
			args.Int(imageLimit, 0)
		}
	}}
	reply, err := t.read(ctx, req)
	if answered(err) && strings.Contains(err.Error(), "capture_scope") {
		reply, err = t.readInDesktopScope(ctx, req)
	}
	if err != nil {
		return nil, units, t.captureFailure(err)
	}
	st, fields := decodeState(reply, 0), structure(reply)
	if st.image == nil {
		return nil, units, refused(m.CodeCaptureFailed, "%v; %s", st.imageErr, whyNoPicture(t.OS))
	}
	units = image.Pt(int(number(fields.Get("screen_width"))), int(number(fields.Get("screen_height"))))
	if min(units.X, units.Y) <= 0 {
		units = image.Pt(st.image.Width, st.image.Height)
	}
	return st.image, units, nil
}

// isOwnScreen reports whether the driver's screen is that of the engine's X
// display. It is not if the driver's command leads to another machine.
func (t *Tool) isOwnScreen(ctx context.Context, size image.Point) bool {
	display := t.Host.Display()
	if display == nil {
		return false
	}
	if corner, err := display.Picture(ctx, image.Rect(0, 0, 1, 1)); corner == nil || err != nil { // Its colours cannot be read.
		return false
	}
	if own, _ := display.Size(ctx); own != size {
		return false
	}
	hadWindows := slices.ContainsFunc(t.xWindows(ctx), func(w x11.Window) bool { return w.Shown && w.Kind == x11.Ordinary && w.PID > 0 })
	reply, err := t.read(ctx, Request{Tool: "list_windows"})
	if err != nil {
		return false
	}
	listed := decodeWindows(structure(reply))
	return len(listed) == 0 && !hadWindows || slices.ContainsFunc(listed, func(w window) bool {
		has, _ := display.Has(ctx, w.WindowID, w.PID)
		return has
	})
}

// currentScreen returns the screen if it is the target, under the driver that is running now.
func (t *Tool) currentScreen(ctx context.Context) (*screen, error) {
	if err := t.View.Holds(ToScreen); err != nil {
		return nil, err
	}
	if _, err := t.Host.Connect(ctx); err != nil {
		return nil, err
	}
	return t.View.screen, t.View.Holds(ToScreen)
}

// zoomScreen crops a new screenshot, since the driver zooms only into windows.
func (t *Tool) zoomScreen(ctx context.Context, region m.Rect) (m.Result, error) {
	const mostEnlarged = 4
	s, err := t.currentScreen(ctx)
	if err != nil {
		return m.Result{}, err
	}
	asked := image.Rect(region.X, region.Y, region.X+region.Width, region.Y+region.Height)
	if !asked.In(image.Rectangle{Max: s.shown}) {
		return m.Result{}, notSent(m.CodeOutOfBounds, "the region reaches outside the %dx%d screenshot", s.shown.X, s.shown.Y)
	}
	t.awaitAnswer(ctx)
	area := image.Rectangle{Min: convert(asked.Min, s.shown, s.pixels), Max: convert(asked.Max, s.shown, s.pixels)}
	shot, err := t.pictureOf(ctx, s, area)
	if err != nil {
		return m.Result{}, err
	}
	scale := min(float64(s.shown.X)/float64(area.Dx()), float64(s.shown.Y)/float64(area.Dy()), mostEnlarged)
	img, err := picture.Scale(shot, area, image.Pt(max(1, int(scale*float64(area.Dx()))), max(1, int(scale*float64(area.Dy())))))
	return m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Image: img}, Message: onlyForReading}, err
}

// pictureOf returns a picture that has at least this area of the screen.
func (t *Tool) pictureOf(ctx context.Context, s *screen, area image.Rectangle) (image.Image, error) {
	if s.direct {
		shot, err := t.Host.Display().Picture(ctx, area)
		if err != nil {
			return nil, t.displayFailure(ctx, err)
		}
		return shot, nil
	}
	img, _, err := t.desktopState(ctx)
	if err != nil {
		return nil, err
	}
	if image.Pt(img.Width, img.Height) != s.pixels {
		return nil, errScreenResized
	}
	return picture.Decode(img)
}

var errScreenResized = targetChanged("the screen has changed its size since its capture")

func (t performer) CursorPosition(ctx context.Context, _ *action.Plan) (m.Result, error) {
	s, err := t.currentScreen(ctx)
	if err != nil {
		return m.Result{}, err
	}
	at, err := t.pointerPixel(ctx, s)
	return m.Result{OK: true, Outcome: m.Delivered, Pointer: new(s.toShown(at))}, err
}

func (t *Tool) pointerPixel(ctx context.Context, s *screen) (image.Point, error) {
	if s.direct {
		at, err := t.Host.Display().Pointer(ctx)
		if err != nil {
			return at, t.displayFailure(ctx, err)
		}
		return at, nil
	}
	reply, err := t.read(ctx, Request{Tool: "get_cursor_position", Binding: ToScreen})
	if err != nil {
		return image.Point{}, err
	}
	at := image.Pt(int(number(structure(reply).Get("x"))), int(number(structure(reply).Get("y"))))
	if !at.In(image.Rectangle{Max: s.units}) {
		return at, notSent(m.CodeOutOfBounds, "the pointer is on another display; give a coordinate")
	}
	return convert(at, s.units, s.pixels), nil
}

// readInDesktopScope serves a driver that shows the screen only under a setting.
func (t *Tool) readInDesktopScope(ctx context.Context, req Request) (driverio.Reply, error) {
	config, err := t.read(ctx, Request{Tool: "get_config"})
	if err != nil {
		return driverio.Reply{}, err
	}
	setScope := func(ctx context.Context, scope string) error {
		_, err := t.read(ctx, Request{Tool: "set_config", Args: func(a *Args) {
			a.Text("key", "capture_scope")
			a.Text("value", scope)
		}})
		return err
	}
	if err := setScope(ctx, "desktop"); err != nil {
		return driverio.Reply{}, err
	}
	reply, err := t.read(ctx, req)
	if old := structure(config).Get("capture_scope").Text(); old != "" {
		t.Host.WhenOver(func() {
			if err := setScope(context.WithoutCancel(ctx), old); err != nil {
				t.Log.Warn("could not restore the driver's capture scope", "session", t.Session)
			}
		})
	}
	return reply, err
}
