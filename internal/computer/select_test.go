package computer_test

import (
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func desktopOf(t *testing.T, frontFirst ...sim.Window) *rig {
	for i := range frontFirst {
		frontFirst[i].ID, frontFirst[i].PID, frontFirst[i].Buttons = 100+i, max(frontFirst[i].PID, 10+i), []string{"Go"}
	}
	return newRig(t, sim.DriverOptions{Windows: frontFirst})
}

func TestSelectionGoesByTiers(t *testing.T) {
	for name, want := range map[string]string{
		"":                     "in front of the apps",
		" NOTES ":              "exact name",
		"notes p":              "in front of the apps",
		"Calculator":           "exact alias",
		"org.gnome.calculator": "exact alias",
		"calc":                 "name holds it",
		"org.gnome":            "exact alias",
		"nameless":             "a nameless one",
		"desktop":              "Desktop icons",
	} {
		r := desktopOf(t,
			sim.Window{App: "Files", Title: "Desktop icons"},
			sim.Window{App: "Notes Pro", Title: "in front of the apps"},
			sim.Window{App: "Calculator Plus", Title: "name holds it"},
			sim.Window{App: "Notes", Title: "exact name"},
			sim.Window{App: "Rechner", Title: "exact alias", PID: 77},
			sim.Window{App: "Other", Title: "not nameless"},
			sim.Window{Title: "a nameless one"})
		if r.os != "" && (name == "" || name == "desktop") { // Only on Linux is such a window the desktop.
			continue
		}
		r.structured("list_apps", `{"apps":[{"name":"Calculator","bundle_id":"org.gnome.Calculator","pid":77,"running":true},{"name":"calc","pid":10,"running":false}]}`)
		if got := r.try(`{"action":"capture","app":%q,"pid":0,"window_id":0,"mode":"ax"}`, name); got.WindowTitle != want {
			t.Errorf("%q chose %s", name, got.Text())
		}
	}
}

func TestANameThatMatchesNothingFailsWithTheCandidates(t *testing.T) {
	r := onForm(t)
	res := r.fails(r.try(`{"action":"capture","app":"Sign in"}`), m.Refused, m.CodeWindowNotFound)
	if len(res.Windows) < 2 || !strings.Contains(res.Message, `"Zenity", "Mousepad"`) || res.Width != 0 {
		t.Error(res.Text())
	}
	r.fails(r.try(`{"action":"type","text":"x"}`), m.NotSent, m.CodeNoTarget)
}

func TestWindowRowsAreReadOneAtATime(t *testing.T) {
	const rows = `[{"pid":null,"window_id":1},7,{"pid":"5","window_id":"6","title":"low","z_index":null},
		{"pid":5,"window_id":-1},{"pid":5,"window_id":8,"title":"high","z_index":3,"is_on_screen":false}]`
	r := newRig(t, sim.DriverOptions{})
	r.structured("list_windows", `{"windows":`+rows+`}`)
	r.answer("list_windows", `{"content":[{"type":"text","text":%q}]}`, `{"_legacy_windows":`+rows+`}`)
	for range 2 {
		got := r.do(`{"action":"list_windows"}`).Windows
		if len(got) != 2 || got[0] != (m.Window{Title: "high", PID: 5, WindowID: 8, ZIndex: 3}) || got[1] != (m.Window{Title: "low", PID: 5, WindowID: 6, OnScreen: true}) {
			t.Errorf("%+v", got)
		}
	}
}

func TestInputMayRepeatAnyNameThatSelectedTheWindow(t *testing.T) {
	r := desktopOf(t, sim.Window{App: "Rechner", PID: 77}, sim.Window{App: "Mousepad"})
	r.structured("list_apps", `{"apps":[{"name":"Calculator","pid":77}]}`)
	r.do(`{"action":"capture","app":"Calculator"}`)
	r.do(`{"action":"capture","pid":77,"window_id":100}`)
	for _, name := range []string{`"app":"calculator"`, `"app":"RECHNER"`, `"pid":77,"window_id":100`} {
		r.do(`{"action":"click","element":0,"capture_after":true,%s}`, name)
	}
	for _, name := range []string{`"app":"Mousepad"`, `"app":"Calculator Plus"`, `"pid":11`, `"window_id":101`} {
		r.fails(r.try(`{"action":"click","element":0,%s}`, name), m.NotSent, m.CodeInputTargetMismatch)
	}
	r.do(`{"action":"capture","app":"Mousepad"}`)
	r.fails(r.try(`{"action":"click","element":0,"app":"Calculator"}`), m.NotSent, m.CodeInputTargetMismatch)
	r.landed(3)
}

func TestASiblingWindowNeverStandsInForTheTarget(t *testing.T) {
	r := desktopOf(t, sim.Window{App: "Notes", PID: 50}, sim.Window{App: "Notes", PID: 50})
	r.do(`{"action":"capture","pid":50,"window_id":101}`)
	if res := r.do(`{"action":"click","element":0,"capture_after":true}`); res.WindowID != 101 || r.Effects()[0].Window != 101 {
		t.Error(res.Text())
	}
	r.CloseWindow(101)
	r.fails(r.try(`{"action":"key","keys":"return"}`), m.NotSent, m.CodeTargetChanged)
	r.fails(r.try(`{"action":"key","keys":"return"}`), m.NotSent, m.CodeNoTarget)
	r.landed(1)
}

func TestFocusAppSelectsAndRetiresTheElements(t *testing.T) {
	r := onForm(t)
	r.fails(r.try(`{"action":"focus_app","app":"Absent"}`), m.Refused, m.CodeWindowNotFound)
	r.do(`{"action":"click","element":0}`)
	editor := r.do(`{"action":"focus_app","app":"mouse"}`)
	r.fails(r.try(`{"action":"click","element":0}`), m.NotSent, m.CodeFreshStateRequired)
	r.do(`{"action":"type","text":"x"}`)
	if len(r.Requests("bring_to_front")) != 0 || int64(r.Effects()[1].Window) != editor.WindowID {
		t.Errorf("%+v", r.Effects())
	}
	r.do(`{"action":"focus_app","app":"mouse","raise_window":true}`)
	if r.Windows()[0].App != "Mousepad" {
		t.Error("the window was not raised")
	}
}

func TestListAppsReadsEachShapeAndDropsKernelThreads(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		if res := r.do(`{"action":"list_apps"}`); strings.Contains(res.Text(), "kthreadd") || !strings.Contains(res.Text(), "mousepad") {
			r.Error(res.Text())
		}
		r.answer("list_apps", `{"content":[{"type":"text","text":"- Zenity (pid %d)\n- kthreadd (pid 2)"}]}`, r.Windows()[0].PID)
		if apps := r.do(`{"action":"list_apps"}`).Apps; len(apps) != 1 || apps[0].Name != "Zenity" {
			r.Errorf("%+v", apps)
		}
	})
}
