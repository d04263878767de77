// Package picture measures, shrinks and marks screenshots.
package picture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"

	"golang.org/x/image/draw"

	"github.com/deskhand-engine/deskhand/messages"
)

// MaxSide is the longest side that models take without shrinking the image
// themselves, which would move every coordinate.
const MaxSide = 1456

const (
	minSide   = 8
	maxPixels = 64 << 20
)

// ErrNoImage means that there is no image, or one too small to show anything.
var ErrNoImage = errors.New("the driver sent no image")

// Measure reads an image's size from its header alone.
func Measure(mimeType string, encoded []byte) (*messages.Image, error) {
	if len(encoded) == 0 {
		return nil, ErrNoImage
	}
	sniffed, header, _ := codec(encoded)
	size, err := header(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the driver's image is unreadable: %w", err)
	case min(size.Width, size.Height) < minSide:
		return nil, fmt.Errorf("%w, only one of %dx%d", ErrNoImage, size.Width, size.Height)
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return nil, fmt.Errorf("the driver's image is too large, at %dx%d", size.Width, size.Height)
	}
	return &messages.Image{MIMEType: cmp.Or(mimeType, sniffed), Base64: encoded, Width: size.Width, Height: size.Height}, nil
}

func codec(encoded []byte) (string, func(io.Reader) (image.Config, error), func(io.Reader) (image.Image, error)) {
	if bytes.HasPrefix(encoded, []byte("/9j/")) {
		return "image/jpeg", jpeg.DecodeConfig, jpeg.Decode
	}
	return "image/png", png.DecodeConfig, png.Decode
}

// Fit returns the size at which an image is shown: its own, or less.
func Fit(width, height int) (int, int) {
	longest := max(width, height)
	if longest <= MaxSide {
		return width, height
	}
	return max(1, width*MaxSide/longest), max(1, height*MaxSide/longest)
}

// Render shrinks img to a size and numbers the elements on it, whose bounds are in
// the shrunk image. With nothing to do it returns img, undecoded.
func Render(img *messages.Image, size image.Point, marked []messages.Element) (*messages.Image, error) {
	if size == image.Pt(img.Width, img.Height) && len(marked) == 0 {
		return img, nil
	}
	source, err := Decode(img)
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	if canvas.Bounds().Size() == source.Bounds().Size() {
		draw.Draw(canvas, canvas.Bounds(), source, source.Bounds().Min, draw.Src)
	} else {
		draw.BiLinear.Scale(canvas, canvas.Bounds(), source, source.Bounds(), draw.Src, nil)
	}
	drawMarks(canvas, marked)
	return Encode(canvas)
}

// Encode makes a PNG of a picture.
func Encode(canvas *image.RGBA) (*messages.Image, error) {
	width, height := canvas.Rect.Dx(), canvas.Rect.Dy()
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas); err != nil {
		return nil, fmt.Errorf("encode the screenshot: %w", err)
	}
	return &messages.Image{MIMEType: "image/png", Base64: base64.StdEncoding.AppendEncode(nil, out.Bytes()), Width: width, Height: height}, nil
}
