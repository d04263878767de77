package chromium

import (
	"cmp"
	"slices"
	"strings"
)

// Much that a page offers has no words: icons, swatches, knobs and the shapes of a
// drawing. Its handler may be on the document, so such a thing is listed for being
// drawn, by whatever its markup and its colour say of it.

// Sizes are in the page's own pixels.
const (
	// A thinner thing is a rule or a dot.
	leastSide = 6
	// A larger picture is an illustration or a drawing, and a larger patch of colour a background.
	iconSide, swatchSide = 64, 200
	// A drawing with more shapes is a chart or a map, of which only those that take the pointer are listed.
	mostShapes = 100
)

var shapeTags = []string{"circle", "ellipse", "rect", "polygon", "polyline", "line", "path"}

func (n *node) isShape() bool { return slices.Contains(shapeTags, n.tag) }

// isEmpty reports whether a node holds nothing but what a style adds, as an icon does.
func (n *node) isEmpty() bool {
	return !slices.ContainsFunc(n.children, func(child *node) bool {
		return !strings.HasPrefix(child.tag, "::") && (child.tag != "#text" || strings.TrimSpace(child.text) != "")
	})
}

// isSet reports whether a style that may be "none" or "normal" is something else.
func (n *node) isSet(s style) bool {
	return !slices.Contains([]string{"", "none", "normal"}, n.style(s))
}

// isPainted reports whether styles alone draw a picture or a box in an empty node.
func (n *node) isPainted() bool {
	return n.isSet(backgroundImage) || n.isSet(maskImage) || n.isSet(content) || n.pixels(borderLeft) > 0 && n.pixels(borderTop) > 0 ||
		slices.ContainsFunc(n.children, func(child *node) bool { return strings.HasPrefix(child.tag, "::") && child.visible() })
}

func (n *node) isDecoration() bool {
	alt, hasAlt := n.lookup("alt")
	return hasAlt && alt == "" || n.attr("aria-hidden") == "true" || n.ariaRole() == "presentation" || n.ariaRole() == "none"
}

// leadsText reports whether an icon only marks the text that follows it, and has no use of its own.
func (n *node) leadsText() bool {
	siblings := slices.DeleteFunc(slices.Clone(n.parent.children[:min(len(n.parent.children), 4)]), func(other *node) bool { return other.box.empty() })
	if len(siblings) < 2 || siblings[0] != n || n.has("title") || n.ownCursor() != "" || n.isBlock() && n.style(display) == "block" && n.tag == "div" {
		return false
	}
	next := siblings[1]
	return (n.tag == "svg" || n.tag == "i" || n.isDecoration()) && next.box.top < n.box.bottom && strings.TrimSpace(next.text+next.words()) != ""
}

// colour names what a shape, the text of a drawing or an empty box is filled with, or is "".
func (n *node) colour() string {
	switch {
	case n.tag == "line":
		return colourName(n.style(stroke))
	case n.isShape() || n.tag == "text":
		return cmp.Or(colourName(n.style(fill)), colourName(n.style(stroke)))
	case n.isEmpty() && !n.isSet(maskImage) && !n.isSet(backgroundImage):
		return colourName(n.style(backgroundColour))
	}
	return ""
}

// standsOut reports whether an inline node looks like a thing of its own: a link
// or a tag, or one of the parts among which its parent's handler tells.
func (n *node) standsOut() bool {
	return !n.isBlock() && !strings.HasPrefix(n.style(whiteSpace), "preserve") && (strings.Contains(n.style(decoration), "underline") ||
		n.tag == "span" && (colourName(n.style(backgroundColour)) != "" || n.parent.inferredRole() != "" && n.parent.listens))
}

// isDrawing reports whether n is an SVG picture whose shapes are worth listing.
func (l *lister) isDrawing(n *node) bool {
	return n.tag == "svg" && !l.fits(n, iconSide) && !n.isDecoration() && n.countShapes() <= mostShapes
}

func (n *node) countShapes() (count int) {
	for _, child := range n.children {
		if child.isShape() {
			count++
		}
		count += child.countShapes()
	}
	return count
}

// fits reports whether no side of a node is longer than most.
func (l *lister) fits(n *node, most float64) bool {
	return max(n.box.right-n.box.left, n.box.bottom-n.box.top) <= most*l.scale
}

func (l *lister) isThin(n *node) bool {
	return min(n.box.right-n.box.left, n.box.bottom-n.box.top) < leastSide*l.scale
}

// unworded describes a node that shows no text.
func (l *lister) unworded(n *node, at place, role string) Element {
	name := at.names.given(n)
	label := cmp.Or(name, n.hint())
	if name == "" && (n.isShape() || label == "" && role != roleShape) {
		label = tidy(n.tag + " " + label)
	}
	e := l.describe(n, at, role, label)
	e.guessed = name == ""
	e.paint(n.colour())
	return e
}

// paint makes a colour the value of an element that has no other.
func (e *Element) paint(colour string) {
	if e.Value == "" && colour != "" {
		e.Value, e.painted = colour, true
	}
}

// wordless lists a node that has no text, if it is a picture, an icon, a shape or an empty cell.
func (l *lister) wordless(n *node, at place, start int) {
	if n.isBlock() {
		l.endRun()
	}
	if len(l.elements) > start || n.box.empty() || at.inLabel || n.style(opacity) == "0" {
		return
	}
	isPicture := n.tag == "img" || n.tag == "svg" || n.ariaRole() == "img"
	isFree := !at.inControl && !n.isDecoration() && !l.isThin(n) // and so may be there to be used
	switch name := at.names.given(n); {
	case n.tag == "canvas" || n.tag == "video":
		l.add(l.describe(n, at, n.tag, name))
	case isPicture && n.attr("aria-hidden") == "true" && !at.inControl && (!at.delegated || !n.listens && n.ownCursor() == "" && n.parent.words() != ""):
	case isPicture && name != "":
		l.add(l.describe(n, at, roleImage, name))
	case n.isShape():
		if at.inDrawing && n.colour() != "" && (n.tag != "path" || at.delegated) { // Most paths are parts of one picture.
			l.add(l.unworded(n, at, roleShape))
		}
	case n.isCell(): // It keeps the columns in step.
		e := l.describe(n, at, roleCell, "")
		e.IsText = true
		e.paint(n.colour())
		l.add(e)
	case !isPicture && !n.isEmpty(), name == "" && n.leadsText() && n.colour() == "":
	case isFree && n.colour() != "" && l.fits(n, swatchSide):
		l.add(l.unworded(n, at, roleShape))
	case n.style(cursor) == "pointer" && cmp.Or(name, n.hint()) != "", isFree && (isPicture || n.isPainted()) && l.fits(n, iconSide):
		l.add(l.unworded(n, at, roleImage))
	}
}
