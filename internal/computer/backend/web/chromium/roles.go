package chromium

import (
	"cmp"
	"slices"
	"strings"
)

// Roles have the names that a native app's have, so that a model learns one set.
const (
	roleDocument   = "document web"
	roleButton     = "push button"
	roleLink       = "link"
	roleEntry      = "entry"
	rolePassword   = "password text"
	roleCheckBox   = "check box"
	roleRadio      = "radio button"
	roleComboBox   = "combo box"
	roleListBox    = "list box"
	roleListItem   = "list item"
	roleSlider     = "slider"
	roleSpin       = "spin button"
	roleFile       = "file chooser"
	roleProgress   = "progress bar"
	roleImage      = "image"
	roleShape      = "shape"
	roleDialog     = "dialog"
	roleUnreadable = "unreadable frame"
	roleRow        = "table row"
	roleCell       = "table cell"
	roleText       = "static"
	roleClickable  = "clickable" // it has no role, but a handler, a pointer cursor or a tab stop
	roleDraggable  = "draggable"
)

var (
	ariaControls = map[string]string{
		"button": roleButton, "link": roleLink, "checkbox": roleCheckBox, "switch": roleCheckBox, "radio": roleRadio,
		"textbox": roleEntry, "searchbox": roleEntry, "combobox": roleComboBox, "option": roleListItem, "slider": roleSlider,
		"spinbutton": roleSpin, "progressbar": roleProgress, "tab": "page tab", "treeitem": "tree item",
		"menuitem": "menu item", "menuitemcheckbox": "check menu item", "menuitemradio": "radio menu item",
	}
	inputRoles = map[string]string{
		"button": roleButton, "submit": roleButton, "reset": roleButton, "image": roleButton,
		"checkbox": roleCheckBox, "radio": roleRadio, "range": roleSlider, "number": roleSpin, "password": rolePassword, "file": roleFile,
		"date": "date editor", "time": "date editor", "datetime-local": "date editor", "month": "date editor", "week": "date editor",
		"color": "color chooser",
	}
	// textRoles is keyed by both tags and ARIA roles.
	textRoles = map[string]string{
		"h1": "heading", "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading", "heading": "heading",
		"td": roleCell, "cell": roleCell, "gridcell": roleCell, "th": "table header", "columnheader": "table header", "rowheader": "table header",
		"li": roleListItem, "listitem": roleListItem, "alert": "alert",
	}
)

func (n *node) ariaRole() string {
	first, _, _ := strings.Cut(strings.TrimSpace(n.attr("role")), " ")
	return strings.ToLower(first)
}

func (n *node) inputType() string { return strings.ToLower(n.attr("type")) }

// fieldRole is the role of a node that holds a value and no other element, or "".
func (n *node) fieldRole() string {
	editable, marked := n.lookup("contenteditable")
	switch {
	case n.tag == "input" && n.inputType() == "hidden":
		return ""
	case n.tag == "input" && n.style(textSecurity) != "" && n.style(textSecurity) != "none":
		return rolePassword
	case n.tag == "input" && n.ariaRole() == "combobox" && n.has("readonly"):
		return roleComboBox
	case n.tag == "input":
		return cmp.Or(inputRoles[n.inputType()], roleEntry)
	case n.tag == "textarea" || n.isCodeEditor() || marked && editable != "false":
		return roleEntry
	case n.tag == "select" && (n.has("multiple") || !slices.Contains([]string{"", "0", "1"}, n.attr("size"))):
		return roleListBox
	case n.tag == "select":
		return roleComboBox
	case n.tag == "progress" || n.tag == "meter":
		return roleProgress
	}
	return ""
}

// isCodeEditor reports whether a node is one of the editors that draw only the lines in view.
func (n *node) isCodeEditor() bool {
	for class := range strings.FieldsSeq(n.attr("class")) {
		if class == "cm-content" || class == "CodeMirror" || class == "ace_editor" || class == "monaco-editor" && n.has("data-uri") {
			return true
		}
	}
	return false
}

func (n *node) isCell() bool {
	return n.style(display) == "table-cell" || slices.Contains([]string{"cell", "gridcell", "columnheader", "rowheader"}, n.ariaRole())
}

// controlRole is the role of a control that its content names, or "".
func (n *node) controlRole() string {
	switch role := ariaControls[n.ariaRole()]; {
	case role != "":
		return role
	case n.tag == "button" || n.tag == "summary":
		return roleButton
	case n.tag == "a" && (n.has("href") || n.listens):
		return roleLink
	}
	return ""
}

// inferredRole is the role of a node that has none, but shows signs of taking the pointer.
func (n *node) inferredRole() string {
	switch pointer := n.ownCursor(); {
	case n.tag == "html" || n.tag == "body" || n.tag == "label" && n.has("for"):
		return ""
	case n.attr("draggable") == "true" || pointer == "grab" || pointer == "move":
		return roleDraggable
	case n.listens || pointer == "pointer" || n.has("tabindex") && !strings.HasPrefix(n.attr("tabindex"), "-"):
		return roleClickable
	}
	return ""
}

// ownCursor is the node's cursor, unless it has only inherited that.
func (n *node) ownCursor() string {
	above := n.parent
	for above != nil && above.styles == nil {
		above = above.parent
	}
	if n.style(cursor) == above.style(cursor) {
		return ""
	}
	return n.style(cursor)
}

func (n *node) disabled() bool {
	for at := n; at != nil; at = at.parent {
		if at.attr("aria-disabled") == "true" || at.has("disabled") && (at == n || n.tag != "a") &&
			slices.Contains([]string{"button", "input", "select", "textarea", "option", "optgroup", "fieldset"}, at.tag) {
			return true
		}
	}
	return false
}
