package computer_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// call makes a raw call if the text starts with a tool's name, and otherwise performs an action.
func (r *rig) call(text string) m.Result {
	if tool, arguments, _ := strings.Cut(text, " "); text[0] != '{' {
		return r.raw(tool, "%s", arguments)
	}
	return r.try("%s", text)
}

func TestDenyRulesGoByEffect(t *testing.T) {
	const longDrag = `{"action":"drag","from_coordinate":[20,20],"to_coordinate":[90,20]}`
	for rule, calls := range map[string]struct{ denied, spared []string }{
		"cua:right_click:*": {denied: []string{
			`{"action":"double_click","coordinate":[20,20],"button":"right","modifiers":"shift"}`,
			`{"action":"drag","from_coordinate":[20,20],"to_coordinate":[90,20],"button":"right"}`,
			`click {"x":20,"y":20,"button":"right","count":2}`, `mouse_button_down {"x":20,"y":20,"button":"right"}`,
			`browser_pointer {"action":"right_click"}`, `parallel_mouse_drag {"drags":[{"button":"right"}]}`,
		}, spared: []string{`{"action":"double_click","coordinate":[20,20]}`, longDrag}},
		"cua:click:*": {denied: []string{
			`{"action":"double_click","element":0}`, `{"action":"drag","from_element":0,"to_element":0}`,
			`{"action":"drag","from_coordinate":[20,20],"to_coordinate":[22,19]}`, `drag {"from_x":20,"from_y":20,"to_x":20,"to_y":20}`,
			`mouse_button_down {"x":20,"y":20}`, `mouse_button_up {}`, `browser_click {}`, `browser_pointer {"action":"double_click"}`,
			`page {"action":"click_element"}`,
		}, spared: []string{`{"action":"right_click","element":0}`, longDrag}},
		"cua:key:*": {denied: []string{
			`{"action":"type","text":"a\n"}`, `{"action":"type","text":"a\tb"}`, `type_text {"text":"\r"}`, `browser_type {"text":"a\n"}`,
		}, spared: []string{`{"action":"type","text":"a b"}`}},
		"cua:type:*": {denied: []string{
			`{"action":"key","keys":"shift+a"}`, `{"action":"set_value","element":0,"value":"a"}`, `browser_type {"text":"a"}`,
		}, spared: []string{`{"action":"key","keys":"ctrl+a"}`, `{"action":"key","keys":"tab"}`}},
		"cua:launch_app:*":           {denied: []string{`install_extension {"name":"perception","confirm":true}`, `install_ffmpeg {}`, `browser_prepare {"allow_launch":true}`}},
		"cua:drag:*":                 {denied: []string{`mouse_drag {"x":20,"y":20}`, `browser_pointer {"action":"drag"}`}},
		"cua:tool:get_browser_state": {denied: []string{`get_browser_state {}`}},
		"cua:tool:*":                 {denied: []string{`page {"action":"get_text"}`}, spared: []string{`list_windows {}`, longDrag}},
	} {
		r := onForm(t, policy(approval.Policy{Allow: []string{"cua:*"}, Deny: []string{rule}}))
		for _, text := range calls.denied {
			if res := r.call(text); res.Code != m.CodeApprovalDenied {
				t.Errorf("%s passed %s: %s", text, rule, res.Text())
			}
			if text[0] == '{' {
				r.fails(r.try(`{"action":"batch","steps":[{"action":"scroll","direction":"down"},%s]}`, text), m.NotSent, m.CodeApprovalDenied)
			}
		}
		r.landed(0)
		for _, text := range calls.spared {
			if res := r.call(text); res.Outcome == m.NotSent {
				t.Errorf("%s was stopped under %s: %s", text, rule, res.Text())
			}
		}
	}
}

func TestAnActionNeedsOnlyItsOwnKey(t *testing.T) {
	r := onForm(t, policy(approval.Policy{Allow: []string{"cua:double_click:*", "cua:type:*", "cua:drag:*"}}))
	r.do(`{"action":"double_click","coordinate":[20,20],"button":"right","modifiers":"shift","delivery_mode":"foreground"}`)
	r.do(`{"action":"drag","from_coordinate":[20,20],"to_coordinate":[20,20]}`)
	r.do(`{"action":"type","text":"a\tb"}`)
}

func TestWaitForKeepsItsTextOffTheCommandLine(t *testing.T) {
	r := onForm(t)
	r.Inject(sim.Fault{Kind: sim.Congestion, Tool: "get_window_state"})
	r.do(`{"action":"wait_for","label":"Cancel","seconds":0}`)
	for _, request := range r.Requests("") {
		if bytes.Contains(request.Args, []byte("Cancel")) {
			t.Errorf("the driver got %s", request.Args)
		}
	}
	for range 3 {
		r.Inject(sim.Fault{Kind: sim.Congestion, Tool: "verify_state"})
	}
	const expect = `{"pid":%d,"window_id":%d,"expect":[{"element":{"selector":{"label_contains":"OK"},"exists":true}}]}`
	seen := r.do(`{"action":"capture"}`)
	r.fails(r.raw("verify_state", expect, seen.PID, seen.WindowID), m.Refused, m.CodeDriverUnavailable)
	r.succeeds(r.raw("verify_state", expect, seen.PID, seen.WindowID))
	for _, request := range r.Requests("verify_state") {
		if request.CLI {
			t.Errorf("the command line got %s", request.Args)
		}
	}
}

func TestAnUnknownActionIsNotEchoedWhole(t *testing.T) {
	r, name := onForm(t), strings.Repeat("x", 1<<19)
	for _, action := range []string{`{"action":%q}`, `{"action":"batch","steps":[{"action":%q}]}`, `{"action":"capture","mode":%q}`, `{"action":"click",%q:1}`,
		`{"action":"click","element":%q}`, `{"action":"scroll","direction":%q}`, `{"action":"key","keys":%q}`, `{"action":"capture","app":%q}`,
		`{"action":"click","element":0,"app":%q}`, `{"action":"click","element":0,"delivery_mode":%q}`, `{"action":"wait","seconds":0,%q:1}`} {
		if res := r.try(action, name); len(res.Text()) > 4096 {
			t.Errorf("%s gave %d bytes", action, len(res.Text()))
		}
	}
}
