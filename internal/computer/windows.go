package computer

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) ListWindows(ctx context.Context, p *action.Plan) (m.Result, error) {
	rows, err := t.Driver.Windows(ctx, p.PID, p.PID == 0 && t.OS != "linux") // Elsewhere most hidden windows are the system's.
	res := m.Result{OK: true, Outcome: m.Delivered, Windows: rows.Public(), Count: new(len(rows))}
	if len(rows) == 0 && p.PID == 0 && err == nil {
		res.Message = t.noWindows(ctx)
	}
	return res, err
}

func (t *Tool) noWindows(ctx context.Context) string {
	const empty = "no window is open; launch an app"
	if why := t.Driver.WhyNoWindows(ctx); why != "" {
		return empty + " (if one should be, " + why + ")"
	}
	return empty
}

func (t performer) ListApps(ctx context.Context, _ *action.Plan) (m.Result, error) {
	return observe(t.Tool, func() (m.Result, error) {
		rows, err := t.Driver.Apps(ctx)
		if err == nil && t.OS == "linux" {
			rows, err = t.onlyApps(ctx, rows)
		}
		res := m.Result{OK: true, Outcome: m.Delivered, Apps: make([]m.App, len(rows)), Count: new(len(rows))}
		for i, row := range rows {
			res.Apps[i] = row.App
		}
		return res, err
	})
}

// onlyApps sifts the driver's list on Linux, which has every process of the machine.
// An app is one that is installed as such, or has a window. One that runs only
// outside a private desktop keeps one row, without a process.
func (t *Tool) onlyApps(ctx context.Context, rows []surface.App) (own []surface.App, _ error) {
	windows, err := t.Driver.Windows(ctx, 0, false)
	if err != nil && !surface.Answered(err) {
		return nil, err
	}
	var strangers []surface.App
	for _, row := range rows {
		hasWindow := slices.ContainsFunc(windows, func(w surface.Window) bool { return w.PID == row.PID })
		switch desk := t.Host.Desktop(); {
		case row.BundleID == "" && row.LaunchPath == "" && !hasWindow:
		case desk == nil || row.PID == 0 || hasWindow || desk.Owns(row.PID):
			own = append(own, row)
		default:
			strangers = append(strangers, row)
		}
	}
	for _, row := range strangers {
		if row.PID = 0; !slices.ContainsFunc(own, func(a surface.App) bool { return a.App == row.App || a.BundleID != "" && a.BundleID == row.BundleID }) {
			own = append(own, row)
		}
	}
	return own, nil
}
