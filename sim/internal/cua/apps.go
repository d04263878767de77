package cua

import (
	"cmp"
	"fmt"
	"image"
	"path"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

type bounds struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func boundsOf(r image.Rectangle) bounds { return bounds{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

type windowRow struct {
	bounds
	App      string `json:"app_name"`
	Bounds   bounds `json:"bounds"`
	OnScreen bool   `json:"is_on_screen"`
	PID      *int   `json:"pid"`
	Title    string `json:"title"`
	ID       int    `json:"window_id"`
	Z        int    `json:"z_index"`
}

// rows lists the windows of a process; for pid 0 all of them, behind which is
// a panel that no process owns.
func (c *call) rows(pid int, onScreenOnly bool) []windowRow {
	rows := []windowRow{}
	if pid == 0 && c.isLinux() {
		panel := bounds{Width: desktop.ScreenWidth, Height: 24}
		rows = append(rows, windowRow{bounds: panel, Bounds: panel, OnScreen: true, Title: "panel", ID: 2097153})
	}
	for z, w := range c.desk.Windows {
		if (pid == 0 || w.PID == pid) && (!onScreenOnly || !w.OffScreen) {
			b := boundsOf(w.Bounds())
			rows = append(rows, windowRow{b, w.App, b, !w.OffScreen, new(w.PID), w.Title, w.ID, z + 1})
		}
	}
	if pid == 0 && !c.isLinux() {
		rows = append(rows, c.systemRows(len(c.desk.Windows))...)
	}
	return rows
}

func (c *call) listWindows() Result {
	if c.Bounds != nil && !c.Bounds.Display && !c.has("pid") {
		return outOfBounds("the whole display")
	}
	rows := c.rows(c.int("pid"), c.args["on_screen_only"].Bool())
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "\n  window_id=%d %q app=%s", row.ID, row.Title, row.App)
	}
	return success(Object{"windows": rows}, "Found %d windows:%s", len(rows), &text)
}

type appRow struct {
	Name     string  `json:"name"`
	BundleID *string `json:"bundle_id"`
	Kind     *string `json:"kind"`
	Path     *string `json:"launch_path"`
	PID      int     `json:"pid"`
	Running  bool    `json:"running"`
}

func (c *call) listApps() Result {
	rows := []appRow{{Name: "kthreadd", PID: 2, Running: true}, {Name: "kworker/0:1-events", PID: 9, Running: true}}
	for _, w := range c.desk.Windows {
		if !slices.ContainsFunc(rows, func(row appRow) bool { return row.PID == w.PID }) {
			rows = append(rows, appRow{Name: strings.ToLower(w.App), PID: w.PID, Running: true})
		}
	}
	for _, app := range desktop.Apps() {
		i := slices.IndexFunc(rows, func(row appRow) bool { return row.Name == app.Name })
		if i < 0 {
			i, rows = len(rows), append(rows, appRow{Name: app.Name})
		}
		rows[i].BundleID, rows[i].Kind, rows[i].Path = &app.BundleID, new("desktop"), &app.Name
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "\n- %s (pid %d)", row.Name, row.PID)
	}
	return success(Object{"apps": rows}, "Found %d apps:%s", len(rows), &text)
}

// launch does as the real driver does on Linux: urls displace everything
// else, a name is split into words, and a bundle id alone is not enough.
// The other systems take a whole name, or a bundle id.
func (c *call) launch() Result {
	if urls := c.strings("urls"); len(urls) > 0 {
		r := success(Object{"name": "xdg-open", "pid": nil, "running": nil, "windows": []Object{}}, "Opened %d url(s).", len(urls))
		r.Landed = &Effect{Element: -1, Text: strings.Join(urls, " ")}
		return r
	}
	name, _, _ := strings.Cut(cmp.Or(c.args["launch_path"].Str, c.args["name"].Str), " ")
	if !c.isLinux() {
		name = cmp.Or(c.args["bundle_id"].Str, c.args["name"].Str, c.args["path"].Str, name)
	}
	if name == "" {
		return failure("Provide at least one of: launch_path, name, or urls.")
	}
	for _, app := range desktop.Apps() {
		if strings.EqualFold(path.Base(name), app.Name) || name == app.BundleID {
			w := c.desk.Open(app.Window())
			r := success(Object{"name": app.Name, "bundle_id": nil, "pid": w.PID, "running": true, "active": false, "windows": c.rows(w.PID, false)},
				"Launched %s (pid %d).", app.Name, w.PID)
			r.Landed = &Effect{Target: Target{Window: w.ID}, Element: -1, Text: name}
			return r
		}
	}
	return failure("Failed to launch: '%s' is not an executable on PATH", name)
}

func (c *call) killApp() Result {
	w := c.window()
	if w == nil || c.int("pid") == 0 {
		return failure("No process has pid %d.", c.int("pid"))
	}
	c.desk.Quit(w.PID)
	r := success(Object{"effect": "confirmed", "pid": w.PID, "terminated": true}, "Terminated pid %d.", w.PID)
	r.Landed = &Effect{Target: c.target(w), Element: -1}
	return r
}

func (c *call) raise() Result {
	w := c.window()
	if w == nil {
		return c.noWindow()
	}
	c.desk.Raise(w)
	r := success(Object{"platform": "linux", "window_id": w.ID}, "Brought window %d to front.", w.ID)
	r.Landed = &Effect{Target: c.target(w), Element: -1, Delivery: foreground}
	return r
}
