package messages

import (
	"cmp"
	"slices"
	"strings"
)

// A Role is an Element's. Each system names them in its own way.
type Role string

// RoleStatic is the role of a run of text.
const RoleStatic = "static"

var shortRoles = map[string]string{
	"push button": "button", "toggle button": "toggle", "check box": "checkbox", "radio button": "radio", "radiobutton": "radio",
	"combo box": "select", "combobox": "select", "popupbutton": "select", "list box": "list", "listbox": "list", "spin button": "number", "spinbutton": "number",
	"field": "entry", "text": "entry", "edit": "entry", "textfield": "entry", "textarea": "entry", "textbox": "entry", "searchbox": "entry",
	"password text": "password", "securetextfield": "password", "date editor": "date", "color chooser": "color", "file chooser": "file",
	"page tab": "tab", "tabitem": "tab", "menu item": "item", "menuitem": "item", "check menu item": "item", "radio menu item": "item",
	"list item": "item", "listitem": "item", "tree item": "item", "treeitem": "item", "option": "item",
	"table cell": "cell", "gridcell": "cell", "table row": "row", "table header": "header", "table column header": "header",
	"table row header": "header", "column header": "header", "columnheader": "header", "row header": "header",
	"document web": "page", "progress bar": "progress", "hyperlink": "link", "img": "image", "switch": "checkbox",
	"label": RoleStatic, "statictext": RoleStatic,
}

// Short returns the name that a model reads. It takes ARIA's names too.
func (r Role) Short() string {
	name := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(string(r)), "AX"))
	return cmp.Or(shortRoles[name], name)
}

// A wide name stands for these too, as it does in ARIA or in speech.
var widerRoles = map[string][]string{
	"button": {"toggle", "clickable", "file"}, "entry": {"password", "number", "date"}, "checkbox": {"toggle"}, "select": {"list"},
	RoleStatic: {"heading", "alert"},
}

// Is reports whether the role is of the kind that a caller has named. Any is of the kind "".
func (r Role) Is(kind string) bool {
	own, kind := r.Short(), Role(kind).Short()
	return kind == "" || own == kind || slices.Contains(widerRoles[kind], own)
}

// TakesText reports whether the role is that of something to type in, or to choose in.
func (r Role) TakesText() bool {
	return slices.Contains([]string{"entry", "password", "number", "date", "select", "list", "terminal"}, r.Short())
}

// IsSwitch reports whether the role is that of something that is on or off.
func (r Role) IsSwitch() bool {
	return slices.Contains([]string{"checkbox", "radio", "toggle"}, r.Short())
}

// TakesValue reports whether the role is that of something whose value can be set.
func (r Role) TakesValue() bool {
	return r.TakesText() || r.IsSwitch() || slices.Contains([]string{"slider", "color", "file"}, r.Short())
}
