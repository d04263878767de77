package chromium

import (
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file finds what is drawn, and yet could be seen by nobody, however they scrolled.

// leastOpacity is what gives black on white the least difference that can be read.
const leastOpacity = surface.Faintest / 255.0

var everywhere = box{math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1)}

// A reach is where a node must be for scrolling to show it.
type reach struct {
	control box // Input can scroll to a control in a box that has no scroll bar.
	text    box
}

// A sight is what decides whether a node can be seen, from those around it.
type sight struct {
	*survey
	flow, absolute reach
	opacity        float64
	lost, inGrid   bool
	layer          *layer
	seeThrough     bool // What is drawn here may not hide all that its box lies over.
	// withoutPictures judges a text by the colours behind it alone.
	withoutPictures bool
}

// A survey is what the nodes of one document share.
type survey struct {
	doc      *document
	viewport box // in the document
	scale    float64
	canvas   color.RGBA
	painted  []*node // nil until it is needed
	searches int
	covers
}

// markUnseen sets node.unseen throughout a document, and returns the other texts that lie under something opaque, and those that do not.
func markUnseen(doc *document, viewport box, scale float64) (covered, uncovered []*node) {
	page := box{0, 0, everywhere.right, everywhere.bottom}
	s := sight{survey: &survey{doc: doc, scale: scale, canvas: color.RGBA{255, 255, 255, 255}}, opacity: 1}
	s.viewport = viewport.moved(doc.scrollX-viewport.left, doc.scrollY-viewport.top)
	for i := range doc.nodes {
		n := &doc.nodes[i]
		if n.tag == "html" && n.style(textFill) == "rgb(255, 255, 255)" { // as under a dark colour scheme
			s.canvas = color.RGBA{18, 18, 18, 255}
		}
		if n.isPage() && n.style(direction) == "rtl" {
			page.left = everywhere.left
		}
	}
	s.flow, s.absolute = reach{page, page}, reach{page, page}
	s.layer = s.startLayers()
	s.mark(doc.root, nil)
	return s.sortTexts()
}

func (n *node) isPage() bool { return n.tag == "html" || n.tag == "body" }

func (n *node) isText() bool { return n.tag == "#text" || n.tag == "::before" || n.tag == "::after" }

// mark takes the last of n's earlier siblings that was drawn, or nil.
func (s sight) mark(n, before *node) {
	s.lost = s.lost || s.isFarAway(n, before)
	faded := s.opacity < leastOpacity // A control's own opacity does not count: it may show when it is pointed at.
	if n.styles != nil && n.tag != "#text" {
		s.enter(n)
	}
	if n.isText() {
		n.unseen = n.styles != nil && strings.TrimSpace(n.text) != "" && (s.lost || !s.shows(n))
	} else {
		n.unseen = s.lost || faded || !n.box.empty() && n.box.within(s.flow.control).empty()
	}
	s.noteCover(n)
	if n.styles != nil && n.tag != "#text" {
		s.clipTo(n)
	}
	before = nil
	for _, child := range n.children {
		if s.mark(child, before); !child.box.empty() && !child.unseen {
			before = child
		}
	}
}

var (
	emptyPath   = regexp.MustCompile(`^(inset\(([5-9]\d|100)%|(circle|ellipse)\(0(px|%)|polygon\((0(px|%)[ ,]*)+\))`)
	clearFilter = regexp.MustCompile(`opacity\(0(\.0[0-5]\d*)?\)`)
	// A box with such a class is scrolled by a script, though its overflow is hidden.
	scrollsByScript = regexp.MustCompile(`(?i)scroll|virtual|\bps\b`)
)

func (s *sight) enter(n *node) {
	switch n.style(position) {
	case "absolute":
		s.flow = s.absolute
	case "fixed":
		s.flow, s.layer = reach{s.viewport, s.viewport}, s.fixed
	case "sticky":
		s.layer = &layer{}
	}
	if own, err := strconv.ParseFloat(n.style(opacity), 64); err == nil {
		s.opacity *= own
	}
	s.inGrid = s.inGrid || n.isGrid()
	s.lost = s.lost || n.isClippedAway() || n.isSet(clipPath) && emptyPath.MatchString(n.style(clipPath)) || n.isSet(filter) && clearFilter.MatchString(n.style(filter))
}

func (n *node) isClippedAway() bool {
	inside, isSet := strings.CutPrefix(n.style(clipRect), "rect(")
	if !isSet || n.style(position) != "absolute" && n.style(position) != "fixed" {
		return false
	}
	sides := []float64{0, math.Inf(1), math.Inf(1), 0} // top, right, bottom and left, where they are "auto"
	for i, side := range strings.SplitN(inside, ", ", len(sides)) {
		if length, err := strconv.ParseFloat(strings.TrimRight(side, "px)"), 64); err == nil {
			sides[i] = length
		}
	}
	return min(sides[1]-sides[3], sides[2]-sides[0]) <= surface.Tiny
}

// isFarAway takes a long way down for part of the page, unless the node has left the flow.
func (s *sight) isFarAway(n, before *node) bool {
	around := n.parent
	for around != nil && around.styles == nil {
		around = around.parent
	}
	if around == nil || n.box.empty() || n.isPage() {
		return false
	}
	farFrom := func(other box) bool {
		across, down := max(n.box.left-other.right, other.left-n.box.right), max(n.box.top-other.bottom, other.top-n.box.bottom)
		return across > surface.FarAway*s.scale || down > surface.FarAway*s.scale && n.tag != "#text" && n.style(position) != "static"
	}
	return farFrom(around.box) && (before == nil || farFrom(before.box))
}

// clipTo narrows the reach of what is in n, or widens it if n scrolls.
func (s *sight) clipTo(n *node) {
	across, down, _ := strings.Cut(n.style(overflow), " ")
	if down == "" {
		down = across
	}
	scrolls := func(overflow string) bool { return overflow == "auto" || overflow == "scroll" }
	switch {
	case across == "visible" && down == "visible" || n.tag == "html" || n.parent == nil || !n.isBlock() && n.tag != "svg":
	case n.tag == "body":
		if scrolls(down) && n.parent.style(overflow) != "visible" { // Otherwise its overflow is the viewport's.
			s.flow.control.top, s.flow.text.top = everywhere.top, everywhere.top
		}
	case min(n.box.right-n.box.left, n.box.bottom-n.box.top) <= surface.Tiny*s.scale:
		s.flow = reach{}
	default:
		content := box{n.box.left, n.box.top, everywhere.right, everywhere.bottom} // It may have been scrolled.
		for _, child := range n.children {
			if child.styles != nil && (child.style(position) != "absolute" || child.tag == "#text" || child.box.right > n.box.left) {
				content.left, content.top = min(content.left, child.box.left), min(content.top, child.box.top)
			}
		}
		text, byScript := content, s.inGrid || scrollsByScript.MatchString(n.attr("class")+n.parent.attr("class"))
		if !scrolls(across) && across != "visible" && !byScript {
			text.left, text.right = n.box.left, n.box.right
		}
		if !scrolls(down) && down != "visible" && !byScript {
			text.top, text.bottom = n.box.top, n.box.bottom
		}
		if scrolls(across) || scrolls(down) || byScript {
			s.layer = &layer{around: s.layer, window: n.box}
		}
		s.flow = reach{shownBy(n, s.flow.control, content), shownBy(n, s.flow.text, text)}
	}
	if n.style(position) != "static" {
		s.absolute = s.flow
	}
}

// shownBy returns what n shows of its content, which is nothing if n is itself out of reach.
func shownBy(n *node, outer, content box) box {
	if n.box.within(outer).empty() {
		return box{}
	}
	return content
}

// shows reports whether a text is large enough, within reach, and unlike what is behind it.
func (s *sight) shows(n *node) bool {
	shown := n.box.within(s.flow.text)
	if s.opacity < leastOpacity || shown.right-shown.left < s.scale || shown.bottom-shown.top < surface.SmallestText*s.scale {
		return false
	}
	ink := n.style(textFill)
	if n.parent.tag == "text" || n.parent.tag == "tspan" {
		ink = n.style(fill)
	}
	if n.isSet(textShadow) && n.style(textShadow) != ink+" 0px 0px 0px" || n.pixels(textStroke) > 0 || n.isSet(stroke) {
		return true
	}
	return s.standsOut(n, ink) || s.hasOtherBackdrop(n, ink)
}

// standsOut reports whether ink differs from the backgrounds of the nodes around n. It does if that is not known.
func (s *sight) standsOut(n *node, ink string) bool {
	c, alpha, known := parseColour(ink)
	var layers []string
	for at := n; at != nil; at = at.parent {
		if at.tag == "#text" || at.styles == nil || !at.isPage() && n.box.within(at.box).empty() {
			continue
		}
		if at.style(backgroundClip) == "text" {
			return true
		}
		if at.isSet(backgroundImage) && !s.withoutPictures {
			return alpha*s.opacity >= leastOpacity
		}
		behind := at.style(backgroundColour)
		if _, cover, isRGB := parseColour(behind); cover > 0 && (!known || !isRGB) {
			return behind != ink && alpha*s.opacity >= leastOpacity
		} else if cover > 0 {
			if layers = append(layers, behind); cover == 1 {
				break
			}
		}
	}
	backdrop := s.canvas
	for _, layer := range slices.Backward(layers) {
		over, cover, _ := parseColour(layer)
		backdrop = blend(backdrop, over, cover)
	}
	if !known {
		return alpha*s.opacity >= leastOpacity
	}
	return !surface.AreAlike(backdrop, blend(backdrop, c, alpha*s.opacity))
}

// hasOtherBackdrop reports whether a picture or a colour that is not around n lies where n is, as under a banner's title.
func (s *sight) hasOtherBackdrop(n *node, ink string) bool {
	const mostSearches = 2000
	c, alpha, _ := parseColour(ink)
	if s.searches == mostSearches || alpha*s.opacity < leastOpacity {
		return false
	}
	s.searches++
	isPicture := func(other *node) bool {
		return other.isPicture() && other.tag != "svg" || other.isShape() || other.tag == "iframe"
	}
	for i := 0; s.searches == 1 && i < len(s.doc.nodes); i++ {
		other := &s.doc.nodes[i]
		if _, cover, _ := parseColour(other.style(backgroundColour)); other.tag != "#text" && other.visible() && (cover > 0 || isPicture(other)) {
			s.painted = append(s.painted, other)
		}
	}
	middle := n.box.middle()
	return slices.ContainsFunc(s.painted, func(other *node) bool {
		if middle.within(other.box).empty() || other.holds(n) || other.paint > n.paint {
			return false
		}
		behind, _, known := parseColour(other.style(backgroundColour))
		return isPicture(other) || !known || !surface.AreAlike(behind, c)
	})
}

func blend(under, over color.RGBA, alpha float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a)*(1-alpha) + float64(b)*alpha)) }
	return color.RGBA{mix(under.R, over.R), mix(under.G, over.G), mix(under.B, over.B), 255}
}
