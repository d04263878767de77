package computer

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// app is a row of list_apps.
type app struct {
	m.App
	aliases    []string // in lower case
	launchPath string
}

var appLine = regexp.MustCompile(`(?m)^[\s*-]*(\S.*?) \(pid (\d+)\)`)

func (t *Tool) apps(ctx context.Context) ([]app, error) {
	reply, err := t.read(ctx, Request{Tool: "list_apps"})
	if err != nil {
		return nil, err
	}
	var found []app
	rows := structure(reply).Get("apps")
	for row := range rows.Elements() {
		a := app{launchPath: row.Get("launch_path").Text()}
		for _, key := range []string{"name", "app_name", "display_name", "bundle_id", "bundleId"} {
			if alias := row.Get(key).Text(); alias != "" {
				a.Name, a.aliases = cmp.Or(a.Name, alias), append(a.aliases, strings.ToLower(alias))
			}
		}
		a.BundleID = cmp.Or(row.Get("bundle_id").Text(), row.Get("bundleId").Text())
		if string(row.Get("running")) != "false" {
			a.PID = int(max(0, number(row.Get("pid"))))
		}
		if a.Name != "" {
			found = append(found, a)
		}
	}
	if rows.Kind() != jsonscan.Array {
		for _, line := range appLine.FindAllStringSubmatch(reply.Text(), -1) {
			pid, _ := strconv.Atoi(line[2])
			found = append(found, app{App: m.App{Name: line[1], PID: pid}, aliases: []string{strings.ToLower(line[1])}})
		}
	}
	return found, nil
}

func (t performer) ListApps(ctx context.Context, _ *action.Plan) (m.Result, error) {
	return observe(t.Tool, func(t *Tool) (m.Result, error) { return t.listApps(ctx) })
}

func (t *Tool) listApps(ctx context.Context) (m.Result, error) {
	rows, err := t.apps(ctx)
	if err != nil {
		return m.Result{}, err
	}
	// On Linux the driver lists every process, and nothing marks a kernel
	// thread. An app is one that is installed as such, or has a window.
	if t.OS == "linux" {
		reply, err := t.read(ctx, Request{Tool: "list_windows"})
		if err != nil && !answered(err) {
			return m.Result{}, err
		}
		windows := decodeWindows(structure(reply))
		rows = slices.DeleteFunc(t.forgetStrangers(rows, windows), func(a app) bool {
			return a.BundleID == "" && a.launchPath == "" && !slices.ContainsFunc(windows, func(w window) bool { return w.PID == a.PID })
		})
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Apps: make([]m.App, len(rows)), Count: new(len(rows))}
	for i, row := range rows {
		res.Apps[i] = row.App
	}
	return res, nil
}
