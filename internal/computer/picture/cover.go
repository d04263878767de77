package picture

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/deskhand-engine/deskhand/messages"
)

// CoverColour is what Cover paints with.
var CoverColour = color.Gray{Y: 0x60}

// Cover returns a copy of img with some areas painted over.
func Cover(img *messages.Image, areas []image.Rectangle) (*messages.Image, error) {
	source, err := Decode(img)
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(source.Bounds())
	draw.Draw(canvas, canvas.Rect, source, canvas.Rect.Min, draw.Src)
	for _, area := range areas {
		draw.Draw(canvas, area, image.NewUniform(CoverColour), image.Point{}, draw.Src)
	}
	return Encode(canvas)
}
