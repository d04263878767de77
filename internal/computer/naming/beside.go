package naming

import (
	"math"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// textBeside returns the text that a person would take for a field's label, or "".
// That is on its left or else above it, and for a check box on its right.
func textBeside(elements []surface.Element, at int) string {
	const across, near, overlap = 300, 40, -2 // pixels
	const reach = 60                          // elements either way, which a grid may list in any order
	elements, at = elements[max(0, at-reach):min(len(elements), at+reach)], min(at, reach)
	field := &elements[at]
	box, isSwitch := surface.FromRect(field.Bounds), m.Role(field.Role).IsSwitch()
	nearest, least := -1, math.MaxInt
	for i := range elements {
		other := surface.FromRect(elements[i].Bounds)
		if i == at || box.Empty() || other.Empty() || !elements[i].Static && !m.Role(elements[i].Role).TakesValue() {
			continue
		}
		left, right, above, distance := box.Min.X-other.Max.X, other.Min.X-box.Max.X, box.Min.Y-other.Max.Y, math.MaxInt
		switch level := onOneLine(field, &elements[i]); {
		case level && isSwitch && right >= overlap && right < near && elements[i].Static:
			distance = right - near
		case level && left >= overlap && left < across && elements[i].Static && !isFieldBetween(elements, i, at):
			distance = left
		case !level && above >= overlap && above < near && other.Min.X < box.Max.X && other.Max.X > box.Min.X:
			distance = across + above
		}
		if distance < least {
			nearest, least = i, distance
		}
	}
	if nearest < 0 && field.InPage { // Off screen, only the order of the page is known.
		if nearest = at - 1; isSwitch {
			nearest = at + 1
		}
	}
	if nearest < 0 || nearest >= len(elements) || !elements[nearest].Static {
		return ""
	}
	return elements[nearest].Label
}

func isFieldBetween(elements []surface.Element, text, field int) bool {
	from, to := elements[text].Bounds.X, elements[field].Bounds.X
	return slices.ContainsFunc(elements, func(e surface.Element) bool {
		return e.Bounds.X > from && e.Bounds.X < to && onOneLine(&e, &elements[field]) && m.Role(e.Role).TakesValue()
	})
}

func onOneLine(a, b *surface.Element) bool {
	covers := func(a, b m.Rect) bool { return b.Y+b.Height/2 >= a.Y && b.Y+b.Height/2 < a.Y+a.Height }
	return !a.Bounds.Empty() && !b.Bounds.Empty() && (covers(a.Bounds, b.Bounds) || covers(b.Bounds, a.Bounds))
}
