package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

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
	reply, err := t.read(ctx, Request{Tool: "zoom", Binding: ToCapture, Args: func(args *Args) {
		space := captured.space
		if isOld(args.catalog) && !space.window.Empty() { // It takes the window's pixels, even when it shrank the screenshot.
			space.driver = size{space.window.Width, space.window.Height}
		}
		x1, y1 := space.toDriver(first)
		x2, y2 := space.toDriver(m.Point{X: last.X + 1, Y: last.Y + 1})
		args.window(&target.window)
		args.Int("x1", x1)
		args.Int("y1", y1)
		args.Int("x2", x2)
		args.Int("y2", y2)
	}})
	if err != nil {
		return m.Result{}, captureFailure(err)
	}
	img, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err == nil {
		img, err = picture.Render(img, nil)
	}
	if err != nil {
		return m.Result{}, refused(m.CodeCaptureFailed, "%v; try a larger region", err)
	}
	return m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Image: img},
		Message: "this image is only for reading; coordinates are still those of the last capture"}, nil
}
