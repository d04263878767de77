// Package cua plays cua-driver's tools on a simulated desktop, with the real
// driver's schemas, replies, strictness and known defects. It does no waiting
// and knows no transport.
package cua

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// The releases whose dialects are played.
const (
	OldVersion = "0.21.0"
	NewVersion = "0.34.0"
)

// Traits say which driver, on which platform, is played.
type Traits struct {
	Version               string
	OS                    string `json:",omitempty"`
	NoScreenshots         bool   `json:",omitempty"`
	NoForeground          bool
	BackgroundUnavailable bool
}

// Old reports whether t speaks the dialect of OldVersion, as releases before 0.28 do.
func (t Traits) Old() bool { return t.before(28) }

// before reports whether t is a release before 0.minor.
func (t Traits) before(minor int) bool {
	rest, early := strings.CutPrefix(strings.TrimPrefix(t.Version, "v"), "0.")
	own, _, _ := strings.Cut(rest, ".")
	n, err := strconv.Atoi(own)
	return early && err == nil && n < minor
}

// Other returns t with the other dialect.
func (t Traits) Other() Traits {
	if t.Old() {
		t.Version = NewVersion
	} else {
		t.Version = OldVersion
	}
	return t
}

// Bounds are what a capability manifest allows.
type Bounds struct {
	Tools   []string
	Display bool
}

// A Runtime is what one driver process remembers. Its zero fields are ready to use.
type Runtime struct {
	Traits
	Bounds      *Bounds          `json:",omitempty"` // nil outside bounded mode
	Sessions    map[string]bool  `json:",omitempty"` // by label, "" for the implicit one; false once ended
	Owners      map[string]int   `json:",omitempty"` // the connection that first used each label
	Snapshots   map[int]snapshot `json:",omitempty"` // the current one, by window
	Screen      snapshot         `json:",omitzero"`  // the last capture of the whole screen
	Taken       int              // snapshots so far
	MaxImage    int
	MaxImageFor string            `json:",omitempty"` // the session that set it
	Settings    Object            `json:",omitempty"`
	Cursors     map[string]Object `json:",omitempty"` // by session
}

type snapshot struct {
	desktop.Sighting
	PID      int
	Session  string
	Elements int
	Image    image.Point // zero without a screenshot
}

// A Request is a call of one tool.
type Request struct {
	Tool    string
	Args    []byte
	Process int   // the connection that it came by
	Seq     int64 // numbers the capture that it may make
	CLI     bool  // it came by the command line, which is one owner of labels
}

type call struct {
	Request
	*Runtime
	desk    *desktop.Desktop
	args    map[string]gjson.Result
	session string
}

// Call runs a request against a desktop.
func (r *Runtime) Call(desk *desktop.Desktop, req Request) Result {
	result := r.dispatch(desk, req)
	if result.Reply.IsError && result.Reply.Structured == nil && !r.Old() {
		result.Reply.Structured = Object{"code": anyFailure}
	}
	return result
}

func (r *Runtime) dispatch(desk *desktop.Desktop, req Request) Result {
	tool, ok := r.catalog().byName[req.Tool]
	if !ok {
		return failure("Unknown tool: %s", req.Tool)
	}
	c := &call{Request: req, Runtime: r, desk: desk, args: gjson.ParseBytes(req.Args).Map()}
	c.session = c.args["session"].Str
	if err := tool.schema.check(c.args); err != nil {
		return refusal("invalid_arguments", "%s: %v", req.Tool, err)
	}
	if r.Bounds != nil && !slices.Contains(r.Bounds.Tools, req.Tool) {
		return refusal("permission_denied", "Permission denied: tool '%s' is outside the capability manifest", req.Tool)
	}
	if r.Bounds != nil && c.has("screenshot_out_file") {
		return outOfBounds("the exact path")
	}
	if refused, ok := c.enterSession(); !ok {
		return refused
	}
	return tool.run(c)
}

func outOfBounds(what string) Result {
	return refusal("bounded_resource_outside_manifest", "protected resource is outside the capability manifest: %s is outside the capability manifest", what)
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (c *call) has(name string) bool { return c.args[name].Exists() }
func (c *call) int(name string) int  { return int(c.args[name].Int()) }

func (c *call) point(x, y string) image.Point { return image.Pt(c.int(x), c.int(y)) }

func (c *call) strings(name string) []string {
	var list []string
	for _, v := range c.args[name].Array() {
		list = append(list, v.String())
	}
	return list
}

// window finds the window that the arguments name: the front one, if they leave a choice.
func (c *call) window() *desktop.Window {
	pid, id := c.int("pid"), c.int("window_id")
	return c.desk.Front(func(w *desktop.Window) bool {
		return (pid == 0 || w.PID == pid) && (id == 0 || w.ID == id)
	})
}

func (c *call) noWindow() Result {
	return failure("Window target pid %d, window_id %d is stale or no longer running.", c.int("pid"), c.int("window_id"))
}

func (c *call) getConfig() Result {
	config := Object{"capture_mode": "ax"}
	maps.Copy(config, c.Settings)
	config["max_image_dimension"] = c.MaxImage
	return success(config, "%s", Encode(config))
}

func (c *call) setConfig() Result {
	if key := c.args["key"].Str; c.has("key") {
		known := slices.Contains([]string{"capture_mode", "max_image_dimension", "experimental_pip", "experimental_pip_geometry"}, key)
		if !known && (c.Old() || !strings.HasPrefix(key, "cursor.motion.")) {
			return refusal("protected_resource_scope_invalid", "set_config: unknown key %s", key)
		}
		c.args[key] = c.args["value"]
	}
	for name, value := range c.args {
		switch name {
		case "session", "key", "value":
		case "max_image_dimension":
			c.MaxImage, c.MaxImageFor = int(value.Int()), c.session
		default:
			put(&c.Settings, name, value.Value())
		}
	}
	return c.getConfig()
}

// agentCursor keeps what it is given and answers with the cursor's whole state.
func (c *call) agentCursor() Result {
	cursor := Object{"session": c.session, "enabled": true, "motion": Object{}, "theme": Object{"theme_id": "cua.default"}}
	maps.Copy(cursor, c.Cursors[c.session])
	if part, setting := strings.CutPrefix(c.Tool, "set_agent_cursor_"); setting {
		settings, nested := cursor[part].(Object)
		if !nested {
			settings = cursor
		}
		delete(c.args, "session")
		for name, value := range c.args {
			settings[name] = value.Value()
		}
	}
	put(&c.Cursors, c.session, cursor)
	return success(cursor, "Agent cursor of session '%s': enabled=%v.", c.session, cursor["enabled"])
}

func (c *call) screenSize() Result {
	return success(Object{"width": desktop.ScreenWidth, "height": desktop.ScreenHeight, "scale_factor": c.pixels(image.Pt(1, 1)).X},
		"The display is %dx%d.", desktop.ScreenWidth, desktop.ScreenHeight)
}

func (c *call) cursorPosition() Result {
	at := c.desk.Cursor
	return success(Object{"x": at.X, "y": at.Y, "source": "sim"}, "The cursor is at %v.", at)
}

func (c *call) health() Result {
	checks := []Object{}
	for _, check := range [][2]string{
		{"binary_version", fmt.Sprintf("simulated cua-driver %s", c.Version)},
		{"platform_supported", "a simulated desktop"},
		{"ax_capability", "simulated windows list their elements"},
		{"screen_capture_capability", "simulated windows can be captured"},
	} {
		included := !c.has("include") || slices.Contains(c.strings("include"), check[0])
		if included && !slices.Contains(c.strings("skip"), check[0]) {
			checks = append(checks, Object{"name": check[0], "status": "pass", "message": check[1]})
		}
	}
	return success(Object{"schema_version": "1", "platform": cmp.Or(c.OS, "linux"), "driver_version": c.Version, "overall": "ok", "checks": checks},
		"simulated cua-driver %s: ok", c.Version)
}
