package computer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A group is a set of elements that a listing folds into one line. Its name is
// the query that lists it.
type group string

const (
	offScreen group = "off screen"
	browser   group = surface.BrowserQuery
	toolbars  group = "toolbar"
)

var foldedLines = []struct {
	group group
	line  string
}{
	{offScreen, `%d more off screen: use label, query or read`},
	{toolbars, `%d in toolbars: query "toolbar"`},
	{browser, `%d of the browser's own: query "browser"`},
}

func groupOf(e *surface.Element) group {
	switch {
	case e.Zone == surface.InBrowser:
		return browser
	case e.Zone == surface.InToolbar:
		return toolbars
	case e.OffScreen:
		return offScreen
	default:
		return ""
	}
}

// mentions reports whether an element's role, label, value or options hold text, which is in lower case, or that is one of its states.
func mentions(e *surface.Element, text string) bool {
	has := func(own string) bool { return strings.Contains(strings.ToLower(own), text) }
	return has(e.Role) || m.Role(e.Role).Short() == text || has(e.Label) || has(e.Value) || e.Options != nil && slices.ContainsFunc(e.Options.Labels, has) ||
		slices.Contains(e.States(), text)
}

// choose says which elements to list, and tells screen of the rest. A limit of 0 lists everything.
func choose(s *surface.Snapshot, in *naming.Context, query string, limit int, screen *m.Screen) (listed []bool) {
	query = strings.ToLower(strings.TrimSpace(query))
	// A match brings its row or card with it, since the button that goes with a name is seldom called by it.
	rows, matches, folded := map[int]bool{}, make([]bool, len(s.Elements)), map[group]int{}
	for i := range s.Elements {
		e := &s.Elements[i]
		switch {
		case query == "" || !mentions(e, query):
		case e.Row != 0:
			rows[e.Row] = true
		default:
			for first, last := in.Card(i); first <= last; first++ {
				matches[first] = true
			}
		}
		if query == "" && limit > 0 && !e.Noise && groupOf(e) != "" {
			folded[groupOf(e)]++
		}
	}
	if folded[offScreen] <= s.FewOffScreen {
		delete(folded, offScreen)
	}
	screen.Elements, screen.TotalElements, screen.Truncated = []m.Element{}, s.Found, s.Truncated
	listed = make([]bool, len(s.Elements))
	counts := map[bool]int{} // Texts and elements each have the limit to themselves.
	for i := range s.Elements {
		switch e := &s.Elements[i]; {
		case e.Noise || folded[groupOf(e)] > 0:
		case query != "" && !matches[i] && !rows[e.Row] && query != string(groupOf(e)):
		case limit > 0 && counts[isPlainText(e)] >= limit:
			screen.Truncated = true
		default:
			listed[i] = true
			counts[isPlainText(e)]++
		}
	}
	for _, fold := range foldedLines {
		if count := folded[fold.group]; count > 0 {
			screen.Folded = append(screen.Folded, fmt.Sprintf(fold.line, count))
		}
	}
	screen.Folded = append(screen.Folded, s.Folded...)
	return listed
}

// list fills in screen. It returns the elements to mark on the image, where a mark would hide text.
func list(screen *m.Screen, told []*surface.Element) (marks []m.Element) {
	for _, e := range told {
		add(screen, e)
		if !e.Static {
			marks = append(marks, e.Element)
		}
	}
	return marks
}

func add(screen *m.Screen, e *surface.Element) {
	if isPlainText(e) {
		screen.Texts = append(screen.Texts, m.StaticText{Text: e.Label, Position: len(screen.Elements), Index: max(e.Index, 0), Truncated: e.LabelTruncated, Row: e.Row})
		return
	}
	own := e.Element
	if own.Options != nil { // The caller may change it.
		own.Options = &m.Options{Labels: slices.Clone(own.Options.Labels), More: own.Options.More}
	}
	screen.Elements = append(screen.Elements, own)
}
