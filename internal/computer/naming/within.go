package naming

import (
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// maxAnchors bounds the places of a text that are followed up. A text that has more singles nothing out.
const maxAnchors = 100

// A scope finds what is within a text: in the row, card, group or dialog that has it.
type scope struct {
	*layout
	// anchors are the elements that have the text, and boxes the containers that it names.
	anchors []int
	boxes   []*surface.Box
	// isTitle says that it is the window's title.
	isTitle bool
}

func newScope(elements []surface.Element, title, text string, limit fit) *scope {
	s, want := &scope{layout: newLayout(elements)}, newWords(text)
	if slices.ContainsFunc(elements, func(e surface.Element) bool { return e.InPage }) {
		title = "" // A browser's title is its page's, which may well be the name of one of its rows.
	}
	for worst := butForCase; worst <= limit; worst++ {
		for i := range elements {
			e := &elements[i]
			if canBeSeen(e) && standingOf(e, ToRead) != surroundings && min(want.fit(e.Label), want.fit(e.Value)) <= worst {
				s.anchors = append(s.anchors, i)
			}
		}
		for box := range s.spans {
			if box != nil && box.Site == "" && want.fit(box.Name) <= worst {
				s.boxes = append(s.boxes, box)
			}
		}
		if s.isTitle = want.fit(title) <= worst; len(s.anchors)+len(s.boxes) > 0 || s.isTitle {
			break
		}
	}
	return s
}

// narrow returns the matches that are within the text. Where the text stands in
// several places, those that single out a match count before those that do not.
func (s *scope) narrow(matches []int) []int {
	if len(s.anchors) > maxAnchors {
		return matches
	}
	var single, several []int
	add := func(found []int) {
		if len(found) == 1 {
			single = append(single, found...)
		} else {
			several = append(several, found...)
		}
	}
	for _, box := range s.boxes {
		add(where(matches, func(i int) bool { return s.holds(box, i) }))
	}
	for _, anchor := range s.anchors {
		add(s.closest(anchor, matches))
	}
	if s.isTitle && single == nil {
		add(matches)
	}
	if single == nil {
		single = several
	}
	slices.Sort(single)
	return slices.Compact(single)
}

func where(all []int, keep func(int) bool) []int {
	return slices.DeleteFunc(slices.Clone(all), func(i int) bool { return !keep(i) })
}

// closest returns the matches that go with an anchor.
func (s *scope) closest(anchor int, matches []int) []int {
	a := &s.elements[anchor]
	if slices.Contains(matches, anchor) { // Such as a button that is called "Edit Bob".
		return []int{anchor}
	}
	if found := where(matches, func(i int) bool { return a.Row != 0 && s.elements[i].Row == a.Row }); len(found) > 0 {
		return found
	}
	branch := span{anchor, anchor, 1} // what lies with the anchor, inside the box that is looked at
	for box := a.Box; ; box = box.Parent {
		if found := where(matches, func(i int) bool { return s.holds(box, i) }); len(found) > 0 {
			return s.goingWith(anchor, branch, box, found, len(found) == 1 && len(matches) > 1)
		}
		if box == nil {
			return nil
		}
		branch = s.spans[box]
	}
}

// isLegend reports whether a text before a span is more likely its title than its peer,
// which is so if the span holds a field.
func (s *scope) isLegend(of span) bool {
	return slices.ContainsFunc(s.elements[of.first:of.last+1], func(e surface.Element) bool { return m.Role(e.Role).TakesText() })
}

// goingWith drops the matches that belong to another row, card or section of the
// first box round the anchor that has any. The anchor's own may simply lack one.
// isCard says that the box has one match, and so is one of several that do.
func (s *scope) goingWith(anchor int, branch span, box *surface.Box, matches []int, isCard bool) []int {
	const small = 24 // elements
	a, own := &s.elements[anchor], s.spans[box]
	isHeading, isLevel := a.Role == "heading", func(i int) bool { return onOneLine(a, &s.elements[i]) }
	headsBox := own.first == anchor || isHeading
	isWholeWindow := own.count > small && own.count > len(s.elements)/2
	if !headsBox && isWholeWindow && !slices.ContainsFunc(matches, isLevel) {
		return nil
	}
	matches = where(matches, func(i int) bool {
		other := s.branchOf(box, i)
		switch {
		case a.Row != 0: // Only a row that is inside the anchor's own counts.
			return s.elements[own.first].Row == a.Row && a.Box == box && s.elements[i].Box != box
		case isHeading && a.Box == box: // Its section ends at the next heading.
			return i > anchor && !slices.ContainsFunc(s.elements[anchor+1:i], func(e surface.Element) bool { return e.Role == a.Role && e.Box == box }) &&
				(other.first == i || s.elements[other.first].Role != a.Role || s.elements[own.first].Role == a.Role && own.first == anchor)
		case s.elements[i].Row != 0 && !headsBox:
			return false
		default:
			beginsAlike := other.first != i && s.elements[other.first].Role == s.elements[branch.first].Role
			return !beginsAlike || isCard || own.first == anchor && box != nil && a.Box == box && s.isLegend(other)
		}
	})
	if level := where(matches, isLevel); len(level) > 0 && !isHeading {
		return level
	}
	// Where texts and controls simply alternate, another line's control is another text's.
	return where(matches, func(i int) bool {
		return isHeading || a.Box != box || s.elements[i].Box != box || !slices.ContainsFunc(s.elements, func(e surface.Element) bool {
			return e.Static && e.Box == box && e.Role == a.Role && onOneLine(&e, &s.elements[i])
		})
	})
}
