package e2e

import (
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestFillInAForm(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, _ := r.form("--add-entry=Name", "--add-entry=Email", "--add-password=Password")
		r.fails(r.try(`{"action":"capture","app":"Calculator"}`), m.Refused, m.CodeWindowNotFound)
		seen := r.do(`{"action":"capture","app":"zenity"}`)
		fields, password, ok := named(seen, "text"), named(seen, "password text")[0], named(seen, "OK")[0]
		r.fails(r.try(`{"action":"type","text":"stray","app":"Mousepad"}`), m.NotSent, m.CodeInputTargetMismatch)

		r.do(`{"action":"type","element":%d,"text":"Ada"}`, fields[0].Index)
		done := r.do(`{"action":"batch","steps":[
			{"action":"type","element":"%d","text":"ada@example.com","app":"Zenity"},
			{"action":"wait","seconds":0.01},
			{"action":"type","element":%d,"text":"s3cret"},
			{"action":"wait_for","label":"OK","until":"enabled","seconds":30},
			{"action":"click","element":%d}]}`, fields[1].Index, password.Index, ok.Index)
		if len(done.Steps) != 5 {
			r.Errorf("%d results for 5 steps", len(done.Steps))
		}
		r.submitted(app, "Ada|ada@example.com|s3cret")

		r.do(`{"action":"wait_for","until":"gone","seconds":30}`)
		r.fails(r.try(`{"action":"key","keys":"return"}`), m.NotSent, m.CodeTargetChanged)
		if res := r.try(`{"action":"capture","pid":%d,"window_id":%d}`, seen.PID, seen.WindowID); res.OK || res.Outcome != m.Refused {
			r.Error("a window that has gone was captured")
		}
	})
}

func TestTextBeyondASCIIReachesAnElementWhole(t *testing.T) {
	const text = "Crème brûlée 日本 😀"
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Typed", "--add-entry=Set", "--add-password=Password")
		fields := append(named(seen, "text"), named(seen, "password text")...)
		// The numbers of the first capture still hold, though the fields are read back.
		for i, action := range []string{`"type","delivery_mode":"foreground","text"`, `"set_value","value"`, `"type","text"`} {
			res := r.do(`{"element":%d,"action":%s:%q}`, fields[i].Index, action, text)
			if canBeRead := i < 2; (res.Verdict.Decision == m.VerdictDone) != canBeRead {
				r.Errorf("field %d has the verdict %+v", i, res.Verdict)
			}
		}
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.submitted(app, text+"|"+text+"|"+text)
	})
}

func TestTextGoesToTheFieldThatWasNamed(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=First", "--add-entry=Second")
		fields := named(seen, "text")
		r.fails(r.try(`{"action":"type","text":"stray","coordinate":%s}`, centre(fields[1])), m.NotSent, m.CodeUnsupported)
		r.do(`{"action":"type","text":"b","coordinate":%s,"delivery_mode":"foreground"}`, centre(fields[1]))
		r.until("the text to arrive", func() bool { return len(named(r.do(`{"action":"capture"}`), "b")) > 0 })
		r.do(`{"action":"key","keys":"a","element":%d,"delivery_mode":"foreground"}`, fields[0].Index)
		r.until("the key to arrive", func() bool { return len(named(r.do(`{"action":"capture"}`), "a")) > 0 })
		r.do(`{"action":"double_click","element":%d,"delivery_mode":"foreground"}`, named(seen, "OK")[0].Index)
		r.submitted(app, "a|b")
	})
}

func TestWaitForNeverTakesUnknownForSuccess(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		_, seen := r.form("--add-entry=Name")
		r.do(`{"action":"type","element":%d,"text":"Ada"}`, named(seen, "text")[0].Index)
		r.do(`{"action":"wait_for","label":"Cancel","seconds":30}`)
		r.fails(r.try(`{"action":"wait_for","label":"OK","until":"gone","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
		r.do(`{"action":"wait_for","label":"Absent","until":"gone","seconds":30}`)
		absent := r.try(`{"action":"wait_for","label":"Absent","seconds":0.3}`)
		r.fails(absent, m.Delivered, m.CodeConditionUnsatisfied)
		r.do(`{"action":"wait_for","role":"text","value":"Ada","seconds":30}`)
	})
}

func TestRawCallsFillInAForm(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Name")
		state := r.raw("get_window_state", `{"pid":%d,"window_id":%d}`, seen.PID, seen.WindowID)
		tokens := map[string]string{}
		for e := range jsonscan.Value(state.Meta).Get("elements").Elements() {
			tokens[e.Get("role").Text()], tokens[e.Get("label").Text()] = e.Get("element_token").Text(), e.Get("element_token").Text()
		}
		r.fails(r.raw("hotkey", `{"keys":["alt","F4"],"delivery_mode":"foreground"}`), m.NotSent, m.CodeBlocked)
		r.fails(r.raw("type_text", `{"text":"stray","scope":"desktop"}`), m.NotSent, m.CodeInputTargetMismatch)
		r.fails(r.raw("type_text", `{"text":"stray","element_token":"s00000001:999"}`), m.NotSent, m.CodeElementNotFound)
		for _, res := range []m.Result{
			r.raw("get_screen_size", `{}`),
			r.raw("set_agent_cursor_enabled", `{"enabled":false}`),
			r.raw("type_text", `{"text":"Ada","element_token":%q}`, tokens["text"]),
			r.raw("click", `{"element_token":%q}`, tokens["OK"]),
		} {
			if !res.OK || len(res.Meta) == 0 {
				r.Fatal(res.Text())
			}
		}
		r.submitted(app, "Ada")
	})
}

// Through accessibility a click is only ever the element's default action.
func TestOtherClicksOnAButtonDoNotPressIt(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Name")
		ok := named(seen, "OK")[0]
		for _, kind := range []string{"right_click", "middle_click"} {
			if res := r.try(`{"action":%q,"element":%d}`, kind, ok.Index); !res.OK {
				r.fails(res, m.Refused, "background_unavailable")
			}
			r.do(`{"action":%q,"element":%d,"delivery_mode":"foreground"}`, kind, ok.Index)
		}
		r.do(`{"action":"type","element":%d,"text":"still open"}`, named(seen, "text")[0].Index)
		r.do(`{"action":"click","coordinate":%s,"delivery_mode":"foreground"}`, centre(ok))
		r.submitted(app, "still open")
	})
}

func TestListsNameAppsAndNoKernelThread(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, _ := r.form("--add-entry=Name")
		apps := r.do(`{"action":"list_apps"}`).Apps
		if !slices.ContainsFunc(apps, func(a m.App) bool { return a.PID == app.PID() }) {
			r.Errorf("the form is not among %v", apps)
		}
		for _, a := range apps {
			if a.BundleID == "" && a.PID != app.PID() {
				r.Errorf("%+v is no app", a)
			}
		}
		if windows := r.do(`{"action":"list_windows","pid":%d}`, app.PID()).Windows; len(windows) != 1 || windows[0].Title != "Sign up" {
			r.Errorf("the form's windows: %+v", windows)
		}
	})
}
