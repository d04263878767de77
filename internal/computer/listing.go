package computer

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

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
	{offScreen, `%d more off screen: find one with query, or read the text`},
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

// mentions reports whether an element's role, label, value or options hold text, which is in lower case.
func mentions(e *surface.Element, text string) bool {
	has := func(own string) bool { return strings.Contains(strings.ToLower(own), text) }
	return has(e.Role) || has(e.Label) || has(e.Value) || e.Options != nil && slices.ContainsFunc(e.Options.Labels, has)
}

// choose says which elements to list, and tells screen of the rest. A limit of 0 lists everything.
func choose(s *surface.Snapshot, query string, limit int, screen *m.Screen) (listed []bool) {
	query = strings.ToLower(strings.TrimSpace(query))
	// A match brings its row with it, since the button that goes with a name is seldom called by it.
	rows, folded := map[int32]bool{}, map[group]int{}
	for i := range s.Elements {
		e := &s.Elements[i]
		if query != "" && e.Row != 0 && mentions(e, query) {
			rows[e.Row] = true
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
		case query != "" && !mentions(e, query) && !rows[e.Row] && query != string(groupOf(e)):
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

// told yields the elements that the caller was told of.
func (c *capture) told(yield func(*surface.Element) bool) {
	for i := range c.Elements {
		if c.listed[i] && !yield(&c.Elements[i]) {
			return
		}
	}
}

// list fills in screen. It returns the elements to mark on the image, where a mark would hide text.
func (c *capture) list(screen *m.Screen) (marks []m.Element) {
	for e := range c.told {
		add(screen, e)
		if !e.Static {
			marks = append(marks, e.Element)
		}
	}
	return marks
}

func add(screen *m.Screen, e *surface.Element) {
	if isPlainText(e) {
		screen.Texts = append(screen.Texts, m.StaticText{Text: e.Label, Position: len(screen.Elements), Index: max(e.Index, 0), Truncated: e.LabelTruncated})
		return
	}
	own := e.Element
	if own.Options != nil { // The caller may change it.
		own.Options = &m.Options{Labels: slices.Clone(own.Options.Labels), More: own.Options.More}
	}
	screen.Elements = append(screen.Elements, own)
}

// reduce leaves in screen, which lists c, only what differs from last.
func (c *capture) reduce(screen *m.Screen, last *capture) {
	const startOfText = 40
	if last.query != c.query || last.mode != c.mode && c.mode != m.ModeAX {
		return
	}
	before, texts := map[int]m.Element{}, []string{}
	for e := range last.told {
		if isPlainText(e) {
			texts = append(texts, e.Label)
		} else {
			before[e.Index] = e.Element
		}
	}
	news, changes := m.Screen{Elements: []m.Element{}}, &m.Changes{}
	for e := range c.told {
		was, known := before[e.Index]
		if c.mode == m.ModeAX { // Its bounds are of no use, so a move is no news.
			was.Bounds = e.Bounds
		}
		delete(before, e.Index)
		if i := slices.Index(texts, e.Label); isPlainText(e) && i >= 0 {
			texts = slices.Delete(texts, i, i+1)
		} else if known && reflect.DeepEqual(was, e.Element) {
			changes.Unchanged++
		} else {
			add(&news, e)
		}
	}
	if changes.Unchanged == 0 { // The whole list says the same in fewer words.
		return
	}
	changes.Gone = slices.Sorted(maps.Keys(before))
	for _, text := range texts {
		start, _ := surface.FirstRunes(text, startOfText)
		changes.GoneTexts = append(changes.GoneTexts, start)
	}
	screen.Elements, screen.Texts, screen.Changes = news.Elements, news.Texts, changes
}
