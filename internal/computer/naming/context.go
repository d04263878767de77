package naming

import (
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// In elements: how far from one a text that goes with it may be, and how many a card may have.
const farthest, largestCard = 12, 16

// A Context tells which row or card each element of a list is in.
type Context struct {
	*layout
	uses map[string]int // of each name
	// controls counts those that have a namesake, in each box.
	controls map[namesakes]int
	rows     map[int]string
	titles   map[*surface.Box]string
}

type namesakes struct {
	box        *surface.Box
	role, name string
}

// ContextOf takes time in proportion to the list's length and depth.
func ContextOf(elements []surface.Element) *Context {
	c := &Context{
		layout: newLayout(elements), uses: make(map[string]int, len(elements)),
		controls: map[namesakes]int{}, rows: map[int]string{}, titles: map[*surface.Box]string{},
	}
	for i := range elements {
		if standingOf(&elements[i], ToRead) != surroundings {
			c.uses[ownName(&elements[i])]++
		}
	}
	for _, isTitle := range []func(*surface.Element) bool{c.isTitle, func(e *surface.Element) bool { return e.Static || m.Role(e.Role).Short() == "cell" }} {
		for i := range elements {
			if e := &elements[i]; e.Row != 0 && c.rows[e.Row] == "" && isTitle(e) {
				c.rows[e.Row] = e.Label
			}
		}
	}
	for i := range elements {
		if e := &elements[i]; !e.Static && c.uses[ownName(e)] > 1 {
			c.controls[namesakes{nil, e.Role, ownName(e)}]++
			for box := range e.Box.Outwards {
				c.controls[namesakes{box, e.Role, ownName(e)}]++
			}
		}
	}
	return c
}

// isTitle reports whether an element's name is enough to know its row or card by.
func (c *Context) isTitle(e *surface.Element) bool {
	name := ownName(e)
	return c.uses[name] == 1 && !m.Role(e.Role).TakesText() && strings.ContainsFunc(name, unicode.IsLetter)
}

// HasNamesake reports whether an element is a control, and another has its role and name.
func (c *Context) HasNamesake(i int) bool {
	e := &c.elements[i]
	return !e.Static && c.controls[namesakes{nil, e.Role, ownName(e)}] > 1
}

// Of returns the text by which an element's row or card is known. It is "" for one
// that is in no row and has no namesake.
func (c *Context) Of(i int) string {
	if c.elements[i].Row == 0 && !c.HasNamesake(i) {
		return ""
	}
	return c.Around(i)
}

// Around is Of for any element, with or without a namesake. Failing a row or a card, it takes a text nearby.
func (c *Context) Around(i int) string {
	if text, found := c.labelOf(i); found {
		return text
	}
	if title := c.titleOf(c.cardOf(i)); title != "" && title != c.elements[i].Label {
		return title
	}
	if level := c.textOnLine(i, false); level != "" {
		return level
	}
	for _, before := range slices.Backward(c.elements[max(0, i-farthest):i]) {
		if before.Static && c.isTitle(&before) {
			return before.Label
		}
	}
	return ""
}

// Hint is Of for a reader, who is better off with nothing than with a text that only happens to be near.
func (c *Context) Hint(i int) string {
	if text, found := c.labelOf(i); found {
		return text
	}
	card := c.cardOf(i)
	if title := c.titleOf(card); title != "" && title != c.elements[i].Label && c.isTitled(card, title) {
		return title
	}
	return c.textOnLine(i, true)
}

// labelOf returns the title of an element's row, or the text beside a field that has no name.
func (c *Context) labelOf(i int) (text string, found bool) {
	e := &c.elements[i]
	if title := c.rows[e.Row]; title != "" && title != e.Label || e.Row != 0 && !c.HasNamesake(i) {
		return title, true
	}
	if ownName(e) == "" && m.Role(e.Role).TakesValue() {
		text = textBeside(c.elements, i)
	}
	return text, text != ""
}

// cardOf returns the largest box around an element that has none of its namesakes, short of the whole window, or nil.
func (c *Context) cardOf(i int) (card *surface.Box) {
	e := &c.elements[i]
	for box := range e.Box.Outwards {
		if c.controls[namesakes{box, e.Role, ownName(e)}] > 1 || c.spans[box].count > len(c.elements)/2+farthest {
			break
		}
		card = box
	}
	return card
}

// isTitled reports whether a title is truly a box's own: its name, its heading, or the text that a small one starts with.
func (c *Context) isTitled(box *surface.Box, title string) bool {
	s := c.spans[box]
	first := &c.elements[s.first]
	return title == box.Name || first.Label == title && (first.Role == "heading" || first.Static && s.count <= largestCard) ||
		s.count <= largestCard && slices.ContainsFunc(c.elements[s.first:s.last+1], func(e surface.Element) bool { return e.Role == "heading" && e.Label == title })
}

// textOnLine returns a title that is level with an element: any, or only one that leads it, as a label does.
func (c *Context) textOnLine(i int, leading bool) string {
	e := &c.elements[i]
	for _, other := range c.elements[max(0, i-farthest):min(len(c.elements), i+farthest)] {
		if other.Static && onOneLine(&other, e) && c.isTitle(&other) && (!leading || other.Bounds.X < e.Bounds.X || m.Role(e.Role).IsSwitch()) {
			return other.Label
		}
	}
	return ""
}

func (c *Context) titleOf(box *surface.Box) string {
	title, known := c.titles[box]
	if known || box == nil {
		return title
	}
	inside := c.elements[c.spans[box].first : c.spans[box].last+1]
	title = box.Name
	for _, fits := range []func(surface.Element) bool{
		func(e surface.Element) bool { return e.Role == "heading" && c.isTitle(&e) },
		func(e surface.Element) bool { return c.isTitle(&e) },
	} {
		if i := slices.IndexFunc(inside, fits); i >= 0 && title == "" {
			title = inside[i].Label
		}
	}
	c.titles[box] = title
	return title
}

// Card returns the first and last element of the card that an element names, or the
// element alone. A card is a small box with a control that others like it have too.
func (c *Context) Card(i int) (first, last int) {
	for box := range c.elements[i].Box.Outwards {
		s := c.spans[box]
		if s.last-s.first >= largestCard || c.HasNamesake(i) {
			break
		}
		for j := s.first; j <= s.last; j++ {
			if name := ownName(&c.elements[j]); name != "" && c.HasNamesake(j) && c.controls[namesakes{box, c.elements[j].Role, name}] == 1 {
				return s.first, s.last
			}
		}
	}
	return i, i
}
