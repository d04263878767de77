package computer

import (
	"cmp"
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file decides whether an element still says what it did. It only compares.

// says is the role and the name of an element, or "" if it has no name or is nil.
func says(e *surface.Element) string {
	if e == nil {
		return ""
	}
	name := e.Label
	switch {
	case e.HoldsText() && e.Handle == nil && !e.Static, e.Value != "" && strings.HasPrefix(strings.TrimSpace(e.Value), name) && e.HoldsText():
		name = "" // A field without a name is called by its text.
	case e.InPage && slices.Contains([]string{"push button", "link", "menu item"}, e.Role): // Its name may hide what it shows.
		name = strings.TrimSpace(name + " " + e.Value)
	}
	if name == "" {
		return ""
	}
	return e.Role + ` "` + name + `"`
}

// accountOf returns the way to tell e, which is one of elements, from others like it.
// That is by what it says and, in a row or among namesakes, by the text that it goes with.
// touched says that the caller's own input may have changed a count beside it.
func accountOf(elements []surface.Element, e *surface.Element, touched bool) func([]surface.Element, *surface.Element) string {
	// The driver may call a field by its text. One that is empty, and has had no input, is called by its name.
	if e.Handle == nil && e.Value == "" && e.Label != "" && !touched && slices.Contains([]string{"text", "entry", "password text", "AXTextField", "Edit"}, e.Role) && !e.Static {
		return func(_ []surface.Element, e *surface.Element) string { return e.Role + ` "` + e.Label + `"` }
	}
	namesakes := 0
	for i := range elements {
		if elements[i].Label == e.Label && elements[i].Role == e.Role {
			namesakes++
		}
	}
	inRow := e.Row != 0 && (namesakes > 1 || e.Label == "" || !slices.Contains([]string{"table cell", "list item"}, e.Role))
	if !inRow && (namesakes == 1 || e.HoldsText() || e.Static) {
		return func(_ []surface.Element, e *surface.Element) string { return says(e) }
	}
	return func(elements []surface.Element, e *surface.Element) string {
		var beside string
		for i := range elements {
			other := &elements[i]
			names := other.Label != e.Label && !other.HoldsText() && (other.Static || inRow && other.Role != e.Role)
			if inRow && names && other.Row == e.Row && other.Label != "" && (beside == "" || !hasLetter(beside)) {
				beside = other.Label
			} else if !inRow && other == e {
				break
			} else if !inRow && names && hasLetter(other.Label) {
				beside = other.Label
			}
		}
		if touched && !inRow {
			beside = number.ReplaceAllString(beside, "#")
		}
		if beside == "" {
			return says(e)
		}
		return cmp.Or(says(e), e.Role) + ` beside "` + beside + `"`
	}
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// findAgain returns the element that was is or, if its app has made it afresh, the
// only one of its role in its place. It returns nil if there is neither.
func findAgain(now []surface.Element, was *surface.Element) (found *surface.Element) {
	if i := slices.IndexFunc(now, func(e surface.Element) bool { return e.Key == was.Key }); i >= 0 {
		return &now[i]
	}
	for i := range now {
		if now[i].Role == was.Role && !was.Bounds.Empty() && surface.Centre(surface.FromRect(was.Bounds)).In(surface.FromRect(now[i].Bounds)) {
			if found != nil {
				return nil
			}
			found = &now[i]
		}
	}
	return found
}

// isSameControl reports whether now is was, or stands in its place, whatever it says. Either may be nil.
func isSameControl(was, now *surface.Element) bool {
	return was != nil && now != nil && (was.Key == now.Key || was.Role == now.Role && was.Bounds == now.Bounds)
}

// elementAt returns the smallest element with a name that a pixel is on, or nil.
func elementAt(elements []surface.Element, pixel m.Point) *surface.Element {
	return smallestAt(elements, pixel, func(e *surface.Element) bool { return says(e) != "" })
}

func smallestAt(elements []surface.Element, pixel m.Point, counts func(*surface.Element) bool) (found *surface.Element) {
	area := func(e *surface.Element) int { return e.Bounds.Width * e.Bounds.Height }
	for i := range elements {
		e := &elements[i]
		if image.Point(pixel).In(surface.FromRect(e.Bounds)) && (found == nil || area(e) < area(found)) && counts(e) {
			found = e
		}
	}
	return found
}

var (
	number = regexp.MustCompile(`\d+(?:[:.,]\d+)*`)
	// A number is money if it has a currency's sign, code or name on either side.
	moneyBefore = regexp.MustCompile(`(\p{Sc}|\b[A-Z]{3})\s?$`)
	moneyAfter  = regexp.MustCompile(`^\s?(\p{Sc}|[A-Z]{3}\b|(?i:euro|dollar|pound|cent|yen|franc|kr|rupee|credit))`)
	ellipsis    = regexp.MustCompile(`[.…]+"`)
)

// sameButForTicks compares what a caller was told with two later readings. A number
// that differs does not count if it has moved again between those, as a countdown's
// does, and is no sum of money. mayTick says that a later reading could yet show that.
func sameButForTicks(told, first, latest string) (same, mayTick bool) {
	shape := func(text string) string { return ellipsis.ReplaceAllString(number.ReplaceAllString(text, "\x00"), `"`) }
	if shape(told) != shape(first) || shape(told) != shape(latest) {
		return false, false
	}
	a, b, c := number.FindAllStringIndex(told, -1), number.FindAllString(first, -1), number.FindAllString(latest, -1)
	if len(b) != len(a) || len(c) != len(a) {
		return false, false
	}
	same = true
	for i, at := range a {
		if was := told[at[0]:at[1]]; was == b[i] && b[i] == c[i] {
			continue
		}
		if moneyBefore.MatchString(told[:at[0]]) || moneyAfter.MatchString(told[at[1]:]) {
			return false, false
		}
		same = same && b[i] != c[i]
	}
	return same, true
}
