package cua

import (
	"context"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Picture implements surface.Driver, in one of the two ways that leave tokens usable.
func (b *Backend) Picture(ctx context.Context, w surface.Window) (*m.Image, error) {
	catalog, err := b.host.Connect(ctx)
	if err != nil {
		return nil, err
	}
	req := driver.Request{Tool: "verify_state", Binding: surface.ToCapture, Args: func(a *driver.Args) {
		a.Window(w)
		a.Raw("expect", []byte(`[{"window":{"exists":true}}]`))
		a.Set("timeout_ms", 0)
		a.Set("stable_samples", 1)
		a.Set("include_screenshot", true)
	}}
	if catalog.Accepts("get_window_state", "display_only") {
		req.Tool, req.Args = "get_window_state", func(a *driver.Args) {
			a.Window(w)
			a.Set("display_only", true)
			a.Set("include_accessibility_tree", false)
			a.Set(driver.ImageLimit, 0) // At the screen's own resolution.
		}
	}
	reply, err := b.read(ctx, req)
	if err != nil {
		return nil, b.explain(ctx, w, err)
	}
	whole, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err != nil {
		return nil, surface.Refused(m.CodeCaptureFailed, "%v; %s", err, whyNoPicture(b.OS))
	}
	return whole, nil
}

// Zoom implements surface.Driver.
func (b *Backend) Zoom(ctx context.Context, w surface.Window, space surface.Space, region image.Rectangle) (*m.Image, error) {
	tooSmall := func(img *m.Image, err error) (*m.Image, error) {
		if err != nil {
			return nil, surface.Refused(m.CodeCaptureFailed, "%v; try a larger region", err)
		}
		return img, nil
	}
	if b.OS != "linux" { // On macOS 0.21 crops the wrong area, and Windows refuses a region over 500 px.
		whole, err := b.Picture(ctx, w)
		if err != nil {
			return nil, err
		}
		return tooSmall(picture.Crop(whole, surface.ConvertRect(region, space.Shown, image.Pt(whole.Width, whole.Height))))
	}
	reply, err := b.read(ctx, driver.Request{Tool: "zoom", Binding: surface.ToCapture, Args: func(a *driver.Args) {
		if isOld(a.Catalog()) && !space.Area.Empty() { // It takes the window's pixels, even when it shrank the screenshot.
			space.Driver = space.Area.Size()
		}
		from, to := space.ToDriver(m.Point(region.Min)), space.ToDriver(m.Point(region.Max))
		a.Window(w)
		a.Set("x1", from.X)
		a.Set("y1", from.Y)
		a.Set("x2", to.X)
		a.Set("y2", to.Y)
	}})
	if err != nil {
		return nil, b.explain(ctx, w, err)
	}
	img, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err != nil {
		return tooSmall(nil, err)
	}
	return tooSmall(picture.Render(img, image.Pt(picture.Fit(img.Width, img.Height)), nil))
}
