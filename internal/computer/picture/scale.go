package picture

import (
	"bytes"
	"fmt"
	"image"
	"math"

	"golang.org/x/image/draw"

	"github.com/deskhand-engine/deskhand/messages"
)

// FitArea is Fit with a bound on the number of pixels too, unless that is 0.
func FitArea(width, height, pixels int) (int, int) {
	width, height = Fit(width, height)
	if pixels <= 0 || width*height <= pixels {
		return width, height
	}
	scale := math.Sqrt(float64(pixels) / float64(width*height))
	return max(1, int(float64(width)*scale)), max(1, int(float64(height)*scale))
}

// Decode returns an image's pixels.
func Decode(img *messages.Image) (image.Image, error) {
	file, err := img.Bytes()
	if err != nil {
		return nil, err
	}
	_, _, decode := codec(img.Base64)
	source, err := decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("the driver's image is unreadable: %w", err)
	}
	return source, nil
}

// Scale makes a PNG of an area of source, at another size.
func Scale(source image.Image, area image.Rectangle, size image.Point) (*messages.Image, error) {
	if whole, ok := source.(*image.RGBA); ok && area == whole.Rect && area.Size() == size {
		return Encode(whole)
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	switch {
	case area.Size() == size:
		draw.Draw(canvas, canvas.Rect, source, area.Min, draw.Src)
	case size.X < area.Dx() && area.Dx() <= 2*size.X: // It is several times as fast, and up to here skips no pixel.
		draw.ApproxBiLinear.Scale(canvas, canvas.Rect, source, area, draw.Src, nil)
	default:
		draw.BiLinear.Scale(canvas, canvas.Rect, source, area, draw.Src, nil)
	}
	return Encode(canvas)
}
