package computer

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/secret"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file paints over secrets in pictures. Each window that may show
// one is read before the picture is taken and after, since it may change meanwhile.

// tallestTitleBar is how far above a window its manager may draw its title, in pixels.
const tallestTitleBar = 64

var everywhere = image.Rect(math.MinInt16, math.MinInt16, math.MaxInt16, math.MaxInt16)

// secretAreasOf returns where a window may show a secret. That is all of it, if it took one and cannot be read.
func (t *Tool) secretAreasOf(ctx context.Context, w surface.Window) []image.Rectangle {
	mask, s := t.mask(), t.readWithoutDriver(ctx, w)
	unread := s == nil || len(s.Elements) == 0 || s.Hidden || s.Slow || s.Truncated
	switch {
	case mask.Text(w.Title) != w.Title:
		return []image.Rectangle{w.Bounds.Union(w.Bounds.Sub(image.Pt(0, tallestTitleBar)))}
	case unread && mask.Has(func(f secret.Field) bool { return f.Window == w.WindowID }):
		return []image.Rectangle{w.Bounds}
	case s == nil:
		return nil
	}
	s.Elements = append(s.Elements, s.Inert...)
	return t.maskSnapshot(w, s)
}

// secretAreas returns where the screen may show a secret: in a window and those in front of it or, for 0, in any.
// A file that needs a grant counts as one.
func (t *Tool) secretAreas(ctx context.Context, window int64) []image.Rectangle {
	mask, areas := t.mask(), t.fileAreas(ctx, window)
	if mask.IsZero() {
		return areas
	}
	all := t.Display.Windows(ctx)
	if all == nil {
		var err error
		if all, err = t.Driver.Windows(ctx, 0, false); err != nil {
			return []image.Rectangle{everywhere}
		}
	}
	for _, w := range all.Open() {
		// Reading each of a person's own windows would make every picture of a shared screen slow.
		mayShow := t.Private || mask.Text(w.Title) != w.Title || mask.Has(func(f secret.Field) bool { return f.PID == w.PID })
		if w.WindowID == window || w.OnScreen && mayShow {
			areas = append(areas, t.secretAreasOf(ctx, w)...)
		}
		if w.WindowID == window {
			break
		}
	}
	return slices.DeleteFunc(areas, image.Rectangle.Empty)
}

// cover paints over the secrets in a picture of an area of the screen. before is where they were before it was taken.
func (t *Tool) cover(ctx context.Context, img *m.Image, of image.Rectangle, window int64, before []image.Rectangle) (*m.Image, error) {
	if img == nil {
		return nil, nil
	}
	const margin = 3
	size := image.Pt(img.Width, img.Height)
	var areas []image.Rectangle
	for _, area := range slices.Concat(before, t.secretAreas(ctx, window)) {
		switch {
		case area.Empty():
		case of.Empty():
			areas = append(areas, image.Rectangle{Max: size})
		case area.Overlaps(of):
			areas = append(areas, surface.ConvertRect(area.Inset(-margin).Intersect(of).Sub(of.Min), of.Size(), size))
		}
	}
	if areas == nil {
		return img, nil
	}
	covered, err := picture.Cover(img, areas)
	if err != nil {
		return nil, surface.Refused(m.CodeCaptureFailed, "%v; capture again", err)
	}
	return covered, nil
}

// coveredShot is a screenshot whose secrets have been painted over.
func (t *Tool) coveredShot(ctx context.Context, s *screen) (surface.Shot, error) {
	before := t.secretAreas(ctx, 0)
	shot, err := t.sourceOf(s).Screenshot(ctx)
	if err != nil || t.mask().IsZero() && before == nil && t.fileAreas(ctx, 0) == nil {
		return shot, err
	}
	whole, err := shot.Scale(image.Rectangle{Max: shot.Size}, shot.Size)
	if err == nil {
		shot.File, err = t.cover(ctx, whole, image.Rectangle{Max: shot.Units}, 0, before)
	}
	return shot, err
}

// coveredWindow is shootWindow with the secrets painted over.
func (t *Tool) coveredWindow(ctx context.Context, w surface.Window, space surface.Space) (*m.Image, error) {
	before := t.secretAreas(ctx, w.WindowID)
	img, err := t.shootWindow(ctx, w, space)
	if err != nil || t.mask().IsZero() && before == nil {
		return img, err
	}
	if now, _ := t.Driver.Locate(ctx, w); now != nil && now.Bounds.Size() == space.Frame.Size() {
		space = space.MovedTo(now.Bounds)
	} else {
		space.Area = image.Rectangle{} // Nothing in the picture can be placed.
	}
	return t.cover(ctx, img, space.Area, w.WindowID, before)
}

// coveredZoom enlarges a part of a covered picture, since the driver's own zoom cannot be placed exactly.
func (t *Tool) coveredZoom(ctx context.Context, w surface.Window, space surface.Space, region image.Rectangle) (*m.Image, error) {
	img, err := t.coveredWindow(ctx, w, space)
	if err != nil {
		return nil, err
	}
	return surface.Shot{File: img, Size: space.Shown}.Scale(region, image.Pt(picture.Fit(2*region.Dx(), 2*region.Dy())))
}

// textReads are the driver's reads that tell what a window says.
var textReads = []string{"get_window_state", "verify_state", "get_browser_state", "parse_visual_regions", "page"}

// withholdRaw drops a raw call's picture once a secret has been entered, since nothing says what it shows.
// While one is on the screen it drops a window's text too, whose parts are in no order that the mask could follow.
func (t *Tool) withholdRaw(ctx context.Context, call *m.RawCall, res *m.Result) {
	if t.mask().IsZero() {
		return
	}
	t.Host.Keep(nil)
	if res.Image != nil {
		res.Image, res.Notes = nil, append(res.Notes, "the picture is withheld, since a secret has been entered; use capture")
	}
	if res.OK && slices.Contains(textReads, call.Tool) && len(t.secretAreas(ctx, gjson.GetBytes(call.Arguments, "window_id").Int())) > 0 {
		*res = m.Result{OK: true, Action: res.Action, Outcome: res.Outcome, Message: "what was read is withheld, since a window holds a secret; use capture or read"}
	}
}
