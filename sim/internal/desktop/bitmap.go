package desktop

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"sync"

	"golang.org/x/image/font/basicfont"
)

// A bitmap is a picture in black and white, laid out as PNG scanlines: a
// filter byte, then one bit a pixel. A soak takes a screenshot for every
// other operation, and drawing into an image.Paletted for image/png costs
// several times as much (BenchmarkScreenshot).
type bitmap struct {
	size   image.Point
	stride int
	rows   []byte
}

func newBitmap(size image.Point) *bitmap {
	stride := 1 + (size.X+7)/8
	return &bitmap{size: size, stride: stride, rows: make([]byte, stride*size.Y)}
}

func (b *bitmap) has(x, y int) bool { return uint(x) < uint(b.size.X) && uint(y) < uint(b.size.Y) }

func (b *bitmap) inked(x, y int) bool {
	return b.has(x, y) && b.rows[y*b.stride+1+x/8]&(0x80>>(x%8)) != 0
}

func (b *bitmap) set(x, y int, ink bool) {
	if !b.has(x, y) {
		return
	}
	if at, bit := &b.rows[y*b.stride+1+x/8], byte(0x80>>(x%8)); ink {
		*at |= bit
	} else {
		*at &^= bit
	}
}

func (b *bitmap) outline(r image.Rectangle) {
	for x := r.Min.X; x < r.Max.X; x++ {
		b.set(x, r.Min.Y, true)
		b.set(x, r.Max.Y-1, true)
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		b.set(r.Min.X, y, true)
		b.set(r.Max.X-1, y, true)
	}
}

// write draws as much of text as fits in r. Anything but ASCII is a star.
func (b *bitmap) write(r image.Rectangle, text string) {
	face := basicfont.Face7x13
	glyphs := face.Mask.(*image.Alpha)
	r = r.Inset(5)
	at := r.Min
	for _, char := range text {
		if char == '\n' || at.X+face.Width > r.Max.X {
			at = image.Pt(r.Min.X, at.Y+face.Height)
		}
		if at.Y+face.Height > r.Max.Y {
			return
		}
		if char == '\n' {
			continue
		}
		if char < ' ' || char > '~' {
			char = '*'
		}
		for y := range face.Height {
			for x, alpha := range glyphs.Pix[(int(char-' ')*face.Height+y)*glyphs.Stride:][:face.Width] {
				if alpha != 0 {
					b.set(at.X+x, at.Y+y, true)
				}
			}
		}
		at.X += face.Advance
	}
}

func (b *bitmap) paste(from *bitmap, at image.Point) {
	for y := range from.size.Y {
		for x := range from.size.X {
			b.set(at.X+x, at.Y+y, from.inked(x, y))
		}
	}
}

func (b *bitmap) resized(size image.Point) *bitmap {
	if size == b.size {
		return b
	}
	out := newBitmap(size)
	for y := range size.Y {
		for x := range size.X {
			out.set(x, y, b.inked(x*b.size.X/size.X, y*b.size.Y/size.Y))
		}
	}
	return out
}

// A compressor takes a megabyte to make, so they are shared.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only for a bad level
	return w
}}

func (b *bitmap) png() []byte {
	var pixels bytes.Buffer // writes to it cannot fail
	z := compressors.Get().(*zlib.Writer)
	z.Reset(&pixels)
	_, _ = z.Write(b.rows)
	_ = z.Close()
	compressors.Put(z)

	const depth, paletted = 1, 3
	header := binary.BigEndian.AppendUint32(nil, uint32(b.size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(b.size.Y))
	out := append(make([]byte, 0, pixels.Len()+80), "\x89PNG\r\n\x1a\n"...)
	out = appendChunk(out, "IHDR", append(header, depth, paletted, 0, 0, 0))
	out = appendChunk(out, "PLTE", []byte{0xf6, 0xf5, 0xf4, 0x24, 0x1f, 0x31})
	out = appendChunk(out, "IDAT", pixels.Bytes())
	return appendChunk(out, "IEND", nil)
}

func appendChunk(out []byte, kind string, data []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
	start := len(out)
	out = append(append(out, kind...), data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}
