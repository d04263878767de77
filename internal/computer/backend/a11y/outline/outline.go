// Package outline turns an accessibility tree into what a reader needs of it: a
// flat list of the things that can be read or acted on, each with bounds that
// are right or absent.
package outline

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Item is a control, or a run of static text.
type Item struct {
	Source *atspi.Node
	// Static marks text that can only be read. It is in Label.
	Static       bool
	Label, Value string
	// Bounds is the part that can be seen, on the screen, or empty.
	Bounds image.Rectangle
	// Shift corrects the bounds that the app gives.
	Shift   image.Point
	Checked m.Checked
	Options []string
	Zone    surface.Zone
	InPage  bool
	// InToolbar marks a control of any toolbar, and AppliesOnEnter such a combo box or its field.
	InToolbar, AppliesOnEnter bool
	// Row is shared by the items of one row of a table or list, and 0 for others.
	Row int
	Box *surface.Box
	// Scroller is the nearest ancestor that scrolls, or nil.
	Scroller *Item
}

// A Popup is an open menu or list. It has no Tree if that is a part of its window's.
type Popup struct {
	Bounds image.Rectangle
	Tree   *atspi.Node
}

// Of lists the items of a window and of its popups, in reading order.
func Of(window *atspi.Node, popups ...Popup) []Item {
	b := builder{listed: map[atspi.Ref]bool{}, popups: popups, hasDocument: HasDocument(window)}
	for n := range window.All {
		b.hasPage = b.hasPage || n.Role == webPage
	}
	for _, popup := range popups {
		if popup.Tree != nil {
			b.visit(popup.Tree, place{clip: popup.Tree.Bounds, zone: surface.InPopup})
		}
	}
	top := place{clip: window.Bounds, zone: surface.InFrame}
	if b.hasPage {
		top.zone = surface.InBrowser
	}
	b.visit(window, top)
	items := dropRepeatedLabels(nameByNeighbours(trimTexts(b.items)))
	slices.SortStableFunc(items, func(a, b Item) int { return int(a.Zone - b.Zone) })
	return items
}

const webPage = "document web"

// HasDocument reports whether a window shows a page, a text, a sheet or the like.
func HasDocument(window *atspi.Node) bool {
	return slices.ContainsFunc(slices.Collect(window.All), (*atspi.Node).IsDocument)
}

// IsMostlyDrawn reports whether a third of a window is one widget that tells nothing of what it shows, or a list of any size is.
func IsMostlyDrawn(window *atspi.Node) bool {
	area := func(n *atspi.Node) int { return n.Bounds.Dx() * n.Bounds.Dy() }
	return slices.ContainsFunc(slices.Collect(window.All), func(n *atspi.Node) bool {
		isCanvas := n.Role == "drawing area" || n.Role == "canvas" || n.Is(atspi.Focusable) && slices.Contains([]string{"panel", "filler", "unknown"}, n.Role)
		return n.Rows == atspi.NoRows || isCanvas && len(n.Children) == 0 && n.Text == "" && 3*area(n) > area(window)
	})
}

// HasScrollback reports whether a window has a terminal that may hold more than
// it shows. Only a scroll bar with nowhere to go says that it does not.
func HasScrollback(window *atspi.Node) bool {
	nodes := slices.Collect(window.All)
	return slices.ContainsFunc(nodes, func(n *atspi.Node) bool {
		return n.Role == "terminal" && !slices.ContainsFunc(nodes, func(bar *atspi.Node) bool {
			return bar.Role == "scroll bar" && bar.Range != nil && bar.Range.Max <= bar.Range.Min && bar.Bounds.Overlaps(n.Bounds.Inset(-bar.Bounds.Dx()))
		})
	})
}

// HidesRows reports whether n has a list that tells only of its rows in view.
func HidesRows(n *atspi.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.All), func(n *atspi.Node) bool { return n.Rows == atspi.RowsInView })
}

// IsLoading reports whether a window shows a page, or a frame in one, that has not all arrived.
func IsLoading(window *atspi.Node) bool {
	for n := range window.All {
		if n.Role == webPage && n.Is(atspi.Busy) || n.Role == "internal frame" && len(n.Children) == 0 && n.IsShown() {
			return true
		}
	}
	return false
}

// place is what a node inherits from its ancestors.
type place struct {
	clip                  image.Rectangle // what they let be seen
	shift                 image.Point
	zone                  surface.Zone
	inPage                bool
	inToolbar, inComboBox bool
	row                   int
	box                   *surface.Box
	scroller              *Item
	said                  string // the label of the control that the node is in
	wrapper               string // the name of the toolbar's item that it is in
	group                 string // the name of the panel that it is in
}

type builder struct {
	items                []Item
	popups               []Popup
	listed               map[atspi.Ref]bool // GTK shows an open menu twice.
	hasPage, hasDocument bool
	rows                 int
	// joint is what joins the next text to the last item, if inLine.
	joint  string
	inLine bool
}

func (b *builder) visit(n *atspi.Node, at place) {
	// LibreOffice has a second menu bar that it never draws.
	if b.listed[n.Ref] || slices.Contains(ignored, n.Role) || n.Role == "menu bar" && n.Bounds.Empty() {
		return
	}
	b.listed[n.Ref] = true
	at = b.enter(n, at)
	b.breakLine(n, at)
	defer b.breakLine(n, at)
	switch {
	case isControl(n, at.inPage):
		item := b.add(n, at)
		describe(item, at.inPage)
		if item.Label == at.group && slices.Contains(opaque, n.Role) { // Qt's name for a field that has none.
			item.Label = ""
		}
		if n.Assembled {
			item.Label = cmp.Or(item.Label, at.wrapper)
		}
		if entry := Entry(n); entry != nil {
			item.AppliesOnEnter, at.inComboBox = item.InToolbar, true
			b.visit(entry, at)
		}
		if slices.Contains(opaque, n.Role) || n.Is(atspi.Editable) && at.inPage {
			return
		}
		at.said = item.Label
	case isText(n, at.inPage):
		b.addText(n, at)
	}
	inner := at.within(n)
	children := slices.DeleteFunc(slices.Clone(n.Children), inner.hides)
	for i, child := range children {
		if !at.inPage && isCell(child) && (i == 0 || !sameRow(children[i-1], child)) && !isCell(n) {
			b.rows++
			inner.row = b.rows
		}
		b.visit(child, inner.corrected(n, child))
	}
}

// enter applies what a node changes for itself as well as for its descendants.
func (b *builder) enter(n *atspi.Node, at place) place {
	if at.inToolbar && n.Role == "panel" {
		at.wrapper = cmp.Or(n.Name, at.wrapper)
	}
	at.inToolbar = (at.inToolbar || n.Role == "tool bar") && !at.inPage
	switch popup := b.popupOf(n); {
	case !popup.Empty():
		at = place{clip: popup, zone: surface.InPopup, shift: surface.Centre(popup).Sub(surface.Centre(n.Bounds))}
	case n.IsDocument():
		at.zone, at.inPage = min(at.zone, surface.InDocument), at.inPage || n.Role == webPage
	case at.zone == surface.InBrowser && (n.Role == "dialog" || n.Role == "alert"):
		at.zone = surface.InFrame
	case at.zone == surface.InFrame && n.Role == "tool bar" && b.hasDocument && !strings.HasPrefix(n.Name, "Formula"):
		at.zone = surface.InToolbar
	case n.Role == "table row" || n.Role == "list item":
		b.rows++
		at.row = b.rows
	case !at.inPage && n.Role == "panel":
		at.group = n.Name
	}
	return at
}

// hides knows what Qt has put out of sight and still calls shown: a dock behind
// another's tab, which it moves off the window, and a table's hidden column.
func (at place) hides(n *atspi.Node) bool {
	if !n.Traits.Has(apps.DropsSentClicks) {
		return false
	}
	isAway := at.scroller == nil && !n.Bounds.Empty() && n.Bounds.Max.X < at.clip.Min.X && n.Bounds.Max.Y < at.clip.Min.Y
	return isAway && !isCell(n) || isCell(n) && n.Bounds.Empty()
}

// popupOf returns the place of a popover of GTK 4's, which says that it is at its
// button, or nothing for another node. A compositor adds a shadow to its size.
func (b *builder) popupOf(n *atspi.Node) image.Rectangle {
	const shadow = 64
	for _, popup := range b.popups {
		spare := popup.Bounds.Size().Sub(n.Bounds.Size())
		fits := spare == image.Point{} || n.Role == "menu" && spare.In(image.Rect(0, 0, shadow, shadow))
		if fits && n.Traits.Has(apps.PlacesInWindow) {
			return popup.Bounds
		}
	}
	return image.Rectangle{}
}

// within returns the place of n's children.
func (at place) within(n *atspi.Node) place {
	if len(n.Children) > 1 || len(n.Children) > 0 && n.Name != "" {
		at.box = &surface.Box{Parent: at.box, Name: n.Name}
	}
	box := n.Bounds.Add(at.shift)
	switch {
	case n.Role == "menu" && !at.inPage: // Its items are in a popup, which nothing clips.
		at.clip, at.zone, at.scroller = image.Rect(-1<<20, -1<<20, 1<<20, 1<<20), surface.InPopup, nil
	case n.Role == "scroll pane" || n.Traits.Has(apps.DropsSentClicks) && n.Has("Table") || n.IsDocument() || n.Role == "filler" && slices.ContainsFunc(n.Children, holdsScrollBar):
		at.clip, at.scroller = at.clip.Intersect(box), &Item{Source: n, Shift: at.shift}
	case slices.Contains([]string{"viewport", "table", "tree table", "tree", "list", "list box"}, n.Role) && !at.inPage && !box.Empty():
		at.clip = at.clip.Intersect(box)
	case at.inPage && slices.ContainsFunc(n.Children, func(c *atspi.Node) bool { return !c.Is(atspi.Showing) && !c.Bounds.Empty() && !c.Bounds.In(box) }):
		// A page does not say what scrolls, but only that hides what overflows it.
		at.clip = at.clip.Intersect(box)
	}
	return at
}

// holdsScrollBar knows the wrapper of a scroll bar, which alone shows that Qt's area scrolls.
func holdsScrollBar(n *atspi.Node) bool {
	return n.Role == "filler" && len(n.Children) == 1 && n.Children[0].Role == "scroll bar"
}

// corrected works round LibreOffice, which places what it draws itself as if the
// window had no menu bar. Where its parts and GTK's meet, one panel fills another,
// and so the difference between the two is the error.
func (at place) corrected(parent, child *atspi.Node) place {
	fills := !child.Bounds.Empty() && child.Bounds.Size() == parent.Bounds.Size() && child.Bounds.Min.X == parent.Bounds.Min.X
	if fills && !at.inPage && parent.Role == "panel" && (child.Role == "panel" || child.Role == "root pane") {
		at.shift = at.shift.Add(parent.Bounds.Min.Sub(child.Bounds.Min))
	}
	return at
}

func (b *builder) add(n *atspi.Node, at place) *Item {
	b.items = append(b.items, Item{
		Source: n, Bounds: at.seen(n), Shift: at.shift, Zone: at.zone, InPage: at.inPage, Row: at.row, Box: at.box, Scroller: at.scroller,
		InToolbar: at.inToolbar, AppliesOnEnter: at.inToolbar && at.inComboBox,
	})
	b.inLine = false
	return &b.items[len(b.items)-1]
}

func (at place) seen(n *atspi.Node) image.Rectangle {
	if !n.IsShown() {
		return image.Rectangle{}
	}
	return n.Bounds.Add(at.shift).Intersect(at.clip)
}

// addText joins the pieces of a line of a page, and the cells of a row.
func (b *builder) addText(n *atspi.Node, at place) {
	text := textOf(n)
	if text == "" || at.said != "" && strings.Contains(at.said, squeeze(text)) {
		return
	}
	if b.inLine {
		last := &b.items[len(b.items)-1]
		last.Label, last.Bounds = last.Label+b.joint+text, last.Bounds.Union(at.seen(n))
		if n.Bounds.Dx() > last.Source.Bounds.Dx() { // The pointer goes to the widest piece, and not to a list's bullet.
			last.Source = n
		}
	} else {
		item := b.add(n, at)
		item.Static, item.Label = true, text
	}
	b.inLine, b.joint = at.inPage, ""
}

func (b *builder) breakLine(n *atspi.Node, at place) {
	switch {
	case at.inPage && isCell(n):
		b.joint = " | "
	case !at.inPage || !slices.Contains(inline, n.Role):
		b.inLine = false
	}
}

func sameRow(a, b *atspi.Node) bool {
	if strings.HasSuffix(a.Role, "row header") && b.Role == "table cell" { // Qt places a header as if nothing had been scrolled.
		return true
	}
	if a.Row != 0 && (a.Bounds.Empty() || b.Bounds.Empty()) {
		return a.Row == b.Row
	}
	return !a.Bounds.Empty() && a.Bounds.Min.Y == b.Bounds.Min.Y
}
