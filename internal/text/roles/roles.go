// Package roles gives the roles of elements, which each system names in its own way, the short names that a model reads.
package roles

import (
	"cmp"
	"slices"
	"strings"
)

// Text is the short name of a run of text.
const Text = "static"

var short = map[string]string{
	"push button": "button", "toggle button": "toggle", "check box": "checkbox", "radio button": "radio", "radiobutton": "radio",
	"combo box": "select", "combobox": "select", "popupbutton": "select", "list box": "list", "listbox": "list", "spin button": "number", "spinbutton": "number",
	"field": "entry", "text": "entry", "edit": "entry", "textfield": "entry", "textarea": "entry", "textbox": "entry", "searchbox": "entry",
	"password text": "password", "securetextfield": "password", "date editor": "date", "color chooser": "color", "file chooser": "file",
	"page tab": "tab", "tabitem": "tab", "menu item": "item", "menuitem": "item", "check menu item": "item", "radio menu item": "item",
	"list item": "item", "listitem": "item", "tree item": "item", "treeitem": "item", "option": "item",
	"table cell": "cell", "gridcell": "cell", "table row": "row", "table header": "header", "table column header": "header",
	"table row header": "header", "column header": "header", "columnheader": "header", "row header": "header",
	"document web": "page", "progress bar": "progress", "hyperlink": "link", "img": "image", "switch": "checkbox",
	"label": Text, "statictext": Text,
}

// Short returns a role's short name. It takes ARIA's names too.
func Short(role string) string {
	role = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(role), "AX"))
	return cmp.Or(short[role], role)
}

// A wide name stands for these too, as it does in ARIA or in speech.
var wider = map[string][]string{
	"button": {"toggle", "clickable", "file"}, "entry": {"password", "number", "date"}, "checkbox": {"toggle"}, "select": {"list"},
	Text: {"heading", "alert"},
}

// Is reports whether an element with a role is of the kind that a caller has named. Any is of the kind "".
func Is(role, kind string) bool {
	role, kind = Short(role), Short(kind)
	return kind == "" || role == kind || slices.Contains(wider[kind], role)
}

// TakesText reports whether a role is that of something to type in, or to choose in.
func TakesText(role string) bool {
	return slices.Contains([]string{"entry", "password", "number", "date", "select", "list", "terminal"}, Short(role))
}

// IsSwitch reports whether a role is that of something that is on or off.
func IsSwitch(role string) bool {
	return slices.Contains([]string{"checkbox", "radio", "toggle"}, Short(role))
}

// TakesValue reports whether a role is that of something whose value can be set.
func TakesValue(role string) bool {
	return TakesText(role) || IsSwitch(role) || slices.Contains([]string{"slider", "color", "file"}, Short(role))
}
