package chromium

import (
	"cmp"
	"slices"
)

// This file lists the nodes that hold other elements: rows, dialogs and frames.

func (n *node) isRow() bool { return n.tag == "tr" || n.ariaRole() == "row" }

func (n *node) isListItem() bool { return n.tag == "li" || n.ariaRole() == "listitem" }

// isLow reports whether a cell has room for only a few lines. A list in such a one is a part of its row.
func (n *node) isLow(scale float64) bool { return n.box.bottom-n.box.top < 100*scale }

// row marks where a table's row starts, and drops one that is blank, unless it may be part of a board.
func (l *lister) row(n *node, at place, start int) {
	l.endRun()
	cells := l.elements[start:]
	isBoard := at.delegated && len(cells) > 1
	if !isBoard && !slices.ContainsFunc(cells, func(e Element) bool { return !e.IsText || e.Label+e.Value != "" }) {
		l.elements = l.elements[:start]
	} else if len(cells) > 1 {
		alignCells(cells)
		nameCells(cells)
		e := l.describe(n, at, roleRow, "")
		e.IsText = true
		l.elements = slices.Insert(l.elements, start, e)
	}
}

// nameCells gives a grid's cells their own role back, though each takes the pointer or the focus.
func nameCells(row []Element) {
	for i := range row {
		if e := &row[i]; e.Role == roleClickable && !e.guessed && e.cell != nil && (e.node == e.cell || e.Label == e.cell.words()) {
			e.Role = cmp.Or(textRoles[e.cell.ariaRole()], e.Role)
		}
	}
}

// alignCells makes a row of several cells one line of the page's text, unless it only lays out other rows.
func alignCells(row []Element) {
	if row[0].cell == row[len(row)-1].cell || slices.ContainsFunc(row, func(e Element) bool { return e.Row != row[0].Row }) {
		return
	}
	for i := 1; i < len(row); i++ {
		if row[i].cell != row[i-1].cell {
			row[i].gap = "\t"
		} else if row[i].gap == "\n" {
			row[i].gap = " "
		}
	}
}

func (l *lister) dialog(n *node, at place, start int) {
	l.endRun()
	e := l.describe(n, at, roleDialog, at.names.given(n))
	l.elements, l.dialogs = slices.Insert(l.elements, start, e), append(l.dialogs, n)
}

func (l *lister) frame(n *node, at place) {
	if n.box.empty() {
		return
	}
	l.endLine()
	if n.content == nil {
		l.add(l.describe(n, at, roleUnreadable, n.attr("title")))
		return
	}
	viewport := n.box.moved(at.x, at.y)
	viewport.left += l.scale * (n.pixels(borderLeft) + n.pixels(paddingLeft))
	viewport.top += l.scale * (n.pixels(borderTop) + n.pixels(paddingTop))
	l.frames = append(l.frames, n.content.frame)
	l.document(n.content, viewport, at.clip, at.holder)
}
