package cua

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Windows implements surface.Driver.
func (b *Backend) Windows(ctx context.Context, pid int, onScreenOnly bool) (surface.Windows, error) {
	req := driver.Request{Tool: "list_windows", Args: func(a *driver.Args) {
		if pid != 0 && a.Accepts("pid") {
			a.Set("pid", pid)
		} else if onScreenOnly && a.Accepts("on_screen_only") {
			a.Set("on_screen_only", true)
		}
	}}
	reply, err := b.read(ctx, req)
	if err != nil {
		return nil, err
	}
	found := decodeWindows(reply)
	if pid != 0 {
		return found.Where(func(w surface.Window) bool { return w.PID == pid }), nil
	}
	if len(found) == 0 && b.display.Windows(ctx) == nil { // A strained daemon can answer with nothing.
		if reply, err := b.host.CallByCLI(ctx, req); err == nil {
			found = decodeWindows(reply)
		}
	}
	return found, nil
}

// Locate implements surface.Driver.
func (b *Backend) Locate(ctx context.Context, w surface.Window) (*surface.Window, error) {
	rows, err := b.Windows(ctx, w.PID, false)
	if i := slices.IndexFunc(rows, w.Is); i >= 0 {
		return &rows[i], nil
	}
	return nil, err
}

// WhyNoWindows implements surface.Driver. It blames the display only if that does not answer.
func (b *Backend) WhyNoWindows(ctx context.Context) string {
	if b.display.Windows(ctx) != nil {
		return ""
	}
	reply, err := b.read(ctx, driver.Request{Tool: "get_screen_size"})
	if err == nil && raw.Number(driver.Structure(reply).Get("width")) > 0 && b.OS == "linux" {
		return ""
	}
	return whyNoPicture(b.OS)
}

// decodeWindows skips a row that cannot be addressed, such as a panel with no pid.
func decodeWindows(reply driverclient.Reply) (found surface.Windows) {
	list := driver.Structure(reply)
	rows := list.Get("windows")
	if rows.Kind() != jsonscan.Array {
		rows = list.Get("_legacy_windows")
	}
	for row := range rows.Elements() {
		w := surface.Window{Bounds: surface.FromRect(decodeRect(row.Get("bounds"))), Window: m.Window{
			App: row.Get("app_name").Text(), Title: row.Get("title").Text(), PID: int(raw.Number(row.Get("pid"))), WindowID: raw.Number(row.Get("window_id")),
			ZIndex: int(raw.Number(row.Get("z_index"))), OnScreen: string(row.Get("is_on_screen")) != "false",
		}}
		if w.PID > 0 && w.WindowID > 0 && !isDriversOwn(w) {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b surface.Window) int { return cmp.Compare(b.ZIndex, a.ZIndex) })
	return found
}

var appLine = regexp.MustCompile(`(?m)^[\s*-]*(\S.*?) \(pid (\d+)\)`)

// Apps implements surface.Driver.
func (b *Backend) Apps(ctx context.Context) ([]surface.App, error) {
	reply, err := b.read(ctx, driver.Request{Tool: "list_apps"})
	if err != nil {
		return nil, err
	}
	var found []surface.App
	rows := driver.Structure(reply).Get("apps")
	for row := range rows.Elements() {
		a := surface.App{LaunchPath: row.Get("launch_path").Text()}
		for _, key := range []string{"name", "app_name", "display_name", "bundle_id", "bundleId"} {
			if alias := row.Get(key).Text(); alias != "" {
				a.Name, a.Aliases = cmp.Or(a.Name, alias), append(a.Aliases, strings.ToLower(alias))
			}
		}
		a.BundleID = cmp.Or(row.Get("bundle_id").Text(), row.Get("bundleId").Text())
		if string(row.Get("running")) != "false" {
			a.PID = int(max(0, raw.Number(row.Get("pid"))))
		}
		if a.Name != "" {
			found = append(found, a)
		}
	}
	if rows.Kind() != jsonscan.Array {
		for _, line := range appLine.FindAllStringSubmatch(reply.Text(), -1) {
			pid, _ := strconv.Atoi(line[2])
			found = append(found, surface.App{App: m.App{Name: line[1], PID: pid}, Aliases: []string{strings.ToLower(line[1])}})
		}
	}
	return found, nil
}
