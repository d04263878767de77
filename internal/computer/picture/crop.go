package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"

	"golang.org/x/image/draw"

	"github.com/deskhand-engine/deskhand/messages"
)

// A small part is enlarged towards readableSide, but no more than maxEnlargement times.
const readableSide, maxEnlargement = 500, 4

// Crop returns a part of img, given in its own pixels, at a size that can be read.
func Crop(img *messages.Image, part image.Rectangle) (*messages.Image, error) {
	file, err := img.Bytes()
	if err != nil {
		return nil, err
	}
	_, _, decode := codec(img.Base64)
	source, err := decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("the driver's image is unreadable: %w", err)
	}
	part = part.Intersect(source.Bounds())
	if part.Empty() {
		return nil, ErrNoImage
	}
	times := min(max(readableSide/max(part.Dx(), part.Dy()), 1), maxEnlargement)
	width, height := Fit(part.Dx()*times, part.Dy()*times)
	canvas := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.BiLinear.Scale(canvas, canvas.Bounds(), source, part, draw.Src, nil)
	var out bytes.Buffer
	if err := png.Encode(&out, canvas); err != nil {
		return nil, fmt.Errorf("encode the image: %w", err)
	}
	return &messages.Image{MIMEType: "image/png", Base64: base64.StdEncoding.AppendEncode(nil, out.Bytes()), Width: width, Height: height}, nil
}
