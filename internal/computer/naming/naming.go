// Package naming finds elements by their names, and says what tells namesakes
// apart. It only looks at lists of elements, and never at an app.
package naming

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/text/nearest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A Name says which element is meant.
type Name struct {
	Label, Role string
	// Within is text of the element's row, card, group or dialog.
	Within string
	Use    Use
	// Whole says that Label and Within are not parts of longer texts.
	Whole bool
}

// Use is what an element is wanted for. It decides between namesakes of different
// kinds, such as a field and the button beside it.
type Use int

// The uses.
const (
	ToPoint Use = iota
	ToFill
	ToRead
)

func (n Name) String() string {
	text := fmt.Sprintf("%.40s", cmp.Or(n.Role, "element"))
	if n.Label != "" {
		text += fmt.Sprintf(" %.80q", n.Label)
	}
	if n.Within != "" {
		text += fmt.Sprintf(" within %.80q", n.Within)
	}
	return text
}

// worstFit is the worst at which a text of the name still counts. A long one may have been cut where it was noted.
func (n Name) worstFit(text string) fit {
	const longest = 100
	if n.Whole && len(text) < longest {
		return butForCase
	}
	return inPart
}

// Matches are the elements that fit a name equally well, as positions in their list.
type Matches struct {
	At []int
	// Whole says that the name is all of theirs, and not only a part.
	Whole bool
}

// A standing orders the elements that fit alike. A lower one is better.
type standing int

const (
	suited standing = iota
	suitedByNeighbour
	otherControl
	plainText
	// surroundings are a page's title and its browser's controls.
	surroundings
)

// A rank orders matches. A lastResort counts only if nothing else fits, however it is called.
type rank struct {
	lastResort int
	fit        fit
	standing   standing
}

func (r rank) compare(other rank) int {
	return cmp.Or(r.lastResort-other.lastResort, int(r.fit-other.fit), int(r.standing-other.standing))
}

// Find returns the best matches among the elements of a window that usable allows.
func Find(elements []surface.Element, title string, name Name, usable func(*surface.Element) bool) Matches {
	ranked, label := map[rank][]int{}, newWords(name.Label)
	for i := range elements {
		e := &elements[i]
		hasRole := HasRole(e, name.Role)
		if !canBeSeen(e) || !hasRole && !mayActAs(e, name) || name.Use == ToFill && e.Static || !usable(e) {
			continue
		}
		r := rank{fit: label.fitOf(e, name.Use), standing: standingOf(e, name.Use)}
		if r.fit > butForCase && m.Role(e.Role).TakesValue() && (name.Use == ToFill || ownName(e) == "" || name.Role != "") {
			if beside := label.fit(textBeside(elements, i)); beside < r.fit {
				r.fit, r.standing = beside, max(r.standing, suitedByNeighbour)
			}
		}
		if !hasRole || r.standing == surroundings || name.Use == ToFill && r.standing == otherControl {
			r.lastResort = 1
		}
		if r.fit <= name.worstFit(name.Label) {
			ranked[r] = append(ranked[r], i)
		}
	}
	var within *scope
	if name.Within != "" && len(ranked) > 0 {
		within = newScope(elements, title, name.Within, name.worstFit(name.Within))
	}
	for _, r := range slices.SortedFunc(maps.Keys(ranked), rank.compare) {
		at := ranked[r]
		if within != nil {
			at = within.narrow(at)
		}
		if len(at) > 0 {
			return Matches{At: innermost(elements, at), Whole: r.fit != inPart}
		}
	}
	return Matches{}
}

// innermost takes two matches of which one lies on the other for one thing, as a
// combo box and its field are.
func innermost(elements []surface.Element, at []int) []int {
	if len(at) == 2 && at[1]-at[0] <= 2 && elements[at[0]].Role != elements[at[1]].Role {
		if inner := surface.FromRect(elements[at[1]].Bounds); !inner.Empty() && inner.In(surface.FromRect(elements[at[0]].Bounds)) {
			return at[1:]
		}
	}
	return at
}

// HasRole reports whether an element is of the kind that a caller has named.
func HasRole(e *surface.Element, kind string) bool {
	return m.Role(e.Role).Is(kind) || e.Static && m.Role(kind).Short() == m.RoleStatic
}

// mayActAs reports whether a page may have made an element into one of another role, as a search-select is made of an entry.
func mayActAs(e *surface.Element, name Name) bool {
	others := map[string][]string{"entry": {"select", "number", "date"}, "clickable": {"cell", "header", "item", "link", "tab"}}
	return e.InPage && name.Label != "" && slices.Contains(others[m.Role(e.Role).Short()], m.Role(name.Role).Short())
}

// canBeSeen reports whether a person sees an element, or would after scrolling.
func canBeSeen(e *surface.Element) bool {
	inClosedMenu := e.OffScreen && !e.InPage && strings.Contains(e.Role, "menu")
	return !e.Noise && !inClosedMenu
}

func standingOf(e *surface.Element, use Use) standing {
	isBrowsersTab := !e.InPage && e.Box == nil && e.Handle != nil && e.Role == "page tab"
	switch {
	case e.Zone == surface.InBrowser || m.Role(e.Role).Short() == "page" || isBrowsersTab:
		return surroundings
	case e.Static:
		return plainText
	case use == ToFill && !m.Role(e.Role).TakesValue() && m.Role(e.Role).Short() != "cell", use == ToPoint && m.Role(e.Role).TakesText():
		return otherControl
	default:
		return suited
	}
}

// ownName is an element's label, unless that is only the text of a field without one.
func ownName(e *surface.Element) string {
	if e.Value != "" && m.Role(e.Role).TakesText() && (e.Label == strings.TrimSpace(e.Value) || e.LabelTruncated) {
		return ""
	}
	return e.Label
}

// Nearest returns the few elements whose names are most like one that fits none.
func Nearest(elements []surface.Element, name Name) (found []*surface.Element) {
	const few, longestText = 5, 60
	byName := map[string]*surface.Element{}
	for i := range elements {
		e := &elements[i]
		own := ownName(e)
		if own == "" && m.Role(e.Role).TakesValue() {
			own, e = textBeside(elements, i), new(*e)
			e.Label = own
		}
		if own != "" && byName[own] == nil && canBeSeen(e) && (!e.Static || name.Use != ToFill && len(own) < longestText) {
			byName[own] = e
		}
	}
	for names := slices.Sorted(maps.Keys(byName)); len(names) > 0 && len(found) < few; {
		best := nearest.Name(name.Label, names)
		found, names = append(found, byName[best]), slices.DeleteFunc(names, func(other string) bool { return other == best })
	}
	return found
}
