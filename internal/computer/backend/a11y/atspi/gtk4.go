package atspi

import (
	"cmp"
	"context"
	"image"
	"regexp"
	"slices"
	"strings"
)

// This file makes the tree of a toolkit with the trait apps.BareWidgets read like any other.

// roleNames are the roles that GTK 4 uses, by their numbers in the protocol. Its own names for them are the web's.
var roleNames = map[uint32]string{
	2: "alert", 5: "calendar", 7: "check box", 8: "check menu item", 10: "column header", 11: "combo box", 16: "dialog", 23: "frame",
	27: "image", 29: "label", 31: "list", 32: "list item", 33: "menu", 34: "menu bar", 35: "menu item", 37: "page tab", 38: "page tab list",
	39: "panel", 40: "password text", 42: "progress bar", 43: "push button", 44: "radio button", 45: "radio menu item", 47: "row header",
	48: "scroll bar", 49: "scroll pane", 50: "separator", 51: "slider", 52: "spin button", 55: "table", 56: "table cell", 60: "terminal",
	61: "text", 62: "toggle button", 63: "tool bar", 64: "tool tip", 65: "tree", 66: "tree table", 75: "frame", 79: "text", 83: "heading",
	88: "link", 90: "table row", 91: "tree item", 98: "list", 103: "level bar", 130: "switch",
}

func (b *Bus) widgetRole(ctx context.Context, r Ref) (string, error) {
	number, err := call[uint32](ctx, b, r, "Accessible.GetRole")
	return cmp.Or(roleNames[number], "filler"), err
}

// className matches what a widget that has no name is called.
var className = regexp.MustCompile(`^(Gtk|Adw)[A-Z]\w+$`)

// isMapped reports whether a widget that has a size is drawn. The page of a stack
// keeps its size once it has been shown, and only the pointer's missing it tells.
func (b *Bus) isMapped(ctx context.Context, n *Node) bool {
	const mostTries = 16
	tries := 0
	for part := range n.All {
		// An icon answers for nothing, but the padding round it does.
		for _, pixel := range []image.Point{part.Bounds.Min.Add(part.Bounds.Size().Div(2)), part.Bounds.Min.Sub(image.Pt(1, 1))} {
			if !n.Is(Sensitive) || !b.childAt(ctx, n.Ref, pixel).IsZero() {
				return true
			}
		}
		if tries++; tries == mostTries {
			break
		}
	}
	return false
}

// markRows finds the lists that lack rows. One that scrolls by itself, with no viewport
// round it, has widgets only for those in view. The older views draw theirs.
func (b *Bus) markRows(ctx context.Context, n *Node) {
	isUprightBar := func(n *Node) bool { return n.Role == "scroll bar" && n.Bounds.Dy() > n.Bounds.Dx() }
	for _, child := range n.Children {
		if slices.Contains([]string{"list", "table", "tree", "tree table"}, child.Role) && slices.ContainsFunc(n.Children, isUprightBar) {
			child.Rows = RowsInView
		}
	}
	if n.Role == "filler" && n.Is(Focusable) && slices.Contains([]string{"GtkTreeView", "GtkIconView"}, get[string](ctx, b, n.Ref, "Accessible", "Name")) {
		n.Rows = NoRows
	}
}

// tidyWidget completes n, whose children have been read, from the widgets that it is made of.
func (b *Bus) tidyWidget(ctx context.Context, n *Node) {
	siblings := n.Children
	b.markRows(ctx, n)
	n.Children = slices.DeleteFunc(slices.Clone(siblings), func(child *Node) bool {
		return slices.ContainsFunc(siblings, func(other *Node) bool { return other != child && other.Bounds.Overlaps(child.Bounds) }) && !b.isMapped(ctx, child)
	})
	isButton := strings.HasSuffix(n.Role, "button")
	if isButton && len(n.Children) > 0 && strings.HasSuffix(n.Children[0].Role, "button") && !n.Is(Focusable) { // A menu's button wraps a plain one.
		inner := n.Children[0]
		inner.Name, inner.Description = cmp.Or(inner.Name, n.Name), cmp.Or(inner.Description, n.Description)
		n.Role = "filler"
		return
	}
	if !isButton && !strings.HasSuffix(n.Role, "menu item") && n.Role != "page tab" && n.Role != "check box" {
		return
	}
	for inner := range n.All { // Its own name may repeat the label, or keep the mark of its mnemonic.
		if inner.Role == "label" && inner.Text != "" && (n.Name == "" || strings.Contains(n.Name, "_") || n.Name == inner.Text+" "+inner.Text) {
			n.Name = inner.Text
		}
	}
	if strings.HasSuffix(n.Role, "menu item") { // The rest is its shortcut.
		n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return child.Role != "menu" })
	}
}
