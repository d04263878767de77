package desktop

import (
	"image"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Role is a control's kind, as accessibility names it.
type Role string

// The roles.
const (
	Text     Role = "text"
	Password Role = "password text"
	Button   Role = "push button"
	Menu     Role = "menu"
)

// A Control is one element of a window.
type Control struct {
	Role  Role
	Label string
	Value string          `json:",omitempty"`
	Box   image.Rectangle // within the window
}

// Editable reports whether c takes text.
func (c Control) Editable() bool { return c.Role == Text || c.Role == Password }

// Shown is c's value as an onlooker sees it.
func (c Control) Shown() string {
	if c.Role == Password {
		return strings.Repeat("●", utf8.RuneCountInString(c.Value))
	}
	return c.Value
}

// A Window is a form or an editor.
type Window struct {
	ID, PID      int
	App, Title   string
	Origin, Size image.Point
	Controls     []Control
	Focus        int  // index of the control that takes keys
	Selected     bool `json:",omitempty"` // the focused control's text is selected
	Scrolled     int  `json:",omitempty"`
	Editor       bool `json:",omitempty"`
	KeepOpen     bool `json:",omitempty"` // submitting clears the form and leaves it open
	OffScreen    bool `json:",omitempty"`
	Saves        int  `json:",omitempty"` // of a save dialog: the editor's id
	LastSeen     Sighting

	shot shot
}

// A Sighting says who captured a window, and when.
type Sighting struct {
	Seq      int64
	Process  int
	Snapshot string
}

const (
	margin      = 8
	rowHeight   = 24
	rowStep     = rowHeight + margin
	labelWidth  = 80
	buttonWidth = 72
	formWidth   = 280
)

func box(x, y, width, height int) image.Rectangle { return image.Rect(x, y, x+width, y+height) }

// NewForm lays out fields one to a row, above a row of buttons.
func NewForm(app, title string, fields []Control, buttons []string) *Window {
	width := max(formWidth, margin+len(buttons)*(buttonWidth+margin))
	w := &Window{App: app, Title: title, Size: image.Pt(width, (len(fields)+2)*rowStep)}
	for i, field := range fields {
		field.Box = box(labelWidth, (i+1)*rowStep, width-labelWidth-margin, rowHeight)
		w.Controls = append(w.Controls, field)
	}
	for i, label := range buttons {
		x := width - (len(buttons)-i)*(buttonWidth+margin)
		w.Controls = append(w.Controls, Control{Role: Button, Label: label, Box: box(x, w.Size.Y-rowStep, buttonWidth, rowHeight)})
	}
	return w
}

// NewEditor returns a window with two menus above a text area.
func NewEditor(app, title, text string) *Window {
	return &Window{App: app, Title: title, Size: image.Pt(480, 320), Editor: true, Controls: []Control{
		{Role: Menu, Label: "File", Box: box(margin, rowHeight, 40, rowHeight)},
		{Role: Menu, Label: "Edit", Box: box(40+2*margin, rowHeight, 40, rowHeight)},
		{Role: Text, Value: text, Box: image.Rect(margin, rowHeight+rowStep, 480-margin, 320-margin)},
	}}
}

// Bounds is w's place on the screen.
func (w *Window) Bounds() image.Rectangle { return image.Rectangle{Max: w.Size}.Add(w.Origin) }

// At returns the index of the control at a point of w, or -1.
func (w *Window) At(p image.Point) int {
	return slices.IndexFunc(w.Controls, func(c Control) bool { return p.In(c.Box) })
}

// Values returns the text of w's editable controls, never nil.
func (w *Window) Values() []string {
	values := []string{}
	for _, c := range w.Controls {
		if c.Editable() {
			values = append(values, c.Value)
		}
	}
	return values
}

// Select moves the focus to control i, if it takes text.
func (w *Window) Select(i int) {
	if i >= 0 && i != w.Focus && w.Controls[i].Editable() {
		w.Focus, w.Selected = i, false
	}
}

// Set replaces the text of control i.
func (w *Window) Set(i int, value string) {
	w.Controls[i].Value, w.Selected = value, false
	if w.Editor && !strings.HasPrefix(w.Title, "*") {
		w.Title = "*" + w.Title
	}
}

// Type adds text to the focused control, in place of any selection.
func (w *Window) Type(text string) { w.edit(func(old string) string { return old + text }) }

func (w *Window) edit(change func(unselected string) string) {
	if w.Focus >= len(w.Controls) || !w.Controls[w.Focus].Editable() {
		return
	}
	old := w.Controls[w.Focus].Value
	if w.Selected {
		old = ""
	}
	w.Set(w.Focus, change(old))
}
