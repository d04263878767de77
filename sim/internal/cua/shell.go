package cua

import (
	"strings"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// This file plays the tools for the clipboard, menus and windows' frames.

func (c *call) clipboardTypes() []string {
	if c.desk.Clipboard == "" {
		return []string{}
	}
	return []string{"text/plain"}
}

func (c *call) readClipboard() Result {
	held := Object{"supported": true, "types": c.clipboardTypes(), "text": nil, "privacy_sensitive": true}
	if c.args["include_text"].Bool() && c.desk.Clipboard != "" {
		held["text"] = c.desk.Clipboard
	}
	return success(held, "Clipboard contains %d type(s).", len(c.clipboardTypes()))
}

func (c *call) writeClipboard() Result {
	if !c.has("text") || c.has("image_path") || c.has("file_path") {
		return failure("The simulated clipboard takes text alone.")
	}
	c.desk.Clipboard = c.args["text"].Str
	r := success(Object{"supported": true, "written_type": "text", "types": c.clipboardTypes(), "privacy_sensitive": true}, "Wrote text to the clipboard.")
	r.Landed = &Effect{Element: -1, Text: c.desk.Clipboard}
	return r
}

// invokeMenu needs each name exactly, and takes the foreground on every system.
func (c *call) invokeMenu() Result {
	w, path := c.window(), strings.Join(c.strings("path"), " > ")
	if w == nil {
		return refusal("menu_path_unavailable", "invoke_menu: window_id does not belong to pid")
	}
	chord, found := w.Shortcut(path)
	if !found {
		return refusal("menu_path_unavailable", "invoke_menu: there is no menu item %q", path)
	}
	a := &aim{window: w, Effect: Effect{Target: c.target(w), Element: -1, Delivery: foreground, Text: path}}
	r, _ := c.landed(a, c.desk.Press(w, chord), "Resolved the menu path and dispatched its final action.")
	return r
}

func (c *call) setFrame() Result {
	w, size := c.window(), c.point("width", "height")
	if w == nil {
		return c.noWindow()
	}
	if min(size.X, size.Y) <= 0 || max(size.X, size.Y) > maxSide {
		return failure("set_window_frame: width and height must be from 1 to %d", maxSide)
	}
	w.Origin, w.Size = c.point("x", "y"), size
	a := &aim{window: w, Effect: Effect{Target: c.target(w), Element: -1, Delivery: background, Point: w.Origin}}
	r, rep := c.landed(a, desktop.Change{}, "Set the window's frame to "+w.Bounds().String()+".")
	rep.Effect, rep.Evidence = "confirmed", []Object{{"kind": "value_readback"}}
	return r
}

// maxSide bounds the picture of a window.
const maxSide = 8192
