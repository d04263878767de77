package web

import (
	"context"
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The browser draws its bubbles and bars over a page, in the same window, and tells
// nobody. They show only as a difference between the screen and the page's own picture.

// checkUncovered refuses a pixel at which the screen does not show the page.
func (b *Backend) checkUncovered(ctx context.Context, in *surface.Input, p *page) error {
	if in.At.Pixel == nil && in.To.Pixel == nil {
		return nil
	}
	var err error
	isBare := func() bool {
		var own, shown image.Image
		w := b.display.Windows(ctx).Place(in.Window.WindowID)
		if w == nil || !b.Private && w.CoveredBy != nil { // A person's window over it is no part of its picture.
			return true
		}
		if own, err = p.tab.Picture(ctx); err != nil {
			return true
		}
		if shown, err = b.display.Picture(ctx, p.viewport.Add(w.Bounds.Min.Sub(in.Capture.Space.Frame.Min))); err != nil {
			return true
		}
		return !slices.ContainsFunc([]*m.Point{in.At.Pixel, in.To.Pixel}, func(pixel *m.Point) bool {
			return pixel != nil && isCovered(own, shown, in.Capture.Space.ToScreen(*pixel).Sub(p.viewport.Min))
		})
	}
	if !settle.Until(ctx, settle.Glimpse, isBare) { // The screen may be a frame behind.
		return surface.NeedsForeground("something else is drawn over the page there, which takes input")
	}
	return failure(ctx, err)
}

// isCovered reports whether two pictures differ on three sides of a point. A bubble
// may well have the page's colour at the point itself, and may hang over one edge.
func isCovered(own, shown image.Image, at image.Point) bool {
	size := image.Rectangle{Max: own.Bounds().Size()}.Intersect(image.Rectangle{Max: shown.Bounds().Size()})
	sides := 0
	for _, step := range []image.Point{{-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
		for p := at; p.In(size); p = p.Add(step) {
			if differs(own, shown, p) {
				sides++
				break
			}
		}
	}
	return sides >= 3
}

func differs(a, b image.Image, at image.Point) bool {
	const faintest = 8 << 8
	p, q := a.Bounds().Min.Add(at), b.Bounds().Min.Add(at)
	r1, g1, b1, _ := a.At(p.X, p.Y).RGBA()
	r2, g2, b2, _ := b.At(q.X, q.Y).RGBA()
	return max(max(r1, r2)-min(r1, r2), max(g1, g2)-min(g1, g2), max(b1, b2)-min(b1, b2)) > faintest
}
