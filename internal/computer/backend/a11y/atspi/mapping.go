package atspi

import (
	"context"
	"image"
	"math"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
)

// A Mapping takes an app's coordinates to the screen's. The zero Mapping is for
// an app that gives the screen's own.
type Mapping struct {
	// Scale is the number of pixels in each of the app's units. 0 means 1.
	Scale  float64
	Origin image.Point
}

// ToScreen converts a rectangle of the app's.
func (mp Mapping) ToScreen(r image.Rectangle) image.Rectangle {
	if r.Empty() {
		return image.Rectangle{}
	}
	return image.Rectangle{Min: times(r.Min, mp.scale()), Max: times(r.Max, mp.scale())}.Add(mp.Origin)
}

func (mp Mapping) toApp(p image.Point) image.Point { return times(p.Sub(mp.Origin), 1/mp.scale()) }

func (mp Mapping) scale() float64 { return max(mp.Scale, 1) }

func times(p image.Point, factor float64) image.Point {
	return image.Pt(int(math.Round(float64(p.X)*factor)), int(math.Round(float64(p.Y)*factor)))
}

// Mapped returns the same connection, with all bounds converted by a Mapping.
func (b *Bus) Mapped(mp Mapping) *Bus { return &Bus{connection: b.connection, mapping: mp} }

// The protocol's names for the kinds of coordinates.
const onScreen, inWindow uint32 = 0, 1

type box struct{ X, Y, Width, Height int }

func (b *Bus) bounds(ctx context.Context, r Ref) image.Rectangle {
	const farthest = 1 << 24 // GTK puts what it does not show at the far end of the integers.
	var box box
	if r.isSpan() {
		box = b.spanBox(ctx, r)
	} else {
		_ = b.send(ctx, r, prefix+"Component.GetExtents", b.coordinates(ctx, r)).Store(&box)
	}
	if box.Width <= 0 || box.Height <= 0 || min(box.X, box.Y) < -farthest {
		return image.Rectangle{}
	}
	return b.mapping.ToScreen(image.Rect(box.X, box.Y, box.X+box.Width, box.Y+box.Height))
}

func (b *Bus) coordinates(ctx context.Context, r Ref) uint32 {
	if b.Traits(ctx, r).Has(apps.PlacesInWindow) {
		return inWindow
	}
	return onScreen
}

// childAt returns the child of r at a pixel of the screen, or the zero Ref.
func (b *Bus) childAt(ctx context.Context, r Ref, pixel image.Point) Ref {
	at := b.mapping.toApp(pixel)
	child, _ := call[Ref](ctx, b, r, "Component.GetAccessibleAtPoint", int32(at.X), int32(at.Y), b.coordinates(ctx, r))
	return child
}
