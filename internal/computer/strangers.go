package computer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file keeps a private desktop from showing what runs elsewhere on the
// machine. The driver lists every process, and gives an installed app a row for
// each process of its name.

// forgetStrangers leaves one row, without a process, for an app that runs only elsewhere.
func (t *Tool) forgetStrangers(rows []app, windows []window) []app {
	desk := t.Host.Desktop()
	if desk == nil {
		return rows
	}
	own, others := partition(rows, func(row app) bool {
		return row.PID == 0 || desk.Owns(row.PID) || slices.ContainsFunc(windows, func(w window) bool { return w.PID == row.PID })
	})
	for _, row := range others {
		if row.PID = 0; !slices.ContainsFunc(own, func(a app) bool { return a.App == row.App || a.BundleID != "" && a.BundleID == row.BundleID }) {
			own = append(own, row)
		}
	}
	return own
}

func partition[T any](all []T, keep func(T) bool) (kept, rest []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		} else {
			rest = append(rest, item)
		}
	}
	return kept, rest
}

// rawRow is an app or a process as the driver sent it.
type rawRow map[string]json.RawMessage

// hideStrangers is forgetStrangers for the result of a raw call.
func (t *Tool) hideStrangers(tool string, res *m.Result) {
	desk := t.Host.Desktop()
	if desk == nil || tool != "list_apps" && tool != "get_accessibility_tree" {
		return
	}
	var lists struct {
		Apps      []rawRow        `json:"apps,omitempty"`
		Processes []rawRow        `json:"processes"`
		Windows   json.RawMessage `json:"windows,omitempty"`
	}
	_ = json.Unmarshal(res.Meta, &lists) // What cannot be read is not shown.
	isOwn := func(row rawRow) bool {
		pid := int(number(jsonscan.Value(row["pid"])))
		return pid == 0 || desk.Owns(pid)
	}
	lists.Processes, _ = partition(lists.Processes, isOwn)
	apps, others := partition(lists.Apps, isOwn)
	for _, row := range others {
		id := string(row["bundle_id"])
		if strings.HasPrefix(id, `"`) && !slices.ContainsFunc(apps, func(a rawRow) bool { return string(a["bundle_id"]) == id }) {
			row["pid"], row["running"] = json.RawMessage("0"), json.RawMessage("false")
			apps = append(apps, row)
		}
	}
	lists.Apps = apps
	res.Meta, _ = json.Marshal(lists) // It has just been decoded.
	res.Message = fmt.Sprintf("%d processes run on this desktop; meta lists them", len(lists.Processes))
}
