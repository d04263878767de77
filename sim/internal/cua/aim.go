package cua

import (
	"cmp"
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
	w := c.window()
	if w == nil {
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
			return refusal("snapshot_id_required", "%s: an element_index needs its snapshot_id, or send an element_token", c.Tool)
		}
		if id != snap.Snapshot || index < 0 || index >= min(snap.Elements, len(w.Controls)) {
			return refusal("stale_element_token", "element_token is stale; capture the window again")
		}
		a.Element, a.byElement = index, true
	case c.has(x) && c.has(y):
		if armed := snap.Image.X > 0 && snap.Process == c.Process && snap.Session == c.session; !armed && !c.Old() {
			return flatRefusal("screenshot_context_missing", "Pixels need a screenshot of this window, taken on this connection.",
				Object{"pid": w.PID, "window_id": w.ID})
		}
		a.Point, a.byPixel = c.point(x, y), true
		a.Element = w.At(scale(a.Point, cmp.Or(snap.Image, w.Size), w.Size))
	}
	return act(a)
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
	return flatRefusal("background_unavailable", "Background delivery is not available here.", Object{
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
		if change.Opened == nil && !change.Closed {
			c.desk.Raise(w)
		}
		if a.byPixel {
			c.desk.Cursor = w.Origin.Add(a.Point)
		}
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
