package cua

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A tool is one row of the catalog. Its properties are words of the form
// name:type, where the type is a JSON type, "any", or choices between bars.
// A leading ! marks a required property, + one that only the new dialect has
// and - one that only the old dialect has.
type tool struct {
	name         string
	class        class
	run          func(*call) Result
	properties   string
	capabilities string
}

type class int

const (
	reads class = iota
	manages
	inputs
)

const (
	session   = " session:string"
	window    = " pid:integer window_id:integer"
	element   = " element_token:string -element_index:integer -snapshot_id:string"
	pixel     = " x:number y:number"
	delivery  = " delivery_mode:background|foreground"
	buttons   = " button:left|right|middle modifier:array"
	scope     = " scope:window|desktop"
	aimed     = session + window + element + pixel + delivery
	tokens    = " accessibility.element_tokens"
	laddered  = " input.delivery_mode"
	newlyOwns = " +session:string"
)

var tools = []tool{
	{"start_session", manages, (*call).startSession, session + " capture_scope:auto|window|desktop", "session.lifecycle.start"},
	{"end_session", manages, (*call).endSession, session, "session.lifecycle.end"},
	{"list_apps", reads, (*call).listApps, newlyOwns, "app.list"},
	{"list_windows", reads, (*call).listWindows, newlyOwns + " pid:integer on_screen_only:boolean", "window.list"},
	{"get_window_state", reads, (*call).windowState, session + " !pid:integer -!window_id:integer +window_id:integer" +
		" capture_mode:ax|vision include_screenshot:boolean max_depth:integer max_elements:integer query:string screenshot_out_file:string" +
		" +include_accessibility_tree:boolean +max_dimension:integer +max_image_dimension:integer +timeout_ms:integer",
		"accessibility.window_state screen.capture.window" + tokens},
	{"get_desktop_state", reads, (*call).desktopState, session + " screenshot_out_file:string +max_image_dimension:integer", "screen.capture"},
	{"zoom", reads, (*call).zoom, newlyOwns + " pid:integer !window_id:integer !x1:number !y1:number !x2:number !y2:number", "screen.capture.region"},
	{"verify_state", reads, (*call).verify, session + " !pid:integer !window_id:integer !expect:array include_screenshot:boolean stable_samples:integer timeout_ms:integer", "state.verify"},
	{"get_screen_size", reads, (*call).screenSize, session, "screen.dimensions"},
	{"get_cursor_position", reads, (*call).cursorPosition, session, "screen.cursor.position"},
	{"health_report", reads, (*call).health, newlyOwns + " include:array skip:array", ""},
	{"get_config", reads, (*call).getConfig, newlyOwns, "system.config.read"},
	{"set_config", manages, (*call).setConfig, newlyOwns + " key:string value:any capture_mode:ax|vision max_image_dimension:integer", "system.config.write"},
	{"get_agent_cursor_state", reads, (*call).agentCursor, " !session:string", "agent_cursor.state"},
	{"set_agent_cursor_enabled", manages, (*call).agentCursor, " !session:string !enabled:boolean", "agent_cursor.set_enabled"},
	{"set_agent_cursor_theme", manages, (*call).agentCursor, " !session:string !theme_id:string reduced_motion:auto|on|off", "agent_cursor.set_theme"},
	{"set_agent_cursor_motion", manages, (*call).agentCursor, " !session:string arc_flow:number arc_size:number dwell_after_click_ms:number" +
		" start_handle:number end_handle:number glide_duration_ms:number idle_hide_ms:number spring:number turn_radius:number +style:string +timing:native|fitts|fixed", "agent_cursor.set_motion"},
	{"launch_app", inputs, (*call).launch, newlyOwns + " name:string bundle_id:string launch_path:string urls:array additional_arguments:array", "app.launch"},
	{"kill_app", inputs, (*call).killApp, newlyOwns + " !pid:integer", "app.kill"},
	{"bring_to_front", inputs, (*call).raise, newlyOwns + " !pid:integer window_id:integer", "window.activate"},
	{"set_window_frame", inputs, (*call).setFrame, session + " !pid:integer !window_id:integer !x:number !y:number !width:number !height:number", "window.frame.set"},
	{"invoke_menu", inputs, (*call).invokeMenu, session + " !pid:integer !window_id:integer !path:array", "menu.path.invoke accessibility.menu.native"},
	{"clipboard_read", reads, (*call).readClipboard, session + " include_text:boolean", "clipboard.read clipboard.types"},
	{"clipboard_write", inputs, (*call).writeClipboard, session + " text:string image_path:string file_path:string", "clipboard.write clipboard.write.text"},
	{"click", inputs, (*call).click, aimed + scope + buttons + " count:integer", "input.pointer.click" + tokens + laddered},
	{"double_click", inputs, (*call).click, aimed + " !pid:integer", "input.pointer.click.double" + tokens + laddered},
	{"right_click", inputs, (*call).click, aimed + " !pid:integer modifier:array", "input.pointer.click.right" + tokens + laddered},
	{"drag", inputs, (*call).drag, session + window + delivery + scope + buttons + " !from_x:number !from_y:number !to_x:number !to_y:number duration_ms:integer steps:integer", "input.pointer.drag" + laddered},
	{"scroll", inputs, (*call).scroll, aimed + scope + " !direction:up|down|left|right amount:integer by:line|page", "input.pointer.scroll" + tokens + laddered},
	{"type_text", inputs, (*call).typeText, aimed + scope + " !text:string", "input.keyboard.type" + tokens + laddered},
	{"press_key", inputs, (*call).press, aimed + scope + " !key:string modifiers:array", "input.keyboard.press" + tokens + laddered},
	{"hotkey", inputs, (*call).press, aimed + scope + " !keys:array", "input.keyboard.hotkey" + laddered},
	{"set_value", inputs, (*call).setValue, session + window + element + " !pid:integer !value:string +delivery_mode:background|foreground", "input.keyboard.type" + tokens},
}

type property struct {
	Type string   `json:"type,omitempty"`
	Enum []string `json:"enum,omitempty"`
}

type schema struct {
	Type       string              `json:"type"`
	Additional bool                `json:"additionalProperties"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required"`
}

type entry struct {
	*tool
	schema schema
}

// A catalog is the tools in one dialect. It never changes, so drivers share it.
type catalog struct {
	byName map[string]entry
	listed []json.RawMessage
}

type dialect struct {
	os                        string // empty for Linux
	old, latest, noForeground bool
}

// catalogs maps each dialect that was asked for to its *catalog.
var catalogs sync.Map

func newCatalog(d dialect) *catalog {
	c := &catalog{byName: map[string]entry{}}
	for i := range tools {
		t := &tools[i]
		s, capabilities := newSchema(t.properties+" "+d.changes(t.name), d), t.capabilities
		if d.noForeground {
			delete(s.Properties, "delivery_mode")
			capabilities = strings.ReplaceAll(capabilities, laddered, "")
		}
		c.byName[t.name] = entry{t, s}
		c.listed = append(c.listed, Encode(Object{
			"name":         t.name,
			"description":  "A simulated " + t.name + ".",
			"inputSchema":  s,
			"annotations":  Object{"readOnlyHint": t.class == reads, "destructiveHint": t.class == inputs},
			"capabilities": strings.Fields(capabilities),
			"risk":         Object{"class": "r2", "version": "1"},
		}))
	}
	return c
}

func (d dialect) changes(tool string) string {
	if d.latest {
		return schemaChanges[d.os][tool] + " " + latestChanges[tool]
	}
	return schemaChanges[d.os][tool]
}

func newSchema(properties string, d dialect) schema {
	s := schema{Type: "object", Properties: map[string]property{}, Required: []string{}}
	for word := range strings.FieldsSeq(properties) {
		if word[0] == '+' && d.old || word[0] == '-' && !d.old {
			continue
		}
		name, kind, _ := strings.Cut(strings.TrimLeft(word, "+-!^"), ":")
		switch {
		case word[0] == '^':
			delete(s.Properties, name)
		case kind == "any":
			s.Properties[name] = property{}
		case strings.Contains(kind, "|"):
			s.Properties[name] = property{Type: "string", Enum: strings.Split(kind, "|")}
		default:
			s.Properties[name] = property{Type: kind}
		}
		if strings.Contains(word, "!") {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

// check says what is wrong with args, if anything. Every tool takes a session,
// whether or not its schema says so.
func (s schema) check(args map[string]gjson.Result) error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		p, known := s.Properties[name]
		if !known && name != "session" {
			return fmt.Errorf("unknown argument %s", name)
		}
		if !p.admits(args[name]) {
			return fmt.Errorf("argument %s does not fit the schema", name)
		}
	}
	for _, name := range s.Required {
		if !args[name].Exists() {
			return fmt.Errorf("missing argument %s", name)
		}
	}
	return nil
}

func (p property) admits(v gjson.Result) bool {
	switch p.Type {
	case "string":
		return v.Type == gjson.String && (p.Enum == nil || slices.Contains(p.Enum, v.Str))
	case "integer":
		return v.Type == gjson.Number && v.Num == float64(v.Int())
	case "number":
		return v.Type == gjson.Number
	case "boolean":
		return v.IsBool()
	case "array":
		return v.IsArray()
	}
	return true
}

// Tools returns the entries of a tools/list result. The caller must not change them.
func (t Traits) Tools() []json.RawMessage { return t.catalog().listed }

func (t Traits) catalog() *catalog {
	d := dialect{os: t.OS, old: t.Old(), latest: !t.before(37), noForeground: t.NoForeground}
	found, ok := catalogs.Load(d)
	if !ok {
		found, _ = catalogs.LoadOrStore(d, newCatalog(d))
	}
	return found.(*catalog)
}

// IsInput reports whether a tool changes the desktop.
func IsInput(name string) bool {
	e, ok := Traits{}.catalog().byName[name]
	return ok && e.class == inputs
}
