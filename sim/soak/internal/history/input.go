package history

import (
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// Marker starts all text that the soak types, so that a leak is easy to find.
const Marker = "typed-by-the-soak-"

// What a real app can find wrong with an input, as the Text of its event.
const (
	Garbled  = "garbled"   // the text is not one that was asked for
	HeldDown = "held down" // a key or a button was still down from before
	Astray   = "astray"    // no input was aimed at that button, or had that text
)

// Pointer input carries its id as a pixel of this strip, at the top of the
// window, where there is no control.
const (
	stripMargin = 4
	stripWidth  = 256
	stripHeight = 24
	// IDs is how many inputs a session sends before their ids start again.
	IDs = stripWidth * stripHeight
)

// Input is one change to the world. It carries its id there, as its text or
// its pixel, so that an effect can be traced without the engine's help.
type Input struct {
	ID         int           `json:"id"`
	Action     messages.Kind `json:"action"`
	Foreground bool          `json:"foreground,omitempty"`
	WithCtrl   bool          `json:"with_ctrl,omitempty"` // a drag with Ctrl and the right button
	ByPixel    bool          `json:"by_pixel,omitempty"`  // a click on a till names its button by a pixel
	Element    *int          `json:"element,omitempty"`
}

// Mode returns how the input is to be delivered.
func (in Input) Mode() messages.DeliveryMode {
	if in.Foreground {
		return messages.Foreground
	}
	return messages.Background
}

// Text returns the text that carries the id.
func (in Input) Text() string { return Marker + strconv.Itoa(in.ID) + "." }

// Pixel returns the pixel that carries the id.
func (in Input) Pixel() messages.Point {
	return messages.Point{X: stripMargin + in.ID%stripWidth, Y: stripMargin + in.ID/stripWidth}
}

// IDInText returns the last id in text, or -1.
func IDInText(text string) int {
	at := strings.LastIndex(text, Marker)
	if at < 0 {
		return -1
	}
	digits, _, whole := strings.Cut(text[at+len(Marker):], ".")
	id, err := strconv.Atoi(digits)
	if err != nil || !whole {
		return -1
	}
	return id
}

// IDAtPixel returns the id that a pixel carries, or -1.
func IDAtPixel(x, y int) int {
	x, y = x-stripMargin, y-stripMargin
	if x < 0 || x >= stripWidth || y < 0 || y >= stripHeight {
		return -1
	}
	return y*stripWidth + x
}
