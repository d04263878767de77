package chromium

import (
	"slices"
	"strings"
)

// This file works out, once a page is listed, which elements go together and which matter least.

// putAsideInert leaves out what is behind a modal dialog, and returns it.
// What is drawn over the dialog stays, as the list of a select in it may be.
func (l *lister) putAsideInert(viewport box) (inert []Element) {
	var modal *node
	for _, d := range l.dialogs {
		if d.isModal(viewport) && (modal == nil || d.paint >= modal.paint) {
			modal = d
		}
	}
	if modal == nil {
		return nil
	}
	l.elements = slices.DeleteFunc(l.elements, func(e Element) bool {
		n := e.node.inTopFrame()
		if modal.holds(n) || n.paint > modal.paint {
			return false
		}
		inert = append(inert, e)
		return true
	})
	return inert
}

// isModal believes aria-modal only of a dialog that has a backdrop, since banners claim it too.
func (n *node) isModal(viewport box) bool {
	if n.doc.frame.owner != nil {
		return false
	}
	if n.tag == "dialog" && n.style(overlay) == "auto" {
		return !n.has("popover")
	}
	viewport = viewport.moved(n.doc.scrollX, n.doc.scrollY)
	if n.attr("aria-modal") != "true" || n.style(opacity) == "0" || n.box.within(viewport).empty() && !n.box.empty() {
		return false
	}
	for i := range n.doc.nodes {
		other := &n.doc.nodes[i]
		if (other.style(position) == "fixed" || other == n) && other.visible() && !other.unseen && other.box.within(viewport).area() > 0.9*viewport.area() {
			return true
		}
	}
	return false
}

func (n *node) inTopFrame() *node {
	for n.doc.owner != nil {
		n = n.doc.owner
	}
	return n
}

// findCards gives a row to each control that has namesakes: the largest box around it that has none of them.
func (l *lister) findCards() {
	const largestCard = 16 // elements
	type name struct{ role, label string }
	namesakes := map[name][]int{}
	for i, e := range l.elements {
		if !e.IsText && e.Role != roleImage && e.Role != roleShape {
			namesakes[name{e.Role, e.Label}] = append(namesakes[name{e.Role, e.Label}], i)
		}
	}
	rowHasText := map[int]bool{}
	for _, e := range l.elements {
		rowHasText[e.Row] = rowHasText[e.Row] || e.Row != 0 && e.Label != "" && len(namesakes[name{e.Role, e.Label}]) < 2
	}
	for i := range l.elements { // in order, so that the result is always the same
		group := namesakes[name{l.elements[i].Role, l.elements[i].Label}]
		at, found := slices.BinarySearch(group, i)
		if !found || len(group) < 2 || rowHasText[l.elements[i].Row] {
			continue
		}
		// The nodes are in order, so a box that has any namesake has a neighbour.
		neighbours := slices.Concat(group[max(at-1, 0):at], group[at+1:min(at+2, len(group))])
		card := l.elements[i].node
		for card.parent != nil && !slices.ContainsFunc(neighbours, func(j int) bool { return card.parent.holds(l.elements[j].node) }) {
			card = card.parent
		}
		if !card.hasLikeSibling() {
			continue
		}
		first, last := i, i
		for first > 0 && last-first <= largestCard && card.holds(l.elements[first-1].node) {
			first--
		}
		for last+1 < len(l.elements) && last-first <= largestCard && card.holds(l.elements[last+1].node) {
			last++
		}
		if first < last && last-first <= largestCard {
			l.rows++
			rowHasText[l.rows] = true
			for j := first; j <= last; j++ {
				l.elements[j].Row, l.elements[j].row = l.rows, card
			}
		}
	}
}

// hasLikeSibling reports whether a node is one of a kind, as a card is and a part of the page's layout is not.
func (n *node) hasLikeSibling() bool {
	kind := func(n *node) string {
		class, _, _ := strings.Cut(n.attr("class"), " ")
		return n.tag + " " + class
	}
	return n.parent != nil && slices.ContainsFunc(n.parent.children, func(other *node) bool { return other != n && kind(other) == kind(n) })
}

// isOpenList reports whether a node is a menu or a list of choices that has popped up. Pages give those roles to what opens one too.
func (n *node) isOpenList() bool {
	return n.ariaRole() == "listbox" || n.ariaRole() == "menu" && (n.style(position) == "absolute" || n.style(position) == "fixed" || n.parent.style(position) == "absolute")
}

// isChrome reports whether a node is one of the menus or bars that a site repeats on each page.
func (n *node) isChrome() bool {
	if n.tag == "header" || n.tag == "footer" {
		for at := n.parent; at != nil; at = at.parent {
			if slices.Contains([]string{"main", "article", "section", "form", "dialog"}, at.tag) || at.has("role") {
				return false
			}
		}
		return true
	}
	return n.tag == "nav" || slices.Contains([]string{"navigation", "banner", "contentinfo", "menubar", "toolbar"}, n.ariaRole())
}
