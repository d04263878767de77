package surface

import (
	"fmt"
	"image"
	"image/color"
)

// This file says what nobody could see, for every reader of pages.

const (
	// Faintest is the least difference from its backdrop, of 255, at which text can be read.
	Faintest = 16
	// SmallestText is the least height of a line, in the page's pixels.
	SmallestText = 4
	// Tiny is the side of a box that shows nothing.
	Tiny = 2
	// FarAway is the distance from all around it at which a node has been put out of the way.
	FarAway = 5000
	// LongestName is the most unseen text that is taken for a part of a control's name.
	LongestName = 80
)

// AreAlike reports whether text in one colour could not be read on the other.
func AreAlike(a, b color.RGBA) bool {
	return max(max(a.R, b.R)-min(a.R, b.R), max(a.G, b.G)-min(a.G, b.G), max(a.B, b.B)-min(a.B, b.B)) < Faintest
}

// ColourAt returns a picture's pixel.
func ColourAt(img image.Image, x, y int) color.RGBA {
	return color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)
}

// IsBlank reports whether a text's box has no edge in it, as any letter would make. A gradient has none.
func IsBlank(img image.Image, box image.Rectangle) bool {
	const step = 2                                                    // A soft edge may take that many pixels.
	if box = box.Inset(1).Intersect(img.Bounds()); box.Dx() <= step { // Its neighbours may reach into its rim.
		return false
	}
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X + step; x < box.Max.X; x++ {
			if !AreAlike(ColourAt(img, x-step, y), ColourAt(img, x, y)) {
				return false
			}
		}
	}
	return true
}

// LeftOut is the note that counts a page's hidden texts.
func LeftOut(texts int) string {
	if texts == 1 {
		return "left out: 1 hidden text"
	}
	return fmt.Sprintf("left out: %d hidden texts", texts)
}
