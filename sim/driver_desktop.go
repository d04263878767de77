package sim

import (
	"slices"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// A Window is a form or an editor on the simulated desktop.
//
// A form's elements are its fields, then its buttons. OK, Save and the Enter
// key submit and close it; Cancel and Escape close it; other buttons do
// nothing. An editor's elements are the menus File and Edit, then its text;
// ctrl+s opens a form titled "Save As". Its menus have the items File > Save, and
// Edit > Select All, Copy and Paste.
type Window struct {
	// ID and PID identify the window and its process. Default: unused ones.
	ID, PID    int
	App, Title string
	// Fields are a form's entries. An editor has one: its text.
	Fields  []Field
	Buttons []string
	Editor  bool
	// KeepOpen makes a form clear its fields instead of closing.
	KeepOpen  bool
	OffScreen bool
}

// A Field is a text entry.
type Field struct {
	Label, Value string
	Password     bool
}

// SignUpForm returns a Zenity form titled "Sign up". Its elements, from 0,
// are Name, Email, Password, Cancel and OK.
func SignUpForm() Window { return describeWindow(desktop.SignUp()) }

// Editor returns an empty Mousepad window. Its text is element 2.
func Editor() Window { return describeWindow(desktop.Mousepad()) }

// AddWindow opens w in front, in place of any window with its ID, and returns
// it with its ID and PID.
func (d *Driver) AddWindow(w Window) Window {
	d.change(func(s *state) { w = describeWindow(s.Desktop.Open(w.build())) })
	return w
}

// Retitle changes the title of the window with an id, if it is open.
func (d *Driver) Retitle(id int, title string) {
	d.change(func(s *state) {
		if w := s.Desktop.Find(id); w != nil {
			w.Title = title
		}
	})
}

// CloseWindow closes the window with an id, if it is open.
func (d *Driver) CloseWindow(id int) { d.change(func(s *state) { s.Desktop.Close(id) }) }

// Windows returns the open windows as they are now, front first.
func (d *Driver) Windows() []Window {
	var windows []Window
	d.view(func(s *state) {
		for _, w := range slices.Backward(s.Desktop.Windows) {
			windows = append(windows, describeWindow(w))
		}
	})
	return windows
}

func (w Window) build() *desktop.Window {
	var fields []desktop.Control
	var text string
	for _, f := range w.Fields {
		role := desktop.Text
		if f.Password {
			role = desktop.Password
		}
		fields = append(fields, desktop.Control{Role: role, Label: f.Label, Value: f.Value})
		text += f.Value
	}
	built := desktop.NewForm(w.App, w.Title, fields, w.Buttons)
	if w.Editor {
		built = desktop.NewEditor(w.App, w.Title, text)
	}
	built.ID, built.PID, built.KeepOpen, built.OffScreen = w.ID, w.PID, w.KeepOpen, w.OffScreen
	return built
}

func describeWindow(w *desktop.Window) Window {
	out := Window{ID: w.ID, PID: w.PID, App: w.App, Title: w.Title, Editor: w.Editor, KeepOpen: w.KeepOpen, OffScreen: w.OffScreen}
	for _, c := range w.Controls {
		if c.Editable() {
			out.Fields = append(out.Fields, Field{Label: c.Label, Value: c.Value, Password: c.Role == desktop.Password})
		} else if c.Role == desktop.Button {
			out.Buttons = append(out.Buttons, c.Label)
		}
	}
	return out
}
