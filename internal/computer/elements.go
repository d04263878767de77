package computer

import (
	"image"
	"slices"
	"strings"
	"sync"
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
)

// capture is a surface.Capture, with what the caller was told of it.
type capture struct {
	surface.Capture
	window   int64
	document uint64
	reader   int       // the one that read it
	readAt   time.Time // when its elements were last known to be true
	next     int       // the lowest number that this window and document have not used

	mode   m.CaptureMode
	query  string
	listed []bool // for each element
	// noPassword says that the whole window was seen, and has no password field.
	noPassword bool
}

// newCapture takes a sighting's elements over. They keep the numbers that they had
// in last, which may be nil, and no number is ever given to another.
func newCapture(s *sighting, window int64, listed []bool, last *capture, a *m.Action) *capture {
	c := &capture{
		Capture: surface.Capture{Space: s.space(), Elements: s.Elements, ID: s.ID, Page: s.Page},
		window:  window, document: s.Document, reader: s.reader, readAt: time.Now(),
		mode: a.Mode, query: a.Query, listed: listed, noPassword: s.NoPassword,
	}
	numbers := map[uint64]int{}
	if last != nil {
		c.next = last.next
		for i := range last.Elements {
			numbers[last.Elements[i].Key] = last.Elements[i].Index
		}
	}
	for i := range c.Elements {
		e := &c.Elements[i]
		shorten(e, c.Space)
		if number, known := numbers[e.Key]; known {
			e.Index = number
		} else if e.Index = surface.Unnumbered; last == nil && e.Address != nil { // A raw call can then name it by the same.
			e.Index, c.next = e.Address.Index, max(c.next, e.Address.Index+1)
		}
	}
	for i := range c.Elements {
		// A query numbers the text that it finds, so that it can be clicked, dragged or hovered.
		if e := &c.Elements[i]; e.Index == surface.Unnumbered && (!isPlainText(e) || a.Query != "" && listed[i] && e.Handle != nil) {
			if isPlainText(e) {
				c.next = max(c.next, 1) // For a text, 0 means none.
			}
			e.Index = c.next
			c.next++
		}
	}
	return c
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

// knows returns ReadOptions.Known. c may be nil.
func (c *capture) knows() func(key uint64) bool {
	keys := sync.OnceValue(func() map[uint64]bool {
		keys := map[uint64]bool{}
		for i := 0; c != nil && i < len(c.Elements); i++ {
			keys[c.Elements[i].Key] = true
		}
		return keys
	})
	return func(key uint64) bool { return keys()[key] }
}

// sharesAny reports whether any of a reading's elements is one of c's.
func (c *capture) sharesAny(elements []surface.Element) bool {
	knows := c.knows()
	return slices.ContainsFunc(elements, func(e surface.Element) bool { return knows(e.Key) })
}

// find returns the element with a number, or nil. c may be nil.
func (c *capture) find(number *int) *surface.Element {
	if c == nil {
		return nil
	}
	return c.Find(number)
}

// spot returns a place that an action names, or fails if the capture has none such.
// It checks bounds too, since the driver will click outside the window.
func (c *capture) spot(number *int, pixel *m.Point) (surface.Spot, error) {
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
