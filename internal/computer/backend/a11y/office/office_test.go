package office

import (
	"errors"
	"image"
	"testing"
)

func TestRangesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Range{
		"b2":                  {Area: image.Rect(1, 1, 2, 2)},
		" $AA$10:$B$3 ":       {Area: image.Rect(1, 2, 27, 10)},
		"A:C":                 {Area: image.Rect(0, 0, 3, Whole.Max.Y)},
		"2:5":                 {Area: image.Rect(0, 1, Whole.Max.X, 5)},
		"$Sheet2.A1":          {"Sheet2", image.Rect(0, 0, 1, 1)},
		"'Ann''s v1.2'!A1:B1": {"Ann's v1.2", image.Rect(0, 0, 2, 1)},
		"Sheet2":              {"Sheet2", Whole},
		"Q1!":                 {"Q1", Whole},
		"A0":                  {"A0", Whole},
	} {
		if got, err := ParseRange(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", ":", "A1:", "A:1", "A1:B", "A1:ZZZ1", "Sheet!A0:B2"} {
		if _, err := ParseRange(text); !errors.Is(err, ErrBadRange) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	f.Add("'a''b'!$A$1:xfd1048576")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseRange(text)
		if err != nil {
			return
		}
		if corner, _ := ParseRange(CellName(r.Area.Min)); r.Area.Empty() || !r.Area.In(Whole) || corner.Area.Min != r.Area.Min {
			t.Errorf("%q: %v", text, r)
		}
	})
}

func TestABlockThatDoesNotFitIsRefused(t *testing.T) {
	for _, c := range []struct {
		address, value string
		size           image.Point
	}{
		{"B2", "a\tb\nc\n", image.Pt(2, 2)},
		{"A1:C3", "a", image.Pt(1, 1)},
		{"A1:C3", "", image.Pt(3, 3)},
		{"A1:B1", "a\tb\tc", image.Point{}},
		{"XFD1", "a\tb", image.Point{}},
		{"A:Z", "", image.Point{}},
		{"Sheet1", "a", image.Point{}},
	} {
		r, _ := ParseRange(c.address)
		if block, err := NewBlock(r, c.value); errors.Is(err, ErrBadRange) != (c.size == image.Point{}) || err == nil && block.Area.Size() != c.size {
			t.Errorf("%q in %s: %v, %v", c.value, c.address, block, err)
		}
	}
}
