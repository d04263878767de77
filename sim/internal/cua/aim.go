package cua

import (
	"cmp"
	"image"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

const (
	background = "background"
	foreground = "foreground"
)

// An aim is an input whose arguments have been resolved.
type aim struct {
	Effect
	window    *desktop.Window
	byElement bool
	byPixel   bool
	onScreen  image.Point // if byPixel
}

// target pairs w with this runtime's capture of it or, failing that, anyone's.
func (c *call) target(w *desktop.Window) Target {
	if snap, ok := c.Snapshots[w.ID]; ok {
		return Target{w.ID, snap.Sighting}
	}
	return Target{w.ID, w.LastSeen}
}

// aimed resolves an input's window, element or point, and hands it to act.
func (c *call) aimed(x, y string, act func(*aim) Result) Result {
	if c.onDesktop() {
		return act(c.aimAtScreen(x, y))
	}
	w := c.window()
	if w == nil && c.args["delivery_mode"].Str == foreground {
		const text = "foreground_unavailable: the window is gone; no input was sent"
		if c.Old() {
			return failure(text)
		}
		return flatRefusal("foreground_unavailable", text, Object{"effect": "none"})
	} else if w == nil {
		return c.noWindow()
	}
	a := &aim{window: w, Effect: Effect{Target: c.target(w), Element: -1, Delivery: cmp.Or(c.args["delivery_mode"].Str, background)}}
	snap := c.Snapshots[w.ID]
	if snap.PID != w.PID { // the window's id has gone to another process
		snap = snapshot{}
	}
	switch {
	case c.has("element_token") || c.has("element_index"):
		id, index := c.args["snapshot_id"].Str, c.int("element_index")
		if c.has("element_token") {
			id, index = splitToken(c.args["element_token"].Str)
		} else if id == "" {
			return refusal("snapshot_id_required", "%s: bare element_index is not accepted; add its snapshot_id, or send an element_token", c.Tool)
		}
		if id != snap.Snapshot || index < 0 || index >= min(snap.Elements, len(w.Controls)) {
			return refusal("stale_element_token", "element_token is stale; capture the window again")
		}
		a.Element, a.byElement = index, true
	case c.has(x) && c.has(y):
		if armed := snap.Image.X > 0 && snap.Process == c.Process && snap.Session == c.session; !armed && !c.Old() {
			return flatRefusal("screenshot_context_missing", "No current snapshot for this window contains a screenshot taken on this connection.",
				Object{"pid": w.PID, "window_id": w.ID})
		}
		a.Point, a.byPixel = c.point(x, y), true
		at := scale(a.Point, cmp.Or(snap.Image, w.Size), w.Size)
		a.Element, a.onScreen = w.At(at), at.Add(w.Origin)
	}
	return act(a)
}

func (c *call) onDesktop() bool { return c.args["scope"].Str == "desktop" }

// aimAtScreen resolves an input that names no window. It goes to the window
// under its point, or the front one, and is foreground input whatever it asks for.
func (c *call) aimAtScreen(x, y string) *aim {
	a := &aim{byPixel: c.has(x) && c.has(y), Effect: Effect{Element: -1, Delivery: foreground, Point: c.point(x, y)}}
	screen := image.Pt(desktop.ScreenWidth, desktop.ScreenHeight)
	at := scale(a.Point, cmp.Or(c.Screen.Image, screen), screen)
	a.window = c.desk.Front(func(w *desktop.Window) bool { return !w.OffScreen && (!a.byPixel || at.In(w.Bounds())) })
	if a.window == nil {
		a.window = &desktop.Window{} // the backdrop
	}
	if a.Target = (Target{a.window.ID, c.Screen.Sighting}); a.byPixel {
		a.Element, a.onScreen = a.window.At(at.Sub(a.window.Origin)), at
	}
	return a
}

func splitToken(token string) (id string, index int) {
	id, number, _ := strings.Cut(token, ":")
	index, err := strconv.Atoi(number)
	if err != nil {
		return id, -1
	}
	return id, index
}

// blocked reports whether an input that accessibility cannot carry has no route.
func (c *call) blocked(a *aim) bool { return c.BackgroundUnavailable && a.Delivery == background }

func unavailable() Result {
	return flatRefusal("background_unavailable", "Background delivery is not available: this surface needs the focus.", Object{
		"escalation": Object{"recommended": foreground, "reason": "this surface takes input only when it has the focus"},
	})
}

type report struct {
	Delivery struct {
		Mode string `json:"mode"`
	} `json:"delivery"`
	Effect     string   `json:"effect"`
	Route      string   `json:"route"`
	Escalation Object   `json:"escalation,omitempty"`
	Evidence   []Object `json:"evidence,omitempty"`
	Summary    string   `json:"summary,omitempty"`
}

// landed completes an input and reports it, as unverifiable unless a window opened.
func (c *call) landed(a *aim, change desktop.Change, text string) (Result, *report) {
	w := a.window
	rep := &report{Effect: "unverifiable", Route: "accessibility"}
	rep.Delivery.Mode = a.Delivery
	if a.Delivery == foreground {
		rep.Route = "global_input"
		if change.Opened == nil && !change.Closed && w.ID != 0 {
			c.desk.Raise(w)
		}
		if a.byPixel {
			c.desk.Cursor = a.onScreen
		}
	}
	if c.onDesktop() {
		rep.Delivery.Mode = "not_applicable"
	}
	if !c.Old() {
		rep.Summary = text
		if change.Opened != nil {
			rep.Effect = "confirmed"
			rep.Evidence = []Object{{"kind": "window_change", "detail": "appeared: " + change.Opened.Title}}
		} else if change.Closed {
			rep.Evidence = []Object{{"kind": "window_change", "detail": "the window closed"}}
		}
	}
	if a.Element >= 0 {
		a.Label = w.Controls[a.Element].Label
	}
	a.Submitted = change.Submitted
	return Result{Reply: Reply{Content: texts(text), Structured: rep}, Landed: &a.Effect}, rep
}
