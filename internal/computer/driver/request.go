// Package driver writes the driver's tool calls for the schemas of the release
// that runs, and reads what its replies prove. The session's actors and the
// driver's back end both speak through it.
package driver

import (
	"image"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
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
func (r Request) Encode(catalog *driverio.Catalog, label string) ([]byte, error) {
	if catalog != nil && !catalog.Has(r.Tool) {
		return nil, surface.NotSent(m.CodeUnsupported, "this driver has no %.64q tool", r.Tool)
	}
	a := Args{catalog: catalog, tool: r.Tool, json: append(make([]byte, 0, 192), '{')}
	if r.Args != nil {
		r.Args(&a)
	}
	// On macOS 0.21 keeps a setting for the session that made it, though its schema lists no label.
	if label != "" && !a.hasSession && (a.Accepts("session") || r.Tool == "set_config") {
		a.json = gjson.AppendJSONString(a.key("session"), label)
	}
	if a.missing != "" {
		return nil, surface.NotSent(m.CodeUnsupported, "this driver's %s takes no %s, so the action was not sent; try it without", r.Tool, a.missing)
	}
	return append(a.json, '}'), nil
}

// Args builds a tool's arguments against the live schema. Adding one that the
// schema lacks fails the request; ask Accepts first for one that may be left out.
type Args struct {
	catalog    *driverio.Catalog
	tool       string
	json       []byte
	missing    string
	hasSession bool
}

// Accepts reports whether the tool is known to take an argument.
func (a *Args) Accepts(name string) bool { return a.catalog.Accepts(a.tool, name) }

// Int adds a number.
func (a *Args) Int(name string, value int64) { a.json = strconv.AppendInt(a.begin(name), value, 10) }

// Bool adds true or false.
func (a *Args) Bool(name string, value bool) { a.json = strconv.AppendBool(a.begin(name), value) }

// Text adds a string.
func (a *Args) Text(name, value string) { a.json = gjson.AppendJSONString(a.begin(name), value) }

// List adds strings, unless there are none.
func (a *Args) List(name string, values []string) {
	if len(values) == 0 {
		return
	}
	a.json = append(a.begin(name), '[')
	for _, value := range values {
		a.json = append(gjson.AppendJSONString(a.json, value), ',')
	}
	a.json[len(a.json)-1] = ']'
}

// Raw adds a JSON value, and leaves it to the driver to judge.
func (a *Args) Raw(name string, value []byte) { a.json = append(a.key(name), raw.OneLine(value)...) }

// Window adds the ids of a window.
func (a *Args) Window(w surface.Window) {
	a.Int("pid", int64(w.PID))
	a.Int("window_id", w.WindowID)
}

// Pixel adds a point, as prefix+"x" and prefix+"y".
func (a *Args) Pixel(prefix string, p image.Point) {
	a.Int(prefix+"x", int64(p.X))
	a.Int(prefix+"y", int64(p.Y))
}

// Element addresses an element of a snapshot in the best way that the live schema has.
func (a *Args) Element(e *surface.Address, snapshot string) {
	switch {
	case e.Token != "" && (a.Accepts("element_token") || a.catalog == nil): // A driver that issues tokens takes them.
		a.Text("element_token", e.Token)
	case e.Token != "" && a.catalog.Capable(a.tool, "accessibility.element_tokens"):
		a.Int("element_index", int64(e.Index))
		a.json = gjson.AppendJSONString(a.key("element_token"), e.Token)
	default:
		a.Int("element_index", int64(e.Index))
		if snapshot != "" && a.Accepts("snapshot_id") {
			a.Text("snapshot_id", snapshot)
		}
	}
}

// Catalog is that of the driver that is about to get the arguments.
func (a *Args) Catalog() *driverio.Catalog { return a.catalog }

func (a *Args) begin(name string) []byte {
	// Without a catalog nothing is known, and the driver has the last word.
	if a.catalog != nil && a.missing == "" && !a.Accepts(name) {
		a.missing = name
	}
	return a.key(name)
}

func (a *Args) key(name string) []byte {
	if len(a.json) > 1 {
		a.json = append(a.json, ',')
	}
	a.hasSession = a.hasSession || name == "session"
	return append(gjson.AppendJSONString(a.json, name), ':')
}
