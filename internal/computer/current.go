package computer

import (
	"context"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

// currentPicture shows an approver the target as it is now, at the size of the
// last capture, whose elements and pixels stay usable. It returns nil if it
// cannot: no picture is better than an old one, or than a misplaced outline.
func (t *Tool) currentPicture(ctx context.Context) (img *m.Image) {
	kept, view := t.Host.Kept(), *t.View
	switch {
	case kept == nil:
	case !view.touched:
		img = kept
		if view.capture != nil && kept.Width != view.capture.space.shown.width {
			img, _ = picture.Render(kept, nil)
		}
	case view.onScreen() && view.screen.direct:
		img, _ = t.shootDirectly(ctx, new(*view.screen))
	case view.onScreen():
		img, _ = t.shootByDriver(ctx, new(*view.screen))
	case view.capture != nil:
		img, _ = t.shootWindow(ctx, &view.target.window, view.capture.space)
	}
	return img
}

func (t *Tool) shootWindow(ctx context.Context, w *window, space space) (*m.Image, error) {
	size := image.Pt(space.shown.width, space.shown.height)
	if at := sceneOf(t.xWindows(ctx), w.WindowID); at != nil && at.Shown && !at.covered {
		corner := at.Bounds.Min.Add(image.Pt(space.window.X-space.frame.X, space.window.Y-space.frame.Y)) // It may have moved.
		shot, err := t.Host.Display().Picture(ctx, image.Rect(0, 0, space.window.Width, space.window.Height).Add(corner))
		if err != nil {
			return nil, err
		}
		return picture.Scale(shot, shot.Rect, size)
	}
	if space.frame != space.window { // The driver's picture would lack the popups.
		return nil, picture.ErrNoImage
	}
	whole, err := t.pictureByDriver(ctx, w)
	if err != nil || image.Pt(whole.Width, whole.Height) == size {
		return whole, err
	}
	shot, err := picture.Decode(whole)
	if err != nil {
		return nil, err
	}
	return picture.Scale(shot, shot.Bounds(), size)
}
