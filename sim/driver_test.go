package sim_test

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
)

const oldVersion, newVersion = "0.21.0", "0.34.0"

func TestDriverFillsInAForm(t *testing.T) {
	for _, version := range []string{oldVersion, newVersion} {
		simulate(t, sim.DriverOptions{Version: version}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			c := connect(t, d)
			tokens := c.tokens(form)
			c.do("type_text", on(form, "element_token", tokens[0], "text", "Adam"))
			c.do("press_key", on(form, "key", "backspace"))
			c.do("press_key", on(form, "key", "tab"))
			c.do("type_text", on(form, "text", "é世界 ok"))
			c.do("set_value", on(form, "element_token", tokens[2], "value", "sésame"))
			if state := c.call("get_window_state", on(form)).Raw; strings.Contains(state, "sésame") {
				t.Errorf("a capture shows the password: %s", state)
			}
			c.do("click", on(form, "element_token", c.tokens(form)[4]))

			same(t, "submitted", d.Submitted(), [][]string{{"Ada", "é世", "sésame"}})
			same(t, "windows left", len(d.Windows()), 1)
			click := d.Effects()[5]
			same(t, "click", []any{click.Tool, click.Session, click.Window, click.Element, click.Label, click.Delivery, click.Capture.Snapshot},
				[]any{"click", "s", form.ID, 4, "OK", "background", "s00000003"})
			log := d.Log()
			same(t, "its capture", log[click.Capture.Seq-1].Kind, sim.Captured)
			same(t, "its request", log[click.Request-1].Kind, sim.Requested)
			same(t, "environment", log[0].Env, []string{"DISPLAY=:9"})
		})
	}
}

func TestDriverSavesOnlyFromTheForeground(t *testing.T) {
	simulate(t, sim.DriverOptions{BackgroundUnavailable: true}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		c := connect(t, d)
		pid := c.do("launch_app", args{"name": "mousepad"}).Get("pid").Int()
		editor := d.Windows()[0]
		same(t, "pid", int(pid), editor.PID)
		c.do("type_text", on(editor, "text", "é世界", "delivery_mode", "foreground"))
		save := on(editor, "keys", []string{"ctrl", "s"})
		same(t, "refusal", refusalCode(c.call("hotkey", save)), "background_unavailable")
		save["delivery_mode"] = "foreground"
		same(t, "effect", c.do("hotkey", save).Get("effect").Str, "confirmed")
		dialog := d.Windows()[0]
		c.do("type_text", on(dialog, "text", "a.txt"))
		c.do("click", on(dialog, "element_token", c.tokens(dialog)[2]))
		same(t, "saved", d.Submitted(), [][]string{{"a.txt", "é世界"}})
		same(t, "title", d.Windows()[0].Title, "a.txt - Mousepad")
	})
}

func TestDriverIsStrict(t *testing.T) {
	for _, tc := range []struct {
		name, version, tool string
		more                []any
		want                string
	}{
		{"unknown argument", newVersion, "click", []any{"bogus", 1}, "invalid_arguments"},
		{"wrong type", newVersion, "type_text", []any{"text", 1}, "invalid_arguments"},
		{"missing argument", newVersion, "scroll", nil, "invalid_arguments"},
		{"index on the new", newVersion, "click", []any{"element_index", 0}, "invalid_arguments"},
		{"bare index on the old", oldVersion, "click", []any{"element_index", 0}, "snapshot_id_required"},
		{"index with snapshot", oldVersion, "click", []any{"element_index", 0, "snapshot_id", "s00000002"}, ""},
		{"retired token", newVersion, "click", []any{"element_token", "s00000001:0"}, "stale_element_token"},
		{"token out of range", newVersion, "click", []any{"element_token", "s00000002:5"}, "stale_element_token"},
		{"unarmed pixels", newVersion, "click", []any{"x", 90, "y", 40}, "screenshot_context_missing"},
		{"pixels on the old", oldVersion, "click", []any{"x", 90, "y", 40}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			simulate(t, sim.DriverOptions{Version: tc.version}, func(t *testing.T, d *sim.Driver, form sim.Window) {
				c := connect(t, d)
				c.tokens(form)
				c.do("get_window_state", on(form, "include_screenshot", false))
				same(t, "code", refusalCode(c.call(tc.tool, on(form, tc.more...))), tc.want)
				same(t, "landed", len(d.Effects()) == 1, tc.want == "")
			})
		})
	}
}

func TestDriverKeysArriveAsOnLinux(t *testing.T) {
	for _, tc := range []struct{ version, keys, want string }{
		{newVersion, "Ctrl Shift F5", "ctrl+shift+f5"},
		{newVersion, "option x", "x"},
		{newVersion, "ctrl a b", "ctrl+b"},
		{newVersion, "cmd -", "cmd+-"},
		{oldVersion, "cmd -", "-"},
		{oldVersion, "page_up", ""},
		{newVersion, "ctrl shift", ""},
	} {
		simulate(t, sim.DriverOptions{Version: tc.version}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			var arrived string
			if !connect(t, d).call("hotkey", on(form, "keys", strings.Fields(tc.keys))).Get("isError").Bool() {
				arrived = d.Effects()[0].Text
			}
			same(t, tc.keys+" on "+tc.version, arrived, tc.want)
		})
	}
}

func TestDriverInputToTheScreenIsForeground(t *testing.T) {
	simulate(t, sim.DriverOptions{BackgroundUnavailable: true}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		field := c.do("get_window_state", on(form)).Get("elements.1.frame")
		c.do("get_desktop_state", args{"max_image_dimension": 640})
		c.do("click", args{"scope": "desktop", "x": 1, "y": 1})
		c.do("click", args{"scope": "desktop", "x": field.Get("x").Int()/2 + 2, "y": field.Get("y").Int()/2 + 2})
		c.do("type_text", args{"scope": "desktop", "text": "here"})
		effects := d.Effects()
		same(t, "windows and delivery", []any{effects[0].Window, effects[1].Window, effects[2].Delivery}, []any{0, form.ID, "foreground"})
		same(t, "the field", d.Windows()[0].Fields[1].Value, "here")
	})
}

func TestDriverTokensRepeatAcrossProcesses(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		first := connect(t, d)
		tokens := first.tokens(form)
		d.Kill()
		code, _ := first.wait()
		same(t, "exit code", code, 137)

		second := connect(t, d)
		second.do("type_text", on(form, "text", "blind"))
		same(t, "the blind input's capture is of process", d.Effects()[0].Capture.Process, 1)
		same(t, "tokens", second.tokens(form), tokens)
	})
}

func TestDriverRevivalRetiresTokens(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		click := on(form, "element_token", c.tokens(form)[0])
		d.EndSessions()
		same(t, "while ended", refusalCode(c.call("click", click)), "session_ended")
		same(t, "revived", c.do("start_session", args{}).Get("revived").Bool(), true)
		same(t, "after revival", refusalCode(c.call("click", click)), "stale_element_token")
	})
}

func decodeImage(t *testing.T, result gjson.Result) (data []byte, size image.Point) {
	t.Helper()
	data, _ = base64.StdEncoding.DecodeString(result.Get(`content.#(type=="image").data`).Str)
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatalf("decode the image of %s: %v", result.Raw, err)
	}
	return data, picture.Bounds().Size()
}

func TestDriverScreenshots(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		c.do("type_text", on(form, "text", strings.Repeat("wide ", 20)))
		before, size := decodeImage(t, c.call("get_window_state", on(form)))
		again, _ := decodeImage(t, c.call("get_window_state", on(form)))
		c.do("type_text", on(form, "text", "out of sight"))
		after, _ := decodeImage(t, c.call("get_window_state", on(form)))
		same(t, "unchanged, then changed", []bool{bytes.Equal(before, again), bytes.Equal(before, after)}, []bool{true, false})

		_, zoomed := decodeImage(t, c.call("zoom", on(form, "x1", 30, "y1", 30, "x2", 130, "y2", 80)))
		same(t, "zoomed size", zoomed, image.Pt(140, 70))
		_, screen := decodeImage(t, c.call("get_desktop_state", args{}))
		same(t, "screen size", screen, image.Pt(1280, 800))

		c.do("set_config", args{"key": "max_image_dimension", "value": size.X / 2})
		state := c.call("get_window_state", on(form))
		_, halved := decodeImage(t, state)
		same(t, "halved size", halved, size.Div(2))
		ok := state.Get("structuredContent.elements.4.screenshot_frame")
		c.do("click", on(form, "x", ok.Get("x").Int()+2, "y", ok.Get("y").Int()+2))
		same(t, "forms submitted by a pixel of the halved image", len(d.Submitted()), 1)
	})
}

func TestDriverReads(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		hidden := d.AddWindow(sim.Window{App: "Notes", Title: "old", OffScreen: true})
		d.Retitle(hidden.ID, "new")
		c := connect(t, d)
		for _, tc := range []struct {
			tool       string
			args       args
			path, want string
		}{
			{"list_windows", args{}, "windows.#.title", `["panel","Untitled 1 - Mousepad","Sign up","new"]`},
			{"list_windows", args{"on_screen_only": true}, "windows.#.pid", `[null,7001,7002]`},
			{"list_apps", args{}, "apps.0.name", `"kthreadd"`},
			{"get_window_state", on(form, "max_elements", 2), "[elements.#,truncated]", `[2,true]`},
			{"get_window_state", on(form, "query", "cancel"), "elements.#.element_index", `[3]`},
			{"get_screen_size", args{}, "width", `1280`},
			{"scroll", on(form, "direction", "down"), "effect", `"unverifiable"`},
			{"drag", on(form, "from_x", 1, "from_y", 2, "to_x", 3, "to_y", 4, "delivery_mode", "foreground"), "route", `"global_input"`},
			{"get_cursor_position", args{}, "[x,y]", `[161,112]`},
			{"set_agent_cursor_enabled", args{"enabled": false}, "enabled", `false`},
			{"get_agent_cursor_state", args{}, "enabled", `false`},
			{"set_agent_cursor_motion", args{"spring": 2}, "[enabled,motion]", `[false,{"spring":2}]`},
			{"health_report", args{"include": []string{"binary_version"}}, "[overall,checks.#]", `["ok",1]`},
			{"bring_to_front", on(hidden), "window_id", `4194309`},
			{"kill_app", args{"pid": form.PID}, "terminated", `true`},
			{"list_windows", args{"on_screen_only": true}, "windows.#.pid", `[null,7001,7003]`},
		} {
			same(t, tc.tool+" "+tc.path, c.do(tc.tool, tc.args).Get(tc.path).Raw, tc.want)
		}
		same(t, "ping", c.request("ping", args{}).Get("error.code").Int(), int64(-32601))
	})
}

func TestDriverVerifyStatePolls(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		gone := on(form, "expect", []args{{"window": args{"exists": false}}}, "timeout_ms", 1000)
		began := time.Now()
		same(t, "while open", c.do("verify_state", gone).Get("status").Str, "unsatisfied")
		same(t, "waited", time.Since(began), time.Second)
		time.AfterFunc(300*time.Millisecond, func() { d.CloseWindow(form.ID) })
		same(t, "closed meanwhile", c.do("verify_state", gone).Get("status").Str, "satisfied")
		button := on(form, "expect", []args{{"element": args{"selector": args{"label_contains": "OK"}}}})
		same(t, "in a window that is gone", c.do("verify_state", button).Get("status").Str, "unknown")
	})
}

func TestDriverListsToolsInPages(t *testing.T) {
	simulate(t, sim.DriverOptions{PageSize: 4, NoForeground: true}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		c := connect(t, d)
		var names []string
		for params := (args{}); params != nil; {
			page := c.request("tools/list", params).Get("result")
			if page.Get("tools.#").Int() > 4 || strings.Contains(page.Raw, "delivery_mode") {
				t.Fatalf("page is too long or offers the foreground: %s", page.Raw)
			}
			for _, name := range page.Get("tools.#.name").Array() {
				names = append(names, name.Str)
			}
			if params = nil; page.Get("nextCursor").Exists() {
				params = args{"cursor": page.Get("nextCursor").Str}
			}
		}
		same(t, "first and last", []string{names[0], names[len(names)-1]}, []string{"start_session", "set_value"})
		same(t, "distinct", len(slices.Compact(slices.Sorted(slices.Values(names)))), len(names))
	})
}

func TestDriverStreamsItsLogWithoutKeepingIt(t *testing.T) {
	var kinds []sim.EventKind
	opts := sim.DriverOptions{DiscardLog: true, OnEvent: func(e sim.Event) { kinds = append(kinds, e.Kind) }}
	simulate(t, opts, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		c.do("press_key", on(form, "key", "enter"))
		_ = c.stdin.Close()
		code, _ := c.wait()
		same(t, "exit code", code, 0)
		same(t, "kept", len(d.Log()), 0)
		same(t, "seen", kinds, []sim.EventKind{sim.Started, sim.Requested, sim.Requested, sim.Landed, sim.Submitted, sim.Exited})
	})
}
