package computer

import (
	"context"
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/x11"
)

// scene is a window among the others, as the X server tells it.
type scene struct {
	x11.Window
	popups  []x11.Window
	covered bool
	// blockedBy is its modal dialog, or nil.
	blockedBy *x11.Window
}

// xWindows returns nil where the engine cannot ask an X server.
func (t *Tool) xWindows(ctx context.Context) []x11.Window {
	display := t.Host.Display()
	if display == nil {
		return nil
	}
	all, err := display.Windows(ctx)
	if err != nil {
		return nil
	}
	return append([]x11.Window{}, all...)
}

// sceneOf returns nil if all, which is front first, lacks the window.
func sceneOf(all []x11.Window, id int64) *scene {
	depth := slices.IndexFunc(all, func(w x11.Window) bool { return w.ID == id })
	if depth < 0 {
		return nil
	}
	at := &scene{Window: all[depth]}
	inFront := true // of its app's windows, and so the one that a popup belongs to
	for _, w := range all[:depth] {
		if w.Kind == x11.Ordinary && w.Shown && sameApp(w, at.Window) {
			inFront = false
		}
	}
	for i, w := range all {
		switch {
		case !w.Shown || i == depth:
		case w.Kind == x11.Popup && sameApp(w, at.Window) && (inFront || w.Parent == id):
			at.popups = append(at.popups, w)
		case w.Modal && w.Parent == id && at.blockedBy == nil:
			at.blockedBy = &all[i]
			at.covered = at.covered || w.Bounds.Overlaps(at.Bounds)
		case i < depth && (w.Kind == x11.Ordinary || w.Kind == x11.Splash):
			at.covered = at.covered || w.Bounds.Overlaps(at.Bounds)
		}
	}
	return at
}

func sameApp(a, b x11.Window) bool { return a.PID != 0 && a.PID == b.PID || x11.SameClient(a.ID, b.ID) }

// area is the part of the screen that the window and its popups take.
func (at *scene) area() image.Rectangle {
	area := at.Bounds
	for _, popup := range at.popups {
		area = area.Union(popup.Bounds)
	}
	return area
}
