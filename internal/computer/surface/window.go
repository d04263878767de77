package surface

import (
	"context"
	"image"
	"slices"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// PageTitle is the title of the approval page. An agent that could click in it
// could approve its own requests.
const PageTitle = "Deskhand approvals"

// Window is a window, with what a display server adds to the driver's account of it.
type Window struct {
	m.Window
	Bounds image.Rectangle // on the screen; empty if unknown
	Kind   WindowKind
	// Parent is the window that it is a dialog of, or 0.
	Parent int64
	Modal  bool
	// Client is the same for the windows of one connection to the display, which
	// places a popup that names no process.
	Client int64
	// Guard is set for the receiver of input to the screen, and is what that input must reach.
	Guard int64
}

// WindowKind tells an app's real windows from its passing ones.
type WindowKind int

// The kinds of window.
const (
	Ordinary WindowKind = iota
	Splash
	Shell // the desktop's background or a panel
	Popup // a menu or a list
)

// Is reports whether both are the same window.
func (w Window) Is(other Window) bool { return w.PID == other.PID && w.WindowID == other.WindowID }

// ShowsOwnPage reports whether the window shows the approval page.
func (w Window) ShowsOwnPage() bool { return strings.Contains(w.Title, PageTitle) }

// App is an installed or running app.
type App struct {
	m.App
	Aliases    []string // in lower case
	LaunchPath string
}

// Windows is a list of windows, front first.
type Windows []Window

// Find returns the window with an id, or nil.
func (all Windows) Find(id int64) *Window {
	if i := slices.IndexFunc(all, func(w Window) bool { return w.WindowID == id }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Where returns the windows that pass a test, or nil.
func (all Windows) Where(passes func(Window) bool) (found Windows) {
	for _, w := range all {
		if passes(w) {
			found = append(found, w)
		}
	}
	return found
}

// Open returns the windows that a person would call open.
func (all Windows) Open() Windows {
	return all.Where(func(w Window) bool { return w.Kind == Ordinary && w.PID > 0 })
}

// Public returns the windows as a caller is told of them.
func (all Windows) Public() []m.Window {
	windows := make([]m.Window, len(all))
	for i, w := range all {
		windows[i] = w.Window
	}
	return windows
}

// Placement is a window among the others on its display.
type Placement struct {
	Window
	Popups Windows
	// CoveredBy is the front one of the windows that hide a part of it, or nil.
	CoveredBy *Window
	// BlockedBy is its modal dialog, or nil.
	BlockedBy *Window
}

// Place returns nil if the list lacks the window.
func (all Windows) Place(id int64) *Placement {
	depth := slices.IndexFunc(all, func(w Window) bool { return w.WindowID == id })
	if depth < 0 {
		return nil
	}
	at := &Placement{Window: all[depth]}
	sameApp := func(w Window) bool { return w.PID != 0 && w.PID == at.PID || w.Client == at.Client }
	// A popup belongs to the front one of its app's windows.
	inFront := !slices.ContainsFunc(all[:depth], func(w Window) bool { return w.Kind == Ordinary && w.OnScreen && sameApp(w) })
	for i, w := range all {
		switch {
		case !w.OnScreen || i == depth:
		case w.Kind == Popup && sameApp(w) && (inFront || w.Parent == id):
			at.Popups = append(at.Popups, w)
		case w.Modal && w.Parent == id && at.BlockedBy == nil:
			at.BlockedBy = &all[i]
			fallthrough
		case i < depth && (w.Kind == Ordinary || w.Kind == Splash):
			if at.CoveredBy == nil && w.Bounds.Overlaps(at.Bounds) {
				at.CoveredBy = &all[i]
			}
		}
	}
	return at
}

// Area is the part of the screen that the window and its popups take.
func (at *Placement) Area() image.Rectangle {
	area := at.Bounds
	for _, popup := range at.Popups {
		area = area.Union(popup.Bounds)
	}
	return area
}

// ShareDisplay reports whether the driver lists the display's windows. It does not
// if its command leads to another machine.
func ShareDisplay(ctx context.Context, driver Driver, display Display) bool {
	own := display.Windows(ctx)
	if own == nil {
		return false
	}
	listed, err := driver.Windows(ctx, 0, false)
	bothEmpty := len(listed) == 0 && !slices.ContainsFunc(own.Open(), func(w Window) bool { return w.OnScreen })
	return err == nil && (bothEmpty || slices.ContainsFunc(listed, func(w Window) bool { return display.Has(ctx, w) }))
}
