package picture

import (
	"image"

	"github.com/deskhand-engine/deskhand/messages"
)

// A small part is enlarged towards readableSide, but no more than maxEnlargement times.
const readableSide, maxEnlargement = 500, 4

// Crop returns a part of img, given in its own pixels, at a size that can be read.
func Crop(img *messages.Image, part image.Rectangle) (*messages.Image, error) {
	source, err := Decode(img)
	if err != nil {
		return nil, err
	}
	part = part.Intersect(source.Bounds())
	if part.Empty() {
		return nil, ErrNoImage
	}
	times := min(max(readableSide/max(part.Dx(), part.Dy()), 1), maxEnlargement)
	width, height := Fit(part.Dx()*times, part.Dy()*times)
	return Scale(source, part, image.Pt(width, height))
}
