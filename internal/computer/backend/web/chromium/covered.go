package chromium

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// This file finds the texts that lie wholly under something opaque, from which no scrolling would part them.

const (
	// bandHeight divides a page, so that a text is compared only with the covers near it.
	bandHeight = 256
	// A cover counts in at most mostBands from its top, and a band has at most mostCovers.
	mostBands, mostCovers = 200, 200
)

// A layer is what scrolls together.
type layer struct {
	around *layer
	window box // through which the layer around it shows it
}

// layered is a text, or the part of a node that is opaque.
type layered struct {
	*node
	area  box
	layer *layer
}

// covers is what a survey has met so far.
type covers struct {
	fixed *layer
	texts []layered
	bands map[int][]layered
}

// startLayers returns the page's own.
func (s *survey) startLayers() *layer {
	s.fixed, s.bands = &layer{}, map[int][]layered{}
	if slices.ContainsFunc(s.doc.nodes, func(n node) bool { return n.tag != "#text" && n.box.bottom > s.viewport.bottom+1 }) || s.doc.scrollY > 0 {
		bar := 20 * s.scale // The viewport has room for scroll bars.
		return &layer{around: s.fixed, window: box{s.viewport.left + bar, s.viewport.top, s.viewport.right - bar, s.viewport.bottom - bar}}
	}
	return s.fixed
}

var (
	upright = regexp.MustCompile(`^matrix\([^,]+, 0, 0, `)
	photo   = regexp.MustCompile(`(?i)\.jpe?g($|\?)|^data:image/jpeg`) // The one kind of picture that is sure to be opaque.
)

func (s *sight) noteCover(n *node) {
	if n.styles == nil {
		return
	}
	area := n.box.within(s.flow.text)
	if n.isText() && !n.unseen && n.visible() && strings.TrimSpace(n.text) != "" {
		s.texts = append(s.texts, layered{n, area, s.layer})
	}
	if n.tag == "#text" {
		return
	}
	s.seeThrough = s.seeThrough || s.opacity < 1 || slices.ContainsFunc([]style{clipPath, maskImage, filter, blending}, n.isSet) ||
		n.isSet(transform) && !upright.MatchString(n.style(transform))
	if s.seeThrough || s.lost || area.empty() || !n.visible() || !n.isOpaque() {
		return
	}
	for band, end := bandOf(area.top), bandOf(area.top)+mostBands; band <= bandOf(area.bottom) && band < end; band++ {
		if len(s.bands[band]) < mostCovers {
			s.bands[band] = append(s.bands[band], layered{n, area, s.layer})
		}
	}
}

func bandOf(y float64) int { return int(math.Floor(y / bandHeight)) }

func (n *node) isOpaque() bool {
	_, alpha, _ := parseColour(n.style(backgroundColour))
	return alpha == 1 && n.isBlock() && n.style(backgroundClip) == "border-box" || n.tag == "img" && photo.MatchString(n.attr("src"))
}

func (c *covers) sortTexts() (covered, uncovered []*node) {
	for _, text := range c.texts {
		if c.isCovered(text) {
			covered = append(covered, text.node)
		} else {
			uncovered = append(uncovered, text.node)
		}
	}
	return covered, uncovered
}

// isCovered looks for a cover of the text in its own layer, and of that layer's whole window in each one around it.
func (c *covers) isCovered(text layered) bool {
	const slack = 1 // A line's box is a little larger than its letters.
	for at, area := text.layer, text.area; at != nil && !area.empty(); at, area = at.around, at.window {
		if slices.ContainsFunc(c.bands[bandOf(area.middle().top)], func(cover layered) bool {
			return cover.layer == at && cover.paint > text.paint && !cover.holds(text.node) &&
				area.within(box{cover.area.left - slack, cover.area.top - slack, cover.area.right + slack, cover.area.bottom + slack}) == area
		}) {
			return true
		}
	}
	return false
}

// hideCovered leaves out the texts that have never been in sight. One that an open menu lies over stays listed.
func (l *lister) hideCovered(covered, uncovered []*node) {
	keyOf := func(n *node) uint64 { return new(n.ref()).Key() }
	for _, n := range covered {
		if n.unseen = !l.wasUncovered[keyOf(n)]; !n.unseen {
			l.uncovered[keyOf(n)] = true
		}
	}
	for _, n := range uncovered {
		l.uncovered[keyOf(n)] = true
	}
}
