// Package driver writes the driver's tool calls for the schemas of the release
// that runs, and reads what its replies prove. The session's actors and the
// driver's back end both speak through it.
package driver

import (
	"cmp"
	"encoding/json"
	"image"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Request is one call of a driver tool. Its arguments are written afresh for
// each driver that gets it, since schemas differ and are strict.
type Request struct {
	Tool    string
	Args    func(*Args)
	Binding surface.Binding
	// Mutates marks a call of a reading tool that has a side effect after all.
	Mutates bool
	// Reads marks a call that only reads, of a tool that can also act.
	Reads bool
	// Patience is time that the driver will spend waiting on purpose.
	Patience time.Duration
}

// IsRead reports whether sending the request twice does no harm.
func (r Request) IsRead() bool { return r.Reads || !r.Mutates && action.IsRead(r.Tool) }

// Encode writes the arguments for a driver with this catalog, adding the
// session label if there is one. It fails if the driver would lose something.
func (r Request) Encode(catalog *driverclient.Catalog, label string) ([]byte, error) {
	if catalog != nil && !catalog.Has(r.Tool) {
		return nil, surface.NotSent(m.CodeUnsupported, "this driver has no %.64q tool", r.Tool)
	}
	a := Args{catalog: catalog, tool: r.Tool, values: map[string]any{}}
	if r.Args != nil {
		r.Args(&a)
	}
	// On macOS 0.21 keeps a setting for the session that made it, though its schema lists no label.
	if label != "" && a.values["session"] == nil && (a.Accepts("session") || r.Tool == "set_config") {
		a.values["session"] = label
	}
	if a.missing != "" {
		return nil, surface.NotSent(m.CodeUnsupported, "this driver's %s takes no %s, so the action was not sent; try it without", r.Tool, a.missing)
	}
	return json.Marshal(a.values)
}

// Args builds a tool's arguments against the live schema. Adding one that the
// schema lacks fails the request; ask Accepts first for one that may be left out.
type Args struct {
	catalog *driverclient.Catalog
	tool    string
	values  map[string]any
	missing string
}

// Accepts reports whether the tool is known to take an argument.
func (a *Args) Accepts(name string) bool { return a.catalog.Accepts(a.tool, name) }

// Set adds an argument. Without a catalog nothing is known, and the driver has the last word.
func (a *Args) Set(name string, value any) {
	if a.catalog != nil && !a.Accepts(name) {
		a.missing = cmp.Or(a.missing, name)
	}
	a.values[name] = value
}

// List adds strings, unless there are none.
func (a *Args) List(name string, values []string) {
	if len(values) > 0 {
		a.Set(name, values)
	}
}

// Raw adds a JSON value, and leaves it to the driver to judge.
func (a *Args) Raw(name string, value []byte) { a.values[name] = json.RawMessage(value) }

// Window adds the ids of a window.
func (a *Args) Window(w surface.Window) {
	a.Set("pid", w.PID)
	a.Set("window_id", w.WindowID)
}

// Pixel adds a point, as prefix+"x" and prefix+"y".
func (a *Args) Pixel(prefix string, p image.Point) {
	a.Set(prefix+"x", p.X)
	a.Set(prefix+"y", p.Y)
}

// Element addresses an element of a snapshot in the best way that the live schema has.
func (a *Args) Element(e *surface.Address, snapshot string) {
	switch {
	case e.Token != "" && (a.Accepts("element_token") || a.catalog == nil): // A driver that issues tokens takes them.
		a.Set("element_token", e.Token)
	case e.Token != "" && a.catalog.Capable(a.tool, "accessibility.element_tokens"):
		a.Set("element_index", e.Index)
		a.values["element_token"] = e.Token
	default:
		a.Set("element_index", e.Index)
		if snapshot != "" && a.Accepts("snapshot_id") {
			a.Set("snapshot_id", snapshot)
		}
	}
}

// Catalog is that of the driver that is about to get the arguments.
func (a *Args) Catalog() *driverclient.Catalog { return a.catalog }
