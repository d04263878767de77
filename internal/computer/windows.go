package computer

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// window is a row of list_windows.
type window struct {
	m.Window
	bounds m.Rect // on the screen; empty if unknown
	// parent is the window that it is a dialog of, where an X server says so.
	parent int64
	modal  bool
}

func (w *window) is(other *window) bool { return w.PID == other.PID && w.WindowID == other.WindowID }

// read is Host.Call for a read, whose failure is then an error.
func (t *Tool) read(ctx context.Context, req Request) (driverio.Reply, error) {
	reply, err := t.Host.Call(ctx, req)
	if err == nil && reply.IsError {
		err = refused(cmp.Or(readReport(req.Tool, reply).code, m.CodeDriverError), "%s", clip(reply.Text()))
	}
	return reply, err
}

// windows lists the windows on screen, front first; with a pid, that
// process's windows wherever they are.
func (t *Tool) windows(ctx context.Context, pid int) ([]window, error) {
	return t.listWindows(ctx, pid, pid == 0)
}

func (t *Tool) listWindows(ctx context.Context, pid int, onScreenOnly bool) ([]window, error) {
	req := Request{Tool: "list_windows", Args: func(a *Args) {
		if pid != 0 && a.Accepts("pid") {
			a.Int("pid", int64(pid))
		} else if onScreenOnly && a.Accepts("on_screen_only") {
			a.Bool("on_screen_only", true)
		}
	}}
	reply, err := t.read(ctx, req)
	if err != nil {
		return nil, err
	}
	found := decodeWindows(structure(reply))
	if pid != 0 {
		return slices.DeleteFunc(found, func(w window) bool { return w.PID != pid }), nil
	}
	if len(found) == 0 && t.xWindows(ctx) == nil { // A strained daemon can answer with nothing.
		if reply, err := t.Host.CallByCLI(ctx, req); err == nil {
			found = decodeWindows(structure(reply))
		}
	}
	return found, nil
}

// locate returns the live row of a window, or nil if it is gone.
func (t *Tool) locate(ctx context.Context, w *window) (*window, error) {
	rows, err := t.windows(ctx, w.PID)
	if i := slices.IndexFunc(rows, func(row window) bool { return row.is(w) }); i >= 0 {
		return &rows[i], nil
	}
	return nil, err
}

func (t performer) ListWindows(ctx context.Context, p *action.Plan) (m.Result, error) {
	rows, err := t.listWindows(ctx, p.PID, p.PID == 0 && t.OS != "linux") // Elsewhere most hidden windows are the system's.
	res := m.Result{OK: true, Outcome: m.Delivered, Windows: publicWindows(rows), Count: new(len(rows))}
	if len(rows) == 0 && p.PID == 0 && err == nil {
		res.Message = t.noWindows(ctx)
	}
	return res, err
}

// noWindows blames the display only if that does not answer.
func (t *Tool) noWindows(ctx context.Context) string {
	const empty = "no window is open; launch an app"
	if t.xWindows(ctx) != nil {
		return empty
	}
	if reply, err := t.read(ctx, Request{Tool: "get_screen_size"}); err == nil && number(structure(reply).Get("width")) > 0 && t.OS == "linux" {
		return empty
	}
	return empty + " (if one should be, " + whyNoPicture(t.OS) + ")"
}

func publicWindows(rows []window) []m.Window {
	windows := make([]m.Window, len(rows))
	for i, row := range rows {
		windows[i] = row.Window
	}
	return windows
}

// decodeWindows skips a row that cannot be addressed, such as a panel with no pid.
func decodeWindows(list jsonscan.Value) []window {
	rows := list.Get("windows")
	if rows.Kind() != jsonscan.Array {
		rows = list.Get("_legacy_windows")
	}
	var found []window
	for row := range rows.Elements() {
		w := window{Window: m.Window{OnScreen: true}}
		for key, v := range row.Members() {
			switch string(key) {
			case "app_name":
				w.App = v.Text()
			case "title":
				w.Title = v.Text()
			case "pid":
				w.PID = int(number(v))
			case "window_id":
				w.WindowID = number(v)
			case "z_index":
				w.ZIndex = int(number(v))
			case "is_on_screen":
				w.OnScreen = string(v) != "false"
			case "bounds":
				w.bounds = decodeRect(v)
			}
		}
		if w.PID > 0 && w.WindowID > 0 && !w.isDriversOwn() {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b window) int { return cmp.Compare(b.ZIndex, a.ZIndex) })
	return found
}
