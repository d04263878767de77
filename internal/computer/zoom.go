package computer

import (
	"context"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

const onlyForReading = "this image is only for reading; coordinates are still those of the last capture"

func (t performer) Zoom(ctx context.Context, p *action.Plan) (m.Result, error) {
	target, err := t.watched(&p.Action, ToCapture)
	if err != nil {
		return m.Result{}, err
	}
	captured, r := t.View.capture, p.Region
	first, last := m.Point{X: r.X, Y: r.Y}, m.Point{X: r.X + r.Width - 1, Y: r.Y + r.Height - 1}
	for _, corner := range []m.Point{first, last} {
		if err := captured.checkPixel(corner); err != nil {
			return m.Result{}, err
		}
	}
	zoom := t.zoomByDriver
	if t.OS != "linux" { // On macOS 0.21 crops the wrong area, and Windows refuses a region over 500 px.
		zoom = t.zoomByCropping
	}
	img, err := zoom(ctx, &target.window, captured.space, image.Rect(first.X, first.Y, last.X+1, last.Y+1))
	if err != nil {
		return m.Result{}, err
	}
	return m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Image: img}, Message: onlyForReading}, nil
}

// pictureByDriver takes a new picture in one of the two ways that leave the last
// capture's elements usable.
func (t *Tool) pictureByDriver(ctx context.Context, w *window) (*m.Image, error) {
	catalog, err := t.Host.Connect(ctx)
	if err != nil {
		return nil, err
	}
	req := Request{Tool: "verify_state", Binding: ToCapture, Args: func(a *Args) {
		a.window(w)
		a.Raw("expect", []byte(`[{"window":{"exists":true}}]`))
		a.Int("timeout_ms", 0)
		a.Int("stable_samples", 1)
		a.Bool("include_screenshot", true)
	}}
	if catalog.Accepts("get_window_state", "display_only") {
		req.Tool, req.Args = "get_window_state", func(a *Args) {
			a.window(w)
			a.Bool("display_only", true)
			a.Bool("include_accessibility_tree", false)
			a.Int(imageLimit, 0) // At the screen's own resolution.
		}
	}
	reply, err := t.read(ctx, req)
	if err != nil {
		return nil, t.captureFailure(err)
	}
	whole, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err != nil {
		return nil, refused(m.CodeCaptureFailed, "%v; %s", err, whyNoPicture(t.OS))
	}
	return whole, nil
}

func (t *Tool) zoomByCropping(ctx context.Context, w *window, space space, region image.Rectangle) (*m.Image, error) {
	whole, err := t.pictureByDriver(ctx, w)
	if err != nil {
		return nil, err
	}
	inWhole := func(p image.Point) image.Point {
		return image.Pt(rescale(p.X, whole.Width, space.shown.width), rescale(p.Y, whole.Height, space.shown.height))
	}
	img, err := picture.Crop(whole, image.Rectangle{Min: inWhole(region.Min), Max: inWhole(region.Max)})
	if err != nil {
		return nil, refused(m.CodeCaptureFailed, "%v; try a larger region", err)
	}
	return img, nil
}

func (t *Tool) zoomByDriver(ctx context.Context, w *window, space space, region image.Rectangle) (*m.Image, error) {
	reply, err := t.read(ctx, Request{Tool: "zoom", Binding: ToCapture, Args: func(args *Args) {
		if isOld(args.catalog) && !space.window.Empty() { // It takes the window's pixels, even when it shrank the screenshot.
			space.driver = size{space.window.Width, space.window.Height}
		}
		x1, y1 := space.toDriver(m.Point(region.Min))
		x2, y2 := space.toDriver(m.Point(region.Max))
		args.window(w)
		args.Int("x1", x1)
		args.Int("y1", y1)
		args.Int("x2", x2)
		args.Int("y2", y2)
	}})
	if err != nil {
		return nil, t.captureFailure(err)
	}
	img, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err == nil {
		img, err = picture.Render(img, nil)
	}
	if err != nil {
		return nil, refused(m.CodeCaptureFailed, "%v; try a larger region", err)
	}
	return img, nil
}
