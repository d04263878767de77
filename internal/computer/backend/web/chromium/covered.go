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
	// bands has what is opaque, and pictures what may be.
	bands, pictures map[int][]layered
}

// startLayers returns the page's own.
func (s *survey) startLayers() *layer {
	s.fixed, s.bands, s.pictures = &layer{}, map[int][]layered{}, map[int][]layered{}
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
	if n.seeThrough = s.seeThrough; s.lost || area.empty() || !n.visible() {
		return
	}
	if !s.seeThrough && n.isOpaque() {
		layered{n, area, s.layer}.addTo(s.bands)
	}
	if n.isPicture() && s.opacity >= leastOpacity {
		layered{n, area, s.layer}.addTo(s.pictures)
	}
}

func (l layered) addTo(bands map[int][]layered) {
	for band, end := bandOf(l.area.top), bandOf(l.area.top)+mostBands; band <= bandOf(l.area.bottom) && band < end; band++ {
		if len(bands[band]) < mostCovers {
			bands[band] = append(bands[band], l)
		}
	}
}

// spans reports whether all of a text's area is within l's.
func (l layered) spans(area box) bool {
	const slack = 1 // A line's box is a little larger than its letters.
	return area.within(box{l.area.left - slack, l.area.top - slack, l.area.right + slack, l.area.bottom + slack}) == area
}

func bandOf(y float64) int { return int(math.Floor(y / bandHeight)) }

func (n *node) isOpaque() bool {
	_, alpha, _ := parseColour(n.style(backgroundColour))
	return alpha == 1 && n.isBlock() && n.style(backgroundClip) == "border-box" || n.tag == "img" && photo.MatchString(n.attr("src"))
}

func (s *survey) sortTexts() (covered, uncovered []*node) {
	for _, text := range s.texts {
		if s.isCovered(text) {
			covered = append(covered, text.node)
		} else {
			uncovered, text.doubt = append(uncovered, text.node), s.doubtOf(text)
		}
	}
	return covered, uncovered
}

// isCovered looks for a cover of the text in its own layer, and of that layer's whole window in each one around it.
func (c *covers) isCovered(text layered) bool {
	for at, area := text.layer, text.area; at != nil && !area.empty(); at, area = at.around, at.window {
		if slices.ContainsFunc(c.bands[bandOf(area.middle().top)], func(cover layered) bool {
			return cover.layer == at && cover.paint > text.paint && !cover.holds(text.node) && cover.spans(area)
		}) {
			return true
		}
	}
	return false
}

// hideCovered leaves out the texts that have never been in sight. One that an open menu lies over stays listed.
func (l *lister) hideCovered(covered, uncovered []*node) {
	keyOf := func(n *node) uint64 { return new(n.ref()).Key() }
	for _, n := range uncovered {
		switch d := l.hidden[n]; {
		case d == nil:
			l.uncovered[keyOf(n)] = true
		case d.isCover:
			covered = append(covered, n)
		default:
			n.unseen = true
		}
	}
	for _, n := range covered {
		if n.unseen = !l.wasUncovered[keyOf(n)]; !n.unseen {
			l.uncovered[keyOf(n)] = true
		}
	}
}
