package outline

import (
	"image"
	"iter"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file finds a page's texts, and those of them that are placed where nobody could see them.

// A PageText is a node that holds a piece of a page's text.
type PageText struct {
	*atspi.Node
	// Around are its ancestors, from its page on. Control is the innermost control that it is, or is in, or nil.
	Around  []*atspi.Node
	Control *atspi.Node
	// View is the part of the screen that shows its page.
	View image.Rectangle
	// Lost says that it is far off the page, or clipped away.
	Lost bool
}

// isCollapsed reports whether the text is not shown, though it is within clip, which is what all around it show.
// Firefox says late what a scroll has brought into view, so there a box around it must also have no size.
func (t *PageText) isCollapsed(clip image.Rectangle) bool {
	return !t.IsShown() && !t.Bounds.Empty() && t.Bounds.In(clip) &&
		(!t.Traits.Has(apps.EmbedsChildren) || slices.ContainsFunc(t.Around, func(n *atspi.Node) bool { return n.Bounds.Empty() }))
}

// PageTexts returns those of a window, but for what its fields hold.
func PageTexts(window *atspi.Node) (texts []PageText) {
	var visit func(at PageText, clip image.Rectangle)
	visit = func(at PageText, clip image.Rectangle) {
		n := at.Node
		if n.Role == webPage {
			at.View = at.View.Intersect(n.Bounds)
		}
		if inPage := n.Role == webPage || at.Around != nil; inPage {
			if n.Is(atspi.Editable) || slices.Contains(opaque, n.Role) || n.Role == "list box" {
				return
			}
			if isControl(n, true) {
				at.Control = n
			}
			isSpeck := !n.Bounds.Empty() && max(n.Bounds.Dx(), n.Bounds.Dy()) <= surface.Tiny && n.Role != "static"
			if at.Lost = at.Lost || isSpeck; isText(n, true) && textOf(n) != "" {
				at.Lost = at.Lost || at.isCollapsed(clip)
				texts = append(texts, at)
			}
			if at.Around = append(slices.Clip(at.Around), n); !n.Bounds.Empty() {
				clip = clip.Intersect(n.Bounds)
			}
		}
		near := nearChildren(n)
		for i, child := range n.Children {
			inner := at
			inner.Node, inner.Lost = child, at.Lost || at.Around != nil && !near[i]
			visit(inner, clip)
		}
	}
	visit(PageText{Node: window, View: window.Bounds}, window.Bounds)
	return texts
}

// nearChildren marks those that are near n, or near a sibling that is. How far a page has been scrolled is not known.
func nearChildren(n *atspi.Node) []bool {
	const farAcross = surface.FarAway / 10 // Pages are not wide.
	isNear := func(a, b image.Rectangle) bool {
		return max(a.Min.X-b.Max.X, b.Min.X-a.Max.X) <= farAcross && max(a.Min.Y-b.Max.Y, b.Min.Y-a.Max.Y) <= surface.FarAway
	}
	near := make([]bool, len(n.Children))
	for _, children := range []iter.Seq2[int, *atspi.Node]{slices.All(n.Children), slices.Backward(n.Children)} {
		last := n.Bounds
		for i, child := range children {
			box := child.Bounds
			// After a long gap, the flow goes on with several things, one under another.
			goesOn := i+1 < len(near) && box.Min.Y > last.Max.Y && box.Min.X < last.Max.X && box.Max.X > last.Min.X &&
				n.Children[i+1].Bounds.Min.Y >= box.Max.Y
			near[i] = near[i] || box.Empty() || n.Bounds.Empty() || child.IsShown() || isNear(box, n.Bounds) || isNear(box, last) || goesOn
			if near[i] && !box.Empty() {
				last = box
			}
		}
	}
	return near
}
