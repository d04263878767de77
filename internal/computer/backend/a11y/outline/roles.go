package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	ignored = []string{"scroll bar", "separator", "grip", "tool tip", "ruler"}
	inline  = []string{"static", "label", "subscript", "superscript", "mark", "content deletion", "content insertion"}
	// checkable roles have a state even when it is off.
	checkable = []string{"check box", "radio button", "radio menu item", "switch"}
	fields    = []string{"entry", "text", "password text", "spin button", "terminal"}
	// opaque controls say all that their children would.
	opaque   = slices.Concat(fields, []string{"date editor", "slider", "combo box", "calendar"})
	controls = slices.Concat(checkable, opaque, []string{
		"push button", "push button menu", "toggle button", "link", "menu item", "check menu item", "page tab", "tree item",
		"list box", "progress bar", "color chooser", "canvas",
	})
)

func isCell(n *atspi.Node) bool {
	return n.Role == "table cell" || strings.HasSuffix(n.Role, "column header") || strings.HasSuffix(n.Role, "row header")
}

// SelectsByToggle reports whether n's action only adds it to a selection, or takes it out, as that of Qt's items does.
func SelectsByToggle(n *atspi.Node) bool {
	return n.Action == "toggle" && n.Traits.Has(apps.DropsSentClicks) && n.Is(atspi.Selectable) && !slices.Contains(checkable, n.Role) && !strings.HasSuffix(n.Role, "button")
}

func isControl(n *atspi.Node, inPage bool) bool {
	switch {
	case n.Role == webPage, n.Role == "label" && n.Traits.Has(apps.EmbedsChildren):
		return false
	case inPage:
		// Chromium gives every node an action, and names it "click" only where a script listens.
		return slices.Contains(controls, n.Role) || n.Is(atspi.Focusable|atspi.Selectable) && !isCell(n) || n.Action == "click"
	case n.Role == "page tab":
		return n.Name != ""
	case n.Role == "menu":
		return n.Name != "" && n.Is(atspi.Showing)
	case isCell(n):
		return textOf(n) != "" && len(n.Children) == 0 || n.Action == "toggle"
	case n.Role == "icon" || n.Role == "list item":
		return n.Is(atspi.Selectable | atspi.Focusable)
	case n.Role == "panel": // A slide, or a shape on one.
		return n.Is(atspi.Selectable) && n.Name != "" && !strings.HasPrefix(n.Name, "PageShape")
	case n.Role == "paragraph" || n.Role == "heading":
		return n.Is(atspi.Editable)
	case n.Role == "layered pane" && !n.Has("Selection"): // GTK's view of icons has that, and Swing's layers do not.
		return false
	case slices.Contains([]string{"table", "tree table", "tree", "list", "layered pane", "document text"}, n.Role):
		return n.Is(atspi.Focusable|atspi.Editable) && !n.Bounds.Empty()
	default:
		return slices.Contains(controls, n.Role)
	}
}

func isText(n *atspi.Node, inPage bool) bool {
	if inPage {
		return n.Role == "static" || len(n.Children) == 0 && n.Role != webPage
	}
	// A widget of an app's own making, such as a calculator's display, has no telling role.
	return len(n.Children) == 0 && n.Is(atspi.Focusable) && !n.IsDocument() || slices.Contains([]string{"label", "static", "paragraph", "heading", "caption", "list item", "page"}, n.Role)
}

const objectMark = atspi.ObjectMark

func textOf(n *atspi.Node) string { return cmp.Or(strings.ReplaceAll(n.Text, objectMark, ""), n.Name) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// innerText is the text of n with that of its children in their places.
func innerText(n *atspi.Node) string {
	text := cmp.Or(n.Text, n.Name)
	for _, child := range n.Children {
		if child.Role == "static" {
			continue
		}
		inner := innerText(child)
		if child.Role == "paragraph" || child.Role == "section" {
			inner += "\n"
		}
		text = strings.Replace(text, objectMark, inner, 1)
	}
	return strings.ReplaceAll(text, objectMark, "")
}

var markup = regexp.MustCompile(`</?[a-z][^<>]*>`)

// tooltipOf returns the only name that some controls have. Qt's are HTML.
func tooltipOf(n *atspi.Node) string { return squeeze(markup.ReplaceAllString(n.Description, "")) }

// describe fills in the label, value and state of a control.
func describe(item *Item, inPage bool) {
	n := item.Source
	item.Label = cmp.Or(squeeze(strings.ReplaceAll(n.Name, objectMark, "")), tooltipOf(n))
	if n.Role == "list item" && n.Name == "" && !inPage {
		item.Label = cmp.Or(labelsIn(n), item.Label)
	}
	item.Value, item.Options = ValueOf(n)
	switch {
	case n.Is(atspi.Indeterminate) && slices.Contains(checkable, n.Role):
		item.Checked = m.CheckedMixed
	case n.Is(atspi.Checked|atspi.Pressed) && n.Role != "push button":
		item.Checked = m.CheckedOn
	case slices.Contains(checkable, n.Role) || n.Action == "toggle" && isCell(n) && !SelectsByToggle(n):
		item.Checked = m.CheckedOff
	}
	if item.Label == "" && !slices.Contains(opaque, n.Role) && !n.Is(atspi.Editable) && (len(n.Children) == 0 || inPage && isOneLine(n)) {
		item.Label = squeeze(innerText(n))
	}
	if n.Role == "paragraph" && n.Is(atspi.Editable) && item.Value != "" && !inPage { // Its description only numbers it.
		item.Label = ""
	}
	if item.Label == item.Value && n.Role == "combo box" {
		item.Label = "" // GTK and Qt name a select after its choice.
	}
}

func labelsIn(n *atspi.Node) (text string) {
	for inner := range n.All {
		if inner.Role == "label" {
			text += " " + inner.Name
		}
	}
	return squeeze(text)
}

// isOneLine reports whether n holds one line of text and no control. A list whose
// handler tells its items apart must not be called by all of them, or a click for
// one would go to its middle.
func isOneLine(n *atspi.Node) bool {
	blocks := 0
	for inner := range n.All {
		if inner != n && isControl(inner, true) {
			return false
		}
		hasText := slices.ContainsFunc(inner.Children, func(child *atspi.Node) bool { return child.Role == "static" })
		if hasText = hasText || len(inner.Children) == 0 && inner.Text != ""; hasText && !slices.Contains(inline, inner.Role) {
			blocks++
		}
	}
	return blocks <= 1 || slices.Contains(controls, n.Role)
}

// ValueOf returns what a control holds, in the form that set_value takes, and
// the choices of a select.
func ValueOf(n *atspi.Node) (value string, options []string) {
	switch {
	case n.Role == "combo box" && !n.Is(atspi.Editable) || n.Role == "list box":
		return choice(n)
	case n.Role == "password text": // Not every toolkit hides it.
		return strings.Repeat("•", utf8.RuneCountInString(n.Text)), nil
	case n.Role == "date editor":
		return dateOf(n), nil
	case n.Range != nil && (n.Role != "spin button" || n.Text == "" && !n.Is(atspi.Editable)):
		return strconv.FormatFloat(n.Range.Current, 'f', -1, 32), nil
	case n.Role == "document text" || n.IsSheet(): // Its children hold its text.
		return "", nil
	case n.Is(atspi.Editable) || slices.Contains(fields, n.Role) || n.Role == "table cell" && n.Text != n.Name && n.Name != "":
		if n.Text == "" {
			return "", nil
		}
		return innerText(n), nil
	default:
		return "", nil
	}
}

// Choices returns the items of a select.
func Choices(n *atspi.Node) (items []*atspi.Node) {
	for inner := range n.All {
		if inner.Role == "menu item" || inner.Role == "list item" || inner.Role == "label" && inner.Is(atspi.Selectable) {
			items = append(items, inner)
		}
	}
	return items
}

func choice(n *atspi.Node) (value string, options []string) {
	var chosen []string
	for _, item := range Choices(n) {
		options = append(options, item.Name)
		if item.Is(atspi.Selected) {
			chosen = append(chosen, item.Name)
		}
	}
	if n.Role == "list box" { // Its items are listed as elements.
		return strings.Join(chosen, ", "), nil
	}
	if entry := Entry(n); entry != nil {
		return entry.Text, options
	}
	if slices.Contains(options, n.Name) {
		return n.Name, options
	}
	return strings.Join(chosen, ", "), options
}

// Entry returns the field of a combo box that can be typed in, or nil.
func Entry(combo *atspi.Node) *atspi.Node {
	if combo.Role != "combo box" {
		return nil
	}
	for inner := range combo.All {
		if inner.Role == "text" && inner.Is(atspi.Editable) {
			return inner
		}
	}
	return nil
}
