// Package desktop models a few windows: what they hold, what input does to
// them and how they look. It is plain data and knows no protocol.
package desktop

import (
	"cmp"
	"image"
	"slices"
)

// The screen's size in pixels.
const (
	ScreenWidth  = 1280
	ScreenHeight = 800
)

const (
	firstWindowID = 4194307
	firstPID      = 7001
)

// A Desktop is a stack of windows.
type Desktop struct {
	Windows   []*Window // back to front
	Opened    int       // windows ever opened; numbers the next one
	Cursor    image.Point
	Clipboard string `json:",omitempty"`
}

// New returns an empty desktop.
func New() Desktop { return Desktop{Cursor: image.Pt(ScreenWidth/2, ScreenHeight/2)} }

// Open puts w in front, in place of any window with its id, and fills in an id
// and a pid where w has none.
func (d *Desktop) Open(w *Window) *Window {
	for id := firstWindowID + d.Opened; w.ID == 0; id++ {
		if d.Find(id) == nil {
			w.ID = id
		}
	}
	w.PID = cmp.Or(w.PID, firstPID+d.Opened)
	w.Origin = image.Pt(120, 80).Add(image.Pt(40, 30).Mul(d.Opened % 10))
	w.Focus = max(0, slices.IndexFunc(w.Controls, Control.Editable))
	d.Opened++
	d.Close(w.ID)
	d.Windows = append(d.Windows, w)
	return w
}

// Find returns the window with an id, or nil.
func (d *Desktop) Find(id int) *Window {
	for _, w := range d.Windows {
		if w.ID == id {
			return w
		}
	}
	return nil
}

// Front returns the frontmost window for which match holds, or nil.
func (d *Desktop) Front(match func(*Window) bool) *Window {
	for _, w := range slices.Backward(d.Windows) {
		if match(w) {
			return w
		}
	}
	return nil
}

// Close removes the window with an id, if there is one.
func (d *Desktop) Close(id int) {
	d.Windows = slices.DeleteFunc(d.Windows, func(w *Window) bool { return w.ID == id })
}

// Quit closes every window of a process.
func (d *Desktop) Quit(pid int) {
	d.Windows = slices.DeleteFunc(d.Windows, func(w *Window) bool { return w.PID == pid })
}

// Raise brings w to the front.
func (d *Desktop) Raise(w *Window) {
	d.Close(w.ID)
	d.Windows = append(d.Windows, w)
	w.OffScreen = false
}

// An App can be launched.
type App struct {
	Name, BundleID string
	Window         func() *Window
}

// Apps lists what is installed.
func Apps() []App {
	return []App{
		{"zenity", "org.gnome.Zenity", SignUp},
		{"mousepad", "org.xfce.mousepad", Mousepad},
	}
}

// SignUp returns a form that asks for a name, an address and a password.
func SignUp() *Window {
	fields := []Control{{Role: Text, Label: "Name"}, {Role: Text, Label: "Email"}, {Role: Password, Label: "Password"}}
	return NewForm("Zenity", "Sign up", fields, []string{"Cancel", "OK"})
}

// Mousepad returns an empty editor.
func Mousepad() *Window { return NewEditor("Mousepad", "Untitled 1 - Mousepad", "") }
