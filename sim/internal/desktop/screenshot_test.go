package desktop

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"
)

func paletted(b *bitmap) *image.Paletted {
	picture := image.NewPaletted(image.Rectangle{Max: b.size}, color.Palette{color.White, color.Black})
	for y := range b.size.Y {
		for x := range b.size.X {
			if b.inked(x, y) {
				picture.SetColorIndex(x, y, 1)
			}
		}
	}
	return picture
}

func TestScreenshotDecodesToWhatWasDrawn(t *testing.T) {
	w := SignUp()
	for _, size := range []image.Point{w.Size, {1, 1}, {77, 31}} {
		decoded, err := png.Decode(bytes.NewReader(w.Screenshot(size)))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(decoded.(*image.Paletted).Pix, paletted(w.draw().resized(size)).Pix) {
			t.Errorf("at %v the pixels differ", size)
		}
	}
}

type reusedBuffer struct{ buffer *png.EncoderBuffer }

func (r *reusedBuffer) Get() *png.EncoderBuffer  { return r.buffer }
func (r *reusedBuffer) Put(b *png.EncoderBuffer) { r.buffer = b }

func BenchmarkScreenshot(b *testing.B) {
	drawn := SignUp().draw()
	b.Run("bitmap", func(b *testing.B) {
		for b.Loop() {
			drawn.png()
		}
	})
	b.Run("standard", func(b *testing.B) {
		picture, encoder := paletted(drawn), png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(reusedBuffer)}
		for b.Loop() {
			if err := encoder.Encode(new(bytes.Buffer), picture); err != nil {
				b.Fatal(err)
			}
		}
	})
}
