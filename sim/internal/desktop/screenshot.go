package desktop

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
)

// A shot is a window's last screenshot, good while its look and size stay.
type shot struct {
	look uint32
	size image.Point
	png  []byte
}

// Fit shrinks size until neither side is above limit. A limit of 0 is none.
func Fit(size image.Point, limit int) image.Point {
	longest := max(size.X, size.Y)
	if limit <= 0 || longest <= limit {
		return size
	}
	return image.Pt(max(1, size.X*limit/longest), max(1, size.Y*limit/longest))
}

// Screenshot returns w as a PNG of a size. The caller must not change it.
func (w *Window) Screenshot(size image.Point) []byte {
	if look := w.look(); w.shot.look != look || w.shot.size != size {
		w.shot = shot{look: look, size: size, png: w.draw().resized(size).png()}
	}
	return w.shot.png
}

// Screenshot returns the whole screen as a PNG of a size.
func (d *Desktop) Screenshot(size image.Point) []byte {
	screen := newBitmap(image.Pt(ScreenWidth, ScreenHeight))
	for _, w := range d.Windows {
		if !w.OffScreen {
			screen.paste(w.draw(), w.Origin)
		}
	}
	return screen.resized(size).png()
}

// Zoom returns a region of w as a JPEG.
func (w *Window) Zoom(region image.Rectangle) ([]byte, error) {
	drawn, gray := w.draw(), image.NewGray(region)
	for y := region.Min.Y; y < region.Max.Y; y++ {
		for x := region.Min.X; x < region.Max.X; x++ {
			if !drawn.inked(x, y) {
				gray.SetGray(x, y, color.Gray{Y: 0xf5})
			}
		}
	}
	var out bytes.Buffer
	err := jpeg.Encode(&out, gray, nil)
	return out.Bytes(), err
}

// look sums up all that can be seen of w.
func (w *Window) look() uint32 {
	seen := append(make([]byte, 0, 128), w.Title...)
	seen = binary.AppendVarint(seen, int64(w.Focus))
	seen = binary.AppendVarint(seen, int64(w.Scrolled))
	seen = binary.AppendVarint(binary.AppendVarint(seen, int64(w.Size.X)), int64(w.Size.Y))
	for _, c := range w.Controls {
		seen = append(append(seen, 0), c.Shown()...)
	}
	return crc32.ChecksumIEEE(seen)
}

func (w *Window) draw() *bitmap {
	b := newBitmap(w.Size)
	b.outline(image.Rectangle{Max: w.Size})
	b.write(box(0, 0, w.Size.X, rowHeight), w.Title)
	for i, c := range w.Controls {
		b.outline(c.Box)
		if !c.Editable() {
			b.write(c.Box, c.Label)
			continue
		}
		b.write(box(0, c.Box.Min.Y, c.Box.Min.X, rowHeight), c.Label)
		b.write(c.Box, c.Shown())
		if i == w.Focus {
			b.outline(c.Box.Inset(1))
		}
	}
	// A row of dots shows changes that the text, cut to its box, would not.
	for x, look := margin, w.look(); look != 0; x, look = x+1, look>>1 {
		b.set(x, w.Size.Y-3, look&1 != 0)
	}
	return b
}
