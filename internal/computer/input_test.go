package computer_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestEachParameterIsDelivered(t *testing.T) {
	const token = `"element_token":"s00000001:1"`
	elsewhere := map[string][2]string{ // Where macOS or Windows differs.
		`"click","element":1,"modifiers":["cmd","Option"]`: {`click {` + token + `,"modifier":["cmd","option"]}`, `click {` + token + `,"modifier":["win","alt"]}`},
		`"right_click","element":1,"modifiers":"shift"`:    both(`click {"button":"right",` + token + `,"modifier":["shift"]}`),
		`"click","element":1,"button":"right"`:             both(`click {"button":"right",` + token + `}`),
		`"middle_click","element":1`:                       both(`click {"button":"middle",` + token + `}`),
		`"double_click","element":1,"modifiers":["ctrl"]`:  {1: `click {"count":2,` + token + `,"modifier":["ctrl"]}`},
		`"scroll"`:              {`scroll {"amount":3,"direction":"down","x":280,"y":160}`},
		`"key","keys":"win+r"`:  {`hotkey {"keys":["cmd","r"]}`, `hotkey {"keys":["win","r"]}`},
		`"key","keys":"ctrl++"`: {`hotkey {"keys":["ctrl","shift","="]}`, `hotkey {"keys":["ctrl","shift","+"]}`},
		`"launch_app","app":"mousepad","arguments":["-a"],"urls":"f"`: both(`launch_app {"additional_arguments":["-a"],"name":"mousepad","urls":["f"]}`),
		`"launch_app","bundle_id":"ORG.xfce.mousepad"`:                both(`launch_app {"bundle_id":"ORG.xfce.mousepad"}`),

		`"drag","from_coordinate":[1,2],"to_coordinate":[3,4],"button":"middle","modifiers":["alt"]`: {`drag {"button":"middle","from_x":1,"from_y":2,"modifier":["option"],"to_x":3,"to_y":4}`},
	}
	for action, want := range map[string]string{
		`"click","element":"1","coordinate":[9,9]`:                     `click {` + token + `}`,
		`"click","element":1,"modifiers":["cmd","Option"]`:             `click {` + token + `,"modifier":["super","alt"]}`,
		`"click","coordinate":[9,8],"delivery_mode":"Foreground"`:      `click {"delivery_mode":"foreground","x":9,"y":8}`,
		`"right_click","element":1,"modifiers":"shift"`:                `right_click {` + token + `,"modifier":["shift"]}`,
		`"click","element":1,"button":"right"`:                         `right_click {` + token + `}`,
		`"right_click","coordinate":[9,8]`:                             `click {"button":"right","x":9,"y":8}`,
		`"middle_click","element":1`:                                   `click {"button":"middle",CENTRE}`,
		`"double_click","element":1`:                                   `double_click {` + token + `}`,
		`"double_click","element":1,"modifiers":["ctrl"]`:              `click {"count":2,"modifier":["ctrl"],CENTRE}`,
		`"double_click","coordinate":[9,8]`:                            `click {"count":2,"x":9,"y":8}`,
		`"scroll"`:                                                     `scroll {"amount":3,"direction":"down"}`,
		`"scroll","direction":"LEFT","amount":"99","coordinate":[9,8]`: `scroll {"amount":50,"direction":"left","x":9,"y":8}`,
		`"type","text":"a\nb","element":1`:                             `type_text {` + token + `,"text":"a\nb"}`,
		`"set_value","value":"","element":1`:                           `set_value {` + token + `,"value":""}`,
		`"key","keys":"Tab"`:                                           `press_key {"key":"tab"}`,
		`"key","keys":"win+r"`:                                         `hotkey {"keys":["super","r"]}`,
		`"key","keys":"ctrl++"`:                                        `hotkey {"keys":["ctrl","+"]}`,
		`"launch_app","app":"mousepad","arguments":["-a"],"urls":"f"`:  `launch_app {"additional_arguments":["-a","f"],"name":"mousepad"}`,
		`"launch_app","bundle_id":"ORG.xfce.mousepad"`:                 `launch_app {"launch_path":"mousepad"}`,

		`"drag","from_coordinate":[1,2],"to_coordinate":[3,4],"button":"middle","modifiers":["alt"]`: `drag {"button":"middle","from_x":1,"from_y":2,"modifier":["alt"],"to_x":3,"to_y":4}`,
	} {
		r := newRig(t, sim.DriverOptions{})
		b := r.do(`{"action":"capture"}`).Elements[1].Bounds
		if i := slices.Index(otherSystems, r.os); i >= 0 {
			want = cmp.Or(elsewhere[action][i], want)
		}
		want = strings.Replace(want, "CENTRE", fmt.Sprintf(`"x":%d,"y":%d`, b.X+b.Width/2, b.Y+b.Height/2), 1)
		if res := r.try(`{"action":%s}`, action); r.lastSent() != want {
			t.Errorf("%s\nsent %s\nwant %s\n%s", action, r.lastSent(), want, res.Text())
		}
	}
}

func both(call string) [2]string { return [2]string{call, call} }

func TestWhatCannotBeDeliveredIsRefused(t *testing.T) {
	r := newRig(t, sim.DriverOptions{Version: oldDriver, NoForeground: true})
	r.do(`{"action":"capture"}`)
	refusals := map[string]m.Code{
		`"click","element":0,"delivery_mode":"foreground"`: m.CodeForegroundUnsupported,
		`"click","element":0,"delivery_mode":"loud"`:       m.CodeBadDeliveryMode,
		`"click","element":0,"bring_to_front":true`:        m.CodeBringToFrontRequiresForeground,
		`"scroll","modifiers":["ctrl"]`:                    m.CodeUnsupported,
	}
	onlyOnLinux := map[string]m.Code{
		`"type","text":"a","coordinate":[5,5]`:                       m.CodeUnsupported,
		`"key","keys":"fn+f1"`:                                       m.CodeUnsupported,
		`"drag","from_element":0,"to_element":1,"modifiers":["alt"]`: m.CodeUnsupported,
		`"launch_app","app":"mousepad","new_instance":true`:          m.CodeUnsupported,
		`"launch_app","bundle_id":"org.absent"`:                      m.CodeInvalidAction,
	}
	if r.os == "" {
		maps.Copy(refusals, onlyOnLinux)
	}
	for action, code := range refusals {
		r.fails(r.try(`{"action":%s}`, action), m.NotSent, code)
	}
	r.landed(0)
}

func TestTheEngineNeverEscalates(t *testing.T) {
	r := newRig(t, sim.DriverOptions{BackgroundUnavailable: true})
	r.do(`{"action":"capture","app":"mousepad"}`)
	r.fails(r.try(`{"action":"key","keys":"ctrl+s"}`), m.Refused, "background_unavailable")
	r.landed(0)

	const raised = `{"action":"key","keys":"ctrl+s","delivery_mode":"foreground","bring_to_front":true}`
	r.answer("bring_to_front", `{"content":[],"isError":true,"structuredContent":{"refusal":{"code":"input_busy"}}}`)
	r.fails(r.try(raised), m.Refused, "input_busy")
	r.landed(0)
	r.do(raised)
	if effects := r.Effects(); len(effects) != 2 || effects[0].Tool != "bring_to_front" || effects[1].Delivery != "foreground" {
		t.Errorf("%+v", effects)
	}
}

func TestARaiseThatLandedIsNeverCalledNothing(t *testing.T) {
	r := onForm(t)
	r.structured("click", `{"refusal":{"code":"input_busy"}}`)
	res := r.fails(r.try(`{"action":"click","element":0,"delivery_mode":"foreground","bring_to_front":true}`), m.Delivered, "input_busy")
	if r.landed(1); res.Effect != m.EffectPartial || res.Verdict.Decision != m.VerdictVerify {
		t.Error(res.Text())
	}
}

func TestElementsWorkThoughTheDriverListsNoTools(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		r.Inject(sim.Fault{Kind: sim.FailedDiscovery})
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"click","element":0}`)
		r.fails(r.try(`{"action":"click","element":0,"delivery_mode":"foreground"}`), m.NotSent, m.CodeForegroundUnsupported)
		r.landed(1)
	})
}

func TestPixelsAreNotSentToAResizedWindow(t *testing.T) {
	for _, action := range []string{`"click","coordinate":[5,5]`, `"triple_click","element":0`, `"drag","from_element":0,"to_element":1`} {
		r := onForm(t)
		form := r.Windows()[0]
		form.Fields = append(form.Fields, sim.Field{Label: "One more"})
		r.AddWindow(form)
		r.do(`{"action":"focus_app","app":"zenity"}`)
		r.fails(r.try(`{"action":%s,"delivery_mode":"foreground"}`, action), m.NotSent, m.CodeTargetChanged)
	}
}

func TestCutTextIsReportedAsPartial(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		r.do(`{"action":"capture"}`)
		for _, field := range []string{`0`, `null`, `2`} {
			res := r.fails(r.try(`{"action":"type","element":%s,"text":"é世界 ok"}`, field), m.Delivered, m.CodeTextMismatch)
			if res.Effect != m.EffectPartial || res.Verdict.Recommended != "set_value" {
				r.Error(res.Text())
			}
		}
		if res := r.do(`{"action":"set_value","element":0,"value":"é世界 ok"}`); res.Verdict.Decision != m.VerdictDone {
			r.Error(res.Text())
		}
		// The field holds the whole text from before, which must not pass for this one.
		r.fails(r.try(`{"action":"type","element":0,"text":"é世界 ok"}`), m.Delivered, m.CodeTextMismatch)

		r.Inject(sim.Fault{Kind: sim.UnexplainedError, Tool: "get_window_state"})
		if res := r.do(`{"action":"type","element":1,"text":"é"}`); len(res.Notes) != 1 || res.Verdict.Decision != m.VerdictVerify {
			r.Errorf("text that was not read back: %s", res.Text())
		}
	})
}

func TestWaitForSucceedsOnlyOnWhatIsSeen(t *testing.T) {
	r := onForm(t)
	r.fails(r.try(`{"action":"wait_for","label":"Absent","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	r.fails(r.try(`{"action":"wait_for","label":"OK","until":"gone","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	for _, until := range []string{"exists", "gone"} {
		for _, part := range []string{"truncated", "degraded"} {
			r.structured("get_window_state", `{%q:true,"elements":[{"element_index":0,"role":"text"}]}`, part)
			r.fails(r.try(`{"action":"wait_for","label":"OK","until":%q,"seconds":0}`, until), m.Delivered, m.CodeConditionUnknown)
		}
	}
	r.do(`{"action":"wait_for","label":"OK"}`)
}

func TestABatchStopsAtItsFirstFailure(t *testing.T) {
	const typing, refusal = `{"action":"type","element":0,"text":"a"}`, `{"action":"click","element":99}`
	for _, c := range []struct {
		steps         string
		outcome       m.Outcome
		code          m.Code
		tried, landed int
	}{
		{typing + `,` + refusal + `,` + typing, m.Delivered, m.CodeElementNotFound, 2, 1},
		{`{"action":"capture"},` + refusal, m.NotSent, m.CodeElementNotFound, 2, 0},
		{typing + `,{"action":"scroll"},` + typing, m.NotSent, m.CodeApprovalDenied, 0, 0},
		{typing + `,{"action":"type","text":"rm -rf /"}`, m.NotSent, m.CodeBlocked, 0, 0},
		{typing + `,{"action":"click","element":0},` + typing, m.Unknown, m.CodeDriverError, 2, 2},
		{typing + `,{"action":"clik"}`, m.NotSent, m.CodeInvalidAction, 0, 0},
	} {
		r := onForm(t, policy(approval.Policy{Allow: []string{"cua:*"}, Deny: []string{"cua:scroll:*"}}))
		r.Inject(sim.Fault{Kind: sim.UnexplainedError, Tool: "click"})
		res := r.fails(r.try(`{"action":"batch","steps":[%s]}`, c.steps), c.outcome, c.code)
		if r.landed(c.landed); len(res.Steps) != c.tried || c.landed > 0 && res.Verdict.Decision != m.VerdictVerify {
			t.Error(res.Text())
		}
	}
}
