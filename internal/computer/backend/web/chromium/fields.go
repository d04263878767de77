package chromium

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	m "github.com/deskhand-engine/deskhand/messages"
)

// field lists a form's control. Pages often hide a check box or a file input
// behind a styled label, which then stands in for it.
func (l *lister) field(n *node, at place) {
	role := n.fieldRole()
	e := l.describe(n, at, role, cmp.Or(at.names.given(n), tidy(n.attr("title")), tidy(n.attr("placeholder"))))
	const smallest = 4 // A smaller control has been shrunk out of sight.
	isShown := n.visible() && !n.unseen && !at.clip.collapsed && n.box.right-n.box.left >= smallest && n.box.bottom-n.box.top >= smallest
	labels := at.names.labels[n]
	switch label := slices.IndexFunc(labels, func(label *node) bool { return label.visible() && !label.unseen }); {
	case isShown && (label < 0 || !e.box.empty() || at.shown(labels[label].box).empty()):
	case label >= 0 && !at.clip.collapsed:
		e.Ref.label, e.box = labels[label].id, at.shown(labels[label].box)
	case role == roleFile && n.parent.visible() && !n.parent.unseen: // A button of the page's own opens it.
		e.Label, e.guessed, e.box = cmp.Or(e.Label, n.hint()), e.Label == "", box{}
	default:
		return
	}
	n.fillIn(&e)
	if n.tag != "input" && n.tag != "textarea" && n.tag != "select" {
		l.unseen = append(l.unseen, n.unseenTexts()...)
	}
	e.Chrome, e.InForm = false, true
	l.separate(n)
	l.add(e)
	if role == roleListBox {
		l.options(n, at.inside(n))
	}
	l.separate(n)
}

// fillIn gives e the field's value or state.
func (n *node) fillIn(e *Element) {
	switch {
	case e.Role == roleButton:
		e.Label = cmp.Or(tidy(n.text), e.Label, map[string]string{"submit": "Submit", "reset": "Reset"}[n.inputType()], n.hint())
	case e.Role == roleCheckBox || e.Role == roleRadio:
		e.Checked = map[bool]m.Checked{true: m.CheckedOn, false: m.CheckedOff}[n.checked]
	case e.Role == rolePassword:
		e.Value = strings.Repeat("•", utf8.RuneCountInString(n.text))
	case e.Role == roleFile:
		e.Value = strings.TrimPrefix(n.text, `C:\fakepath\`)
	case e.Role == roleProgress:
		e.Value = n.attr("value")
	case n.tag == "select":
		var all, chosen []string
		for _, option := range n.options() {
			all = append(all, option.optionLabel())
			if option.checked {
				chosen = append(chosen, option.optionLabel())
			}
		}
		e.Value, e.detail = strings.Join(chosen, ", "), strings.Join(all, "\n")
		if e.Role == roleComboBox {
			e.Options = &m.Options{Labels: all}
		}
	case n.tag == "input" || n.tag == "textarea":
		e.Value = n.text
	case n.isCodeEditor():
		e.Label, e.Value, e.Partial = cmp.Or(e.Label, "code editor"), n.lines(), true
	default:
		e.Value = n.lines()
	}
}

func (l *lister) options(list *node, at place) {
	for _, option := range list.options() {
		e := l.describe(option, at, roleListItem, option.optionLabel())
		e.Selected = option.checked
		l.endLine()
		l.add(e)
	}
}

func (n *node) options() (found []*node) {
	for _, child := range n.children {
		switch {
		case child.tag != "option":
			found = append(found, child.options()...)
		case !child.has("hidden") || child.checked:
			found = append(found, child)
		}
	}
	return found
}

func (n *node) optionLabel() string {
	var text strings.Builder
	n.writeWords(&text, false)
	return tidy(cmp.Or(n.attr("label"), text.String()))
}

// unseenTexts returns those that an editor's value leaves out. A code editor's is not made of its texts.
func (n *node) unseenTexts() (texts []string) {
	if n.isCodeEditor() {
		return nil
	}
	for _, child := range n.children {
		if texts = append(texts, child.unseenTexts()...); child.tag == "#text" && child.unseen {
			texts = append(texts, child.text)
		}
	}
	return texts
}
