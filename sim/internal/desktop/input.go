package desktop

import (
	"slices"
	"unicode/utf8"
)

// A Change is what an input did beyond the control that it reached.
type Change struct {
	Submitted []string // a form's values, if it was submitted
	Opened    *Window
	Closed    bool
}

// Click clicks control i of w; -1 is the window's background. OK and Save
// submit a form and Cancel closes it. Other buttons do nothing.
func (d *Desktop) Click(w *Window, i int) Change {
	w.Select(i)
	if i < 0 || w.Controls[i].Role != Button {
		return Change{}
	}
	switch w.Controls[i].Label {
	case "OK", "Save":
		return d.submit(w)
	case "Cancel":
		return d.dismiss(w)
	}
	return Change{}
}

// Shortcut returns the chord that does what an item of w's menus does, such as "Edit > Copy".
func (w *Window) Shortcut(item string) (chord string, found bool) {
	chord, found = map[string]string{"File > Save": "ctrl+s", "Edit > Select All": "ctrl+a", "Edit > Copy": "ctrl+c", "Edit > Paste": "ctrl+v"}[item]
	return chord, found && w.Editor
}

// Press sends a lower-case chord such as "ctrl+s" to w.
func (d *Desktop) Press(w *Window, chord string) Change {
	switch chord {
	case "enter", "return":
		if !w.Editor {
			return d.submit(w)
		}
		w.Type("\n")
	case "escape", "esc":
		if !w.Editor {
			return d.dismiss(w)
		}
	case "ctrl+s", "control+s":
		if w.Editor && d.Front(func(o *Window) bool { return o.Saves == w.ID }) == nil {
			dialog := NewForm(w.App, "Save As", []Control{{Role: Text, Label: "Name"}}, []string{"Cancel", "Save"})
			dialog.PID, dialog.Saves = w.PID, w.ID
			return Change{Opened: d.Open(dialog)}
		}
	case "ctrl+a", "control+a":
		w.Selected = true
	case "ctrl+c", "control+c":
		if w.Selected && w.Focus < len(w.Controls) && w.Controls[w.Focus].Role == Text {
			d.Clipboard = w.Controls[w.Focus].Value
		}
	case "ctrl+v", "control+v":
		w.Type(d.Clipboard)
	case "tab":
		if n := len(w.Values()); n > 1 { // a form's fields come first
			w.Select((w.Focus + 1) % n)
		}
	case "backspace":
		w.edit(func(old string) string {
			_, size := utf8.DecodeLastRuneInString(old)
			return old[:len(old)-size]
		})
	case "space":
		w.Type(" ")
	default:
		if utf8.RuneCountInString(chord) == 1 {
			w.Type(chord)
		}
	}
	return Change{}
}

// submit reports a form's values. A save dialog adds its editor's text to them.
func (d *Desktop) submit(w *Window) Change {
	values := w.Values()
	if editor := d.Find(w.Saves); editor != nil {
		editor.Title = values[0] + " - " + editor.App
		values = slices.Concat(values, editor.Values())
	}
	change := d.dismiss(w)
	change.Submitted = values
	return change
}

func (d *Desktop) dismiss(w *Window) Change {
	if w.KeepOpen {
		for i := range w.Controls {
			w.Controls[i].Value = ""
		}
		return Change{}
	}
	d.Close(w.ID)
	return Change{Closed: true}
}
