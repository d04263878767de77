package computer

import (
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Longer text is cut, and marked as cut. A page's text is in its labels, which may
// therefore be as long as a value.
const (
	maxRole    = 60
	maxLabel   = 120
	maxValue   = 500
	maxOptions = 30
	maxContext = 40
)

// capture is a surface.Capture, with how it came about.
type capture struct {
	surface.Capture
	reader int       // the one that read it
	readAt time.Time // when its elements were last known to be true
	// noPassword says that the whole window was seen, and has no password field.
	noPassword bool
	// forName says that it was made to find a name, and the caller has not seen it. Then
	// elsewhere says that the caller's numbers are another window's, and otherPixels
	// that its image shows something else.
	forName, elsewhere, otherPixels bool
	// fresh is the reading in which a name has just been found. It is let go with that step, since it holds the whole window.
	fresh *reading
}

// newCapture takes a sighting's elements over, once they are numbered.
func newCapture(s *sighting, space surface.Space) *capture {
	for i := range s.Elements {
		shorten(&s.Elements[i], space)
	}
	return &capture{
		Capture: surface.Capture{Space: space, Elements: s.Elements, ID: s.ID, Page: s.Page},
		reader:  s.reader, readAt: time.Now(), noPassword: s.NoPassword,
	}
}

// isPlainText reports whether an element is listed among the texts. A page may take the pointer on any of its own.
func isPlainText(e *surface.Element) bool { return e.Static && !e.InPage }

// shorten makes an element of a Snapshot what a caller is told of it.
func shorten(e *surface.Element, space surface.Space) {
	clip := func(text string, limit int) (string, bool) {
		head, cut := surface.FirstRunes(text, limit)
		if cut { // The rest need not be kept.
			head = strings.Clone(head)
		}
		return head, cut
	}
	longest := maxLabel
	if e.Static || e.InPage {
		longest = maxValue
	}
	e.Bounds = space.Place(e)
	e.Role, _ = clip(e.Role, maxRole)
	e.Label, e.LabelTruncated = clip(e.Label, longest)
	if e.Role == "terminal" { // Its newest lines matter most.
		whole := []rune(e.Value)
		e.Value, e.ValueTruncated = string(whole[max(len(whole)-maxValue, 0):]), len(whole) > maxValue
	} else {
		e.Value, e.ValueTruncated = clip(e.Value, maxValue)
	}
	if e.Options != nil {
		labels := slices.Clone(e.Options.Labels[:min(len(e.Options.Labels), maxOptions)])
		for i := range labels {
			labels[i], _ = clip(labels[i], maxLabel)
		}
		e.Options = &m.Options{Labels: labels, More: len(e.Options.Labels) - len(labels)}
	}
}

func shortContext(text string) string {
	head, _ := surface.FirstRunes(text, maxContext)
	return strings.Clone(head)
}

// reissued returns the capture with the addresses of a later reading by the driver.
func (c *capture) reissued(r *reading) *capture {
	addresses := make(map[uint64]*surface.Address, len(r.Elements))
	for i := range r.Elements {
		addresses[r.Elements[i].Key] = r.Elements[i].Address
	}
	now := *c
	now.Elements, now.ID = slices.Clone(c.Elements), r.ID
	for i := range now.Elements {
		now.Elements[i].Address = addresses[now.Elements[i].Key]
	}
	if r.Image == nil || image.Pt(r.Image.Width, r.Image.Height) != c.Space.Driver {
		now.Space.Driver = image.Point{} // The driver's pixels are no longer those of the caller's picture.
	}
	return &now
}

// find returns the element with a number, or nil. c may be nil.
func (c *capture) find(number *int) *surface.Element {
	if c == nil {
		return nil
	}
	return c.Find(number)
}

// spot returns a place that an action names, or fails if the capture has none such.
// It checks bounds too, since the driver will click outside the window. named says
// that the number is the engine's own finding.
func (c *capture) spot(number *int, pixel *m.Point, named bool) (surface.Spot, error) {
	if pixel != nil && c.otherPixels || number != nil && c.elsewhere && !named {
		return surface.Spot{}, surface.ErrNoCapture
	}
	if pixel != nil {
		if err := c.Space.Check(*pixel); err != nil || number == nil {
			return surface.Spot{Pixel: pixel}, err
		}
	}
	e := c.find(number)
	if e == nil && number != nil {
		return surface.Spot{}, surface.NotSent(m.CodeElementNotFound, "that element is not one of the last capture's; capture again, and use one from that")
	}
	return surface.Spot{Element: e}, nil
}
