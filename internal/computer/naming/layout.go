package naming

import "github.com/deskhand-engine/deskhand/internal/computer/surface"

// layout is how a list's elements lie in their boxes. The nil box holds them all.
type layout struct {
	elements []surface.Element
	spans    map[*surface.Box]span
}

// A span is the first and the last of the elements in a box, and their number.
type span struct{ first, last, count int }

func newLayout(elements []surface.Element) *layout {
	l := &layout{elements: elements, spans: map[*surface.Box]span{nil: {0, len(elements) - 1, len(elements)}}}
	for i := range elements {
		for box := range elements[i].Box.Outwards {
			s, met := l.spans[box]
			if !met {
				s.first = i
			}
			l.spans[box] = span{s.first, i, s.count + 1}
		}
	}
	return l
}

func (l *layout) holds(box *surface.Box, i int) bool {
	for around := range l.elements[i].Box.Outwards {
		if around == box {
			return true
		}
	}
	return box == nil
}

// branchOf returns the span of the child of box that holds an element, which may be that element alone.
func (l *layout) branchOf(box *surface.Box, i int) span {
	for around := range l.elements[i].Box.Outwards {
		if around.Parent == box {
			return l.spans[around]
		}
	}
	return span{i, i, 1}
}
