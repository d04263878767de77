package computer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

// staticText is text between the elements. Its node has only a label, unless the
// engine read it itself.
type staticText struct {
	node
	position int // how many nodes come before it
}

// A group is a set of elements that a listing folds into one line. Its name is
// the query that lists it.
type group string

const (
	offScreen group = "off screen"
	browser   group = "browser"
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

// lister chooses what a capture shows of a state.
type lister struct {
	*state
	query string
	limit int          // 0 lists everything
	sited bool         // some element has bounds, so that one without is off screen
	rows  map[int]bool // those in which query matches
}

func newLister(st *state, query string, limit int) *lister {
	l := &lister{state: st, query: strings.ToLower(strings.TrimSpace(query)), limit: limit, rows: map[int]bool{}}
	l.sited = slices.ContainsFunc(st.nodes, func(n node) bool { return !n.hidden() })
	note := func(n *node) {
		if l.query != "" && n.row != 0 && l.matches(n) {
			l.rows[n.row] = true
		}
	}
	for i := range st.nodes {
		note(&st.nodes[i])
	}
	for i := range st.texts {
		note(&st.texts[i].node)
	}
	return l
}

func (l *lister) groupOf(n *node, isText bool) group {
	switch {
	case n.zone == outline.Browser:
		return browser
	case n.zone == outline.Toolbar:
		return toolbars
	case l.sited && n.hidden() && (!isText || n.own != nil): // The driver gives no text's bounds.
		return offScreen
	default:
		return ""
	}
}

func (l *lister) matches(n *node) bool {
	return bytes.Contains(bytes.ToLower(bytes.Join([][]byte{n.role, n.label, n.value}, []byte("\n"))), []byte(l.query))
}

// wants reports whether to list n. A match brings its row with it, since the
// button that goes with a name is seldom called by it.
func (l *lister) wants(n *node, isText bool) bool {
	in := l.groupOf(n, isText)
	if l.query == "" {
		return in == "" || l.limit == 0
	}
	return l.matches(n) || l.rows[n.row] || l.query == string(in)
}

// numberTexts returns the nodes, and after them the texts that a query has found.
// These get numbers, so that a page's plain text can be clicked, dragged or hovered.
func (l *lister) numberTexts() []node {
	nodes, next := l.nodes, 1
	for i := range nodes {
		next = max(next, nodes[i].index+1)
	}
	for i := range l.texts {
		if text := &l.texts[i]; l.query != "" && text.own != nil && l.wants(&text.node, true) {
			text.index = next
			next++
			nodes = append(nodes, text.node)
		}
	}
	return nodes
}

// list fills in screen from c, whose anchors are l's nodes.
func (l *lister) list(c *capture, screen *m.Screen) {
	screen.Elements, screen.TotalElements, screen.Truncated = []m.Element{}, l.found, l.truncated
	folded := map[group]int{}
	admit := func(n *node, isText bool, listed int) bool {
		switch {
		case n.noise:
		case !l.wants(n, isText):
			folded[l.groupOf(n, isText)]++
		case l.limit > 0 && listed >= l.limit:
			screen.Truncated = true
		default:
			return true
		}
		return false
	}
	texts := l.texts
	for i := 0; i <= len(l.nodes); i++ {
		for ; len(texts) > 0 && texts[0].position <= i; texts = texts[1:] {
			if text := &texts[0]; admit(&text.node, true, len(screen.Texts)) {
				head, cut := firstRunes(text.label, maxValue)
				screen.Texts = append(screen.Texts, m.StaticText{Text: string(head), Position: len(screen.Elements), Index: text.index, Truncated: cut})
			}
		}
		if i < len(l.nodes) && admit(&l.nodes[i], false, len(screen.Elements)) {
			element, _ := c.unpack(&c.anchors[i])
			screen.Elements = append(screen.Elements, element)
		}
	}
	for _, fold := range foldedLines {
		if count := folded[fold.group]; count > 0 && l.query == "" {
			screen.Folded = append(screen.Folded, fmt.Sprintf(fold.line, count))
		}
	}
}
