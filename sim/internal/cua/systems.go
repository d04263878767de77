package cua

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// This file holds how the driver differs on macOS and Windows. The schemas agree
// with those that the 0.37 executables for those systems declare. The behaviour
// is from the source of 0.21, and none of it was seen running.

const (
	macOS   = "darwin"
	windows = "windows"

	retina = 2 // pixels to a point
	// defaultMaxImage is the driver's own limit on an image's longer side.
	defaultMaxImage = 1568
	overlayPID      = 6001
	// webKeyGap is what a character takes in Chromium and Electron on macOS.
	webKeyGap = 38 * time.Millisecond
	// chromeNodes is how many nodes a browser's toolbar puts before its page.
	chromeNodes = 400
)

func (t Traits) isLinux() bool { return t.OS != macOS && t.OS != windows }

// pixels returns the size of a full screenshot of something of this size in points.
func (t Traits) pixels(size image.Point) image.Point {
	if t.OS == macOS {
		return size.Mul(retina)
	}
	return size
}

// schemaChanges lists, for a system's tools, the properties that Linux lacks,
// and after a ^ those that only Linux has.
var schemaChanges = map[string]map[string]string{
	macOS: {
		"launch_app":       "^launch_path creates_new_application_instance:boolean webkit_inspector_port:integer",
		"click":            "action:string",
		"type_text":        "delay_ms:integer",
		"set_config":       "^capture_mode",
		"set_value":        "^delivery_mode",
		"get_window_state": "+!window_id:integer",
	},
	windows: {
		"launch_app":       "path:string aumid:string start_minimized:boolean creates_new_application_instance:boolean webkit_inspector_port:integer",
		"click":            "action:string",
		"get_window_state": "+!window_id:integer",
		"double_click":     "modifier:array",
		"type_text":        "delay_ms:integer",
	},
}

// latestChanges is schemaChanges for 0.37, on every system.
var latestChanges = map[string]string{
	"get_window_state": "full_output:boolean tree_format:markdown|elements|both display_only:boolean",
	"set_config":       "^key ^value",
}

// Neither system has a role of its own for a password field.
var roles = map[string]map[desktop.Role]string{
	macOS:   {desktop.Text: "AXTextField", desktop.Password: "AXTextField", desktop.Button: "AXButton", desktop.Menu: "AXMenuBarItem"},
	windows: {desktop.Text: "Edit", desktop.Password: "Edit", desktop.Button: "Button", desktop.Menu: "MenuItem"},
}

func (t Traits) role(r desktop.Role) string { return cmp.Or(roles[t.OS][r], string(r)) }

// systemRows are the windows that the driver lists in front of the apps': its own
// overlay and, on macOS, a sharing indicator under the front app's name.
func (c *call) systemRows(z int) []windowRow {
	screen := bounds{Width: desktop.ScreenWidth, Height: desktop.ScreenHeight}
	overlay := windowRow{bounds: screen, Bounds: screen, App: "Cua Driver", OnScreen: true, PID: new(overlayPID), ID: 101, Z: z + 2}
	if c.OS == windows {
		overlay.App, overlay.Title = "cua-driver.exe", "Cua.AgentCursorOverlay.default"
		return []windowRow{overlay}
	}
	front := c.desk.Front(func(w *desktop.Window) bool { return !w.OffScreen })
	if front == nil {
		return []windowRow{overlay}
	}
	badge := bounds{X: front.Origin.X, Y: front.Origin.Y, Width: 66, Height: 20}
	return []windowRow{{bounds: badge, Bounds: badge, App: front.App, OnScreen: true, PID: new(front.PID), Title: "Window", ID: 102, Z: z + 1}, overlay}
}

// screenshotError is why a window has no picture, in the system's own shape.
func (c *call) screenshotError(w *desktop.Window) any {
	if c.OS == windows {
		return "PrintWindow failed: Access is denied. (0x80070005)"
	}
	return Object{"code": "px_capture_unavailable", "window_id": w.ID, "reason": "The user declined TCCs for application, window, display capture"}
}

// clicksMade is how many of the clicks that a call of click asks for are made.
func (c *call) clicksMade(a *aim) int {
	asked := max(c.int("count"), 1)
	switch {
	case c.OS != macOS || c.onDesktop():
		return asked
	case a.byElement, cmp.Or(c.args["button"].Str, "left") != "left" && len(c.strings("modifier")) == 0:
		return 1
	case a.Delivery == background:
		return min(asked, 2)
	}
	return asked
}

func isBrowser(w *desktop.Window) bool { return strings.Contains(strings.ToLower(w.App), "chrom") }

// hiddenNodes is how much of a walk's budget is spent before a window's controls.
func (c *call) hiddenNodes(w *desktop.Window) int {
	if !c.isLinux() && isBrowser(w) {
		return chromeNodes
	}
	return 0
}

func (c *call) typingTime(w *desktop.Window, characters int) time.Duration {
	if c.OS == macOS && isBrowser(w) {
		return min(time.Duration(characters)*webKeyGap, 100*time.Second)
	}
	return 0
}

var (
	sharedKeys = strings.Fields(`return enter tab space backspace delete del escape esc capslock home end pageup pagedown
		left right up down f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12`)
	systemModifiers = map[string][]string{
		macOS:   strings.Fields("cmd command shift option alt ctrl control fn"),
		windows: strings.Fields("ctrl control shift alt win windows cmd command"),
	}
)

// The characters of a US keyboard that need shift, and their keys.
const shifted, unshifted = `~!@#$%^&*()_+{}|:"<>?`, "`1234567890-=[]\\;',./"

// systemKey returns the key that macOS or Windows presses for a name.
func (t Traits) systemKey(name string) (key string, ok bool) {
	switch {
	case name == "":
		return "", false
	case t.OS == macOS && name == "delete":
		return "backspace", true
	case name == "del", t.OS == macOS && name == "forward_delete":
		return "delete", true
	case slices.Contains(sharedKeys, name), t.isModifier(name), t.OS == windows && (name == "insert" || name == "numlock"):
		return name, true
	case t.OS == macOS:
		return name, len(name) == 1 && !strings.Contains(shifted, name)
	}
	// Windows takes any other name for its first character, and presses that one's key without shift.
	if i := strings.IndexByte(shifted, name[0]); i >= 0 {
		return unshifted[i : i+1], true
	}
	return name[:1], name[0] < 0x80
}

// truncationNote is all that an old driver on macOS says of a cut tree.
func truncationNote(limit int) string {
	return fmt.Sprintf("\n⚠️  AX tree truncated at %d nodes\n", limit)
}
