package cua

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (b *Backend) rawRequest(in *surface.Input) (driver.Request, error) {
	if in.Raw.Tool == "click" && in.Element != nil && (in.Button != "left" || in.Kind != m.Click) && clickOnlyActivates(b.OS) {
		return driver.Request{}, surface.NotSent(m.CodeUnsupported, "this driver would make that a plain click on the element; use right_click, double_click, or x and y")
	}
	return pinned(in, in.Raw), nil
}

func addArguments(a *driver.Args, call *raw.Call) {
	for name, value := range call.Args {
		a.Raw(name, value)
	}
}

// pinned adds the target's ids, so that a pid alone cannot reach another window of its process.
func pinned(in *surface.Input, call *raw.Call) driver.Request {
	return driver.Request{Tool: call.Tool, Mutates: true, Binding: in.Binding, Args: func(a *driver.Args) {
		addArguments(a, call)
		pin := func(name string, id int64) {
			if in.Binding != surface.Unbound && !call.Has(name) && (!call.Unmatched || a.Accepts(name)) {
				a.Set(name, id)
			}
		}
		pin("pid", int64(in.Window.PID))
		pin("window_id", in.Window.WindowID)
	}}
}

// RawRead implements surface.Driver.
func (b *Backend) RawRead(ctx context.Context, call *raw.Call) (m.Result, *surface.Snapshot, error) {
	reply, err := b.host.Call(ctx, driver.Request{Tool: call.Tool, Reads: true, Args: func(a *driver.Args) {
		addArguments(a, call)
		if !call.Has("full_output") && !call.Has("tree_format") && !call.Has("since") {
			askForElements(a)
		}
	}})
	if err != nil {
		return m.Result{}, nil, err
	}
	if refusal := driver.Refusal(call.Tool, reply); refusal != nil {
		return m.Result{Outcome: m.Refused, Code: refusal.Code, Message: refusal.Message, Meta: reply.Structured}, nil, nil
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Message: driver.Message(reply)}
	driver.Attach(&res, reply)
	if desk := b.host.Desktop(); desk != nil && (call.Tool == "list_apps" || call.Tool == "get_accessibility_tree") {
		hideStrangers(desk, &res)
	}
	if call.Tool != "get_window_state" {
		return res, nil, nil
	}
	return res, b.decodeState(reply, 0), nil
}

// hideStrangers keeps a private desktop from showing what runs elsewhere on the
// machine. The driver lists every process, and gives an installed app a row for each.
func hideStrangers(desk *desktop.Desktop, res *m.Result) {
	type row map[string]json.RawMessage
	var lists struct {
		Apps      []row           `json:"apps,omitempty"`
		Processes []row           `json:"processes"`
		Windows   json.RawMessage `json:"windows,omitempty"`
	}
	_ = json.Unmarshal(res.Meta, &lists) // What cannot be read is not shown.
	isStranger := func(r row) bool {
		pid := int(raw.Number(jsonscan.Value(r["pid"])))
		return pid != 0 && !desk.Owns(pid)
	}
	all := lists.Apps
	lists.Processes, lists.Apps = slices.DeleteFunc(lists.Processes, isStranger), slices.DeleteFunc(slices.Clone(all), isStranger)
	for _, r := range all {
		id := string(r["bundle_id"])
		if strings.HasPrefix(id, `"`) && !slices.ContainsFunc(lists.Apps, func(a row) bool { return string(a["bundle_id"]) == id }) {
			r["pid"], r["running"] = json.RawMessage("0"), json.RawMessage("false")
			lists.Apps = append(lists.Apps, r)
		}
	}
	res.Meta, _ = json.Marshal(lists) // It has just been decoded.
	res.Message = fmt.Sprintf("%d processes run on this desktop; meta lists them", len(lists.Processes))
}
