package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func black(width, height int, asJPEG bool) []byte {
	var file bytes.Buffer
	if img := image.NewGray(image.Rect(0, 0, width, height)); asJPEG {
		jpeg.Encode(&file, img, nil)
	} else {
		png.Encode(&file, img)
	}
	return base64.StdEncoding.AppendEncode(nil, file.Bytes())
}

func TestMeasure(t *testing.T) {
	for mimeType, asJPEG := range map[string]bool{"image/png": false, "image/jpeg": true} {
		if img, err := Measure("", black(30, 20, asJPEG)); err != nil || img.MIMEType != mimeType || img.Width != 30 || img.Height != 20 {
			t.Errorf("%s: %+v, %v", mimeType, img, err)
		}
	}
	for _, encoded := range [][]byte{nil, black(7, 100, false)} {
		if _, err := Measure("", encoded); !errors.Is(err, ErrNoImage) {
			t.Errorf("%.20s: %v", encoded, err)
		}
	}
	if _, err := Measure("image/png", []byte("garbage!")); err == nil {
		t.Error("garbage was measured")
	}
}

func TestRenderShrinksOnlyWhatIsTooLarge(t *testing.T) {
	for _, c := range []struct{ width, height, wantWidth, wantHeight int }{{1456, 20, 1456, 20}, {2912, 40, 1456, 20}, {8, 20000, 1, 1456}} {
		img, _ := Measure("", black(c.width, c.height, true))
		got, err := Render(img, image.Pt(Fit(c.width, c.height)), nil)
		if err != nil || got.Width != c.wantWidth || got.Height != c.wantHeight || (got == img) != (c.width == c.wantWidth) {
			t.Errorf("%+v: %dx%d, %v", c, got.Width, got.Height, err)
		}
	}
}

func TestRenderOutlinesAndNumbers(t *testing.T) {
	img, _ := Measure("", black(100, 60, false))
	got, err := Render(img, image.Pt(img.Width, img.Height), []messages.Element{
		{Index: 4, Bounds: messages.Rect{X: 10, Y: 10, Width: 40, Height: 30}},
		{Index: 5},
		{Index: 8, Bounds: messages.Rect{X: 60, Y: 10, Width: 400, Height: 30}},
	})
	if err != nil {
		t.Fatal(err)
	}
	file, _ := got.Bytes()
	marked, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	at := func(x, y int) color.Color { return color.RGBAModel.Convert(marked.At(x, y)) }
	if at(10, 30) != inks[0] || at(99, 30) != inks[1] || at(20, 30) != (color.RGBA{A: 255}) || at(0, 0) != (color.RGBA{A: 255}) {
		t.Errorf("edges %v and %v, inside %v, outside %v", at(10, 30), at(99, 30), at(20, 30), at(0, 0))
	}
	digit := 0
	for i := range 9 * 12 {
		if at(41+i%9, 10+i/9) == (color.RGBA{255, 255, 255, 255}) {
			digit++
		}
	}
	if digit < 8 {
		t.Errorf("the tag has %d white pixels", digit)
	}

	img.Base64 = img.Base64[:48]
	if _, err := Render(img, image.Pt(img.Width, img.Height), []messages.Element{{}}); err == nil {
		t.Error("half an image was rendered")
	}
}
