package surface

import (
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Space relates the pixels that a caller sees, which are those of the picture as
// it got it, to the driver's picture and to the screen. Every scale comes from two
// measured sizes; none is guessed from where elements lie.
type Space struct {
	Shown  image.Point
	Driver image.Point     // zero if there was no picture, and so no pixel may be used
	Area   image.Rectangle // what is shown, on the screen; empty if unknown
	Frame  image.Rectangle // the window without its popups, which is what the driver shows
}

// NewSpace returns the space of a picture, which may be nil, of an area.
func NewSpace(img *m.Image, area image.Rectangle) Space {
	if img == nil {
		return Space{Shown: area.Size(), Area: area, Frame: area}
	}
	return Space{Shown: image.Pt(picture.Fit(img.Width, img.Height)), Driver: image.Pt(img.Width, img.Height), Area: area, Frame: area}
}

// Within returns the space of the same picture, shown with at most so many pixels unless that is 0.
func (s Space) Within(pixels int) Space {
	if pixels > 0 && s.HasPixels() {
		s.Shown = image.Pt(picture.FitArea(s.Shown.X, s.Shown.Y, pixels))
	}
	return s
}

// HasPixels reports whether there was a picture.
func (s Space) HasPixels() bool { return s.Driver.X > 0 }

// Check refuses a pixel that is not in the picture.
func (s Space) Check(p m.Point) error {
	if !s.HasPixels() {
		return NotSent(m.CodeFreshStateRequired, `this needs pixels, and the last capture had no image; capture with mode "som" or "vision"`)
	}
	if !image.Point(p).In(image.Rectangle{Max: s.Shown}) {
		return NotSent(m.CodeOutOfBounds, "[%d, %d] is outside the %dx%d screenshot; use its pixels, not the screen's", p.X, p.Y, s.Shown.X, s.Shown.Y)
	}
	return nil
}

// MovedTo returns the space of the same picture, for a window that now has these bounds.
func (s Space) MovedTo(frame image.Rectangle) Space {
	if s.Area == s.Frame {
		s.Area = frame
	} else {
		s.Area = s.Area.Add(frame.Min.Sub(s.Frame.Min))
	}
	s.Frame = frame
	return s
}

// ToScreen converts a caller's pixel to the screen's.
func (s Space) ToScreen(p m.Point) image.Point {
	return s.Area.Min.Add(Convert(image.Point(p), s.Shown, s.Area.Size()))
}

// ToDriver converts a caller's pixel to the driver's.
func (s Space) ToDriver(p m.Point) image.Point {
	if s.Area == s.Frame {
		return Convert(image.Point(p), s.Shown, s.Driver)
	}
	return Convert(s.ToScreen(p).Sub(s.Frame.Min), s.Frame.Size(), s.Driver)
}

// FromDriver is the inverse of ToDriver.
func (s Space) FromDriver(p m.Point) m.Point {
	if s.Area == s.Frame {
		return m.Point(Convert(image.Point(p), s.Driver, s.Shown))
	}
	onScreen := s.Frame.Min.Add(Convert(image.Point(p), s.Driver, s.Frame.Size()))
	return m.Point(Convert(onScreen.Sub(s.Area.Min), s.Area.Size(), s.Shown))
}

// Place returns the part of a Snapshot's element that is in the picture, or
// nothing if that is unknown.
func (s Space) Place(e *Element) m.Rect {
	r, from := FromRect(e.Bounds).Sub(s.Area.Min), s.Area.Size()
	if e.Address != nil && !e.Address.InImage.Empty() && s.HasPixels() && s.Area == s.Frame {
		r, from = FromRect(e.Address.InImage), s.Driver
	}
	if r.Empty() || from.X <= 0 || from.Y <= 0 {
		return m.Rect{}
	}
	return ToRect(ConvertRect(r, from, s.Shown).Intersect(image.Rectangle{Max: s.Shown}))
}

// Convert takes a point of a picture to a copy of another size.
func Convert(p, from, to image.Point) image.Point {
	scale := func(v, from, to int) int {
		if to == from || from == 0 {
			return v
		}
		return int((2*int64(v)*int64(to) + int64(from)) / (2 * int64(from)))
	}
	return image.Pt(scale(p.X, from.X, to.X), scale(p.Y, from.Y, to.Y))
}

// ConvertRect is Convert for a rectangle.
func ConvertRect(r image.Rectangle, from, to image.Point) image.Rectangle {
	return image.Rectangle{Min: Convert(r.Min, from, to), Max: Convert(r.Max, from, to)}
}

// Centre returns the middle of a rectangle.
func Centre(r image.Rectangle) image.Point { return r.Min.Add(r.Size().Div(2)) }

// Subtract returns the parts of r that none of the others overlap.
func Subtract(r image.Rectangle, others []image.Rectangle) []image.Rectangle {
	parts := []image.Rectangle{r}
	for _, other := range others {
		var rest []image.Rectangle
		for _, p := range parts {
			if hole := p.Intersect(other); hole.Empty() {
				rest = append(rest, p)
			} else {
				rest = append(rest, image.Rect(p.Min.X, p.Min.Y, p.Max.X, hole.Min.Y), image.Rect(p.Min.X, hole.Max.Y, p.Max.X, p.Max.Y),
					image.Rect(p.Min.X, hole.Min.Y, hole.Min.X, hole.Max.Y), image.Rect(hole.Max.X, hole.Min.Y, p.Max.X, hole.Max.Y))
			}
		}
		parts = slices.DeleteFunc(rest, image.Rectangle.Empty)
	}
	return parts
}

// ToRect converts a rectangle to a caller's.
func ToRect(r image.Rectangle) m.Rect {
	return m.Rect{X: r.Min.X, Y: r.Min.Y, Width: r.Dx(), Height: r.Dy()}
}

// FromRect is the inverse of ToRect.
func FromRect(r m.Rect) image.Rectangle {
	return image.Rectangle{Min: image.Pt(r.X, r.Y), Max: image.Pt(r.X+r.Width, r.Y+r.Height)}
}

// Shot is a picture of the whole screen, at its full size.
type Shot struct {
	// Size is in pixels, in which input is aimed. Units is the size in which
	// windows are placed, and on a Retina display is half of it.
	Size, Units image.Point
	// It is one of these two.
	File   *m.Image
	Pixels image.Image
}

// Scale returns an area of the picture at another size.
func (s Shot) Scale(area image.Rectangle, size image.Point) (img *m.Image, err error) {
	if s.File != nil && area.Size() == s.Size && size == s.Size {
		return s.File, nil
	}
	if s.File != nil {
		if s.Pixels, err = picture.Decode(s.File); err != nil {
			return nil, Refused(m.CodeCaptureFailed, "%v; capture again", err)
		}
	}
	return picture.Scale(s.Pixels, area, size)
}
