package computer_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestEachModeReturnsItsParts(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		som, vision, ax := r.do(`{"action":"capture"}`), r.do(`{"action":"capture","mode":"vision"}`), r.do(`{"action":"capture","mode":"AX"}`)
		if som.Image == nil || len(som.Elements) != 5 || vision.Image == nil || vision.Elements != nil || ax.Image != nil || len(ax.Elements) != 5 {
			r.Fatalf("%s\n%s\n%s", som.Text(), vision.Text(), ax.Text())
		}
		if bytes.Equal(som.Image.Base64, vision.Image.Base64) || som.Elements[4] != ax.Elements[4] && r.os != "darwin" { // Without a picture its bounds are in points.
			r.Error("som has no marks, or other bounds than ax")
		}
		r.fails(r.try(`{"action":"click","coordinate":[5,5]}`), m.NotSent, m.CodeFreshStateRequired)
		if plain := r.do(`{"action":"capture","no_marks":true,"force_image":true}`); !bytes.Equal(plain.Image.Base64, vision.Image.Base64) {
			r.Error("no_marks changed the image")
		}
		r.fails(r.try(`{"action":"capture","app":"screen","mode":"ax"}`), m.NotSent, m.CodeInvalidAction)
		r.do(`{"action":"click","element":0}`)
		if screen := r.do(`{"action":"capture","app":"Full Screen"}`); screen.Image == nil {
			r.Error(screen.Text())
		}
	})
}

func TestBoundsAndClicksShareTheScreenshotsPixels(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		seen := r.do(`{"action":"capture"}`)
		email := seen.Elements[1].Bounds
		r.do(`{"action":"click","coordinate":[%d,%d],"delivery_mode":"foreground"}`, email.X+1, email.Y+1)
		if hit := r.Effects()[0]; hit.Element != 1 {
			r.Errorf("%+v", hit)
		}
		for _, outside := range [][2]int{{seen.Width, 0}, {0, seen.Height}, {-1, 5}} {
			r.fails(r.try(`{"action":"click","coordinate":[%d,%d]}`, outside[0], outside[1]), m.NotSent, m.CodeOutOfBounds)
		}
		r.fails(r.try(`{"action":"click","element":5}`), m.NotSent, m.CodeElementNotFound)
		r.fails(r.try(`{"action":"zoom","region":[1,1,%d,10]}`, seen.Width), m.NotSent, m.CodeOutOfBounds)
		r.landed(1)
	})
}

func TestScalesAreMeasuredNeverGuessed(t *testing.T) {
	for _, c := range []struct {
		name, window        string
		width, height       int
		bounds              m.Rect
		shownWidth, clicked int
	}{
		{"a frame beyond the image", `"x":128,"y":171,"width":230,"height":156`, 230, 156, m.Rect{X: 20, Y: 10, Width: 190, Height: 36}, 230, 100},
		{"shrunk by the driver", `"x":128,"y":171,"width":460,"height":312`, 230, 156, m.Rect{X: 10, Y: 5, Width: 95, Height: 18}, 230, 100},
		{"a dense display, shrunk by us", `"x":128,"y":171,"width":1456,"height":100`, 2912, 200, m.Rect{X: 20, Y: 10, Width: 190, Height: 36}, 1456, 200},
	} {
		r := newRig(t, sim.DriverOptions{})
		r.structured("get_window_state", `{"window_bounds":{%s},"screenshot_png_b64":%q,
			"elements":[{"element_index":0,"role":"button","frame":{"x":148,"y":181,"w":190,"h":36}}]}`, c.window, blankPNG(c.width, c.height))
		seen := r.do(`{"action":"capture"}`)
		r.try(`{"action":"click","coordinate":[100,0]}`)
		if seen.Elements[0].Bounds != c.bounds || seen.Width != c.shownWidth || seen.Image.Width != c.shownWidth || r.lastSent() != fmt.Sprintf(`click {"x":%d,"y":0}`, c.clicked) {
			t.Errorf("%s: %s\nsent %s", c.name, seen.Text(), r.lastSent())
		}
	}
}

func TestAnUnchangedImageIsLeftOutAtMostTwice(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	var got string
	look := func(extra string) {
		res := r.do(`{"action":"capture"%s}`, extra)
		if got += map[bool]string{true: "-", false: "I"}[res.ScreenUnchanged]; res.ScreenUnchanged != (res.Image == nil) || len(res.Elements) == 0 {
			t.Error(res.Text())
		}
	}
	for range 5 {
		look("")
	}
	look(`,"force_image":true`)
	r.Retitle(r.Windows()[0].ID, "Another title")
	look("")
	r.do(`{"action":"type","element":0,"text":"Ada"}`)
	look("")
	look("")
	if got != "I--I-III-" {
		t.Errorf("images came as %s", got)
	}
}

func TestTruncationIsAlwaysStated(t *testing.T) {
	for _, version := range []string{oldDriver, newDriver} {
		long := sim.Window{App: "Long", Fields: []sim.Field{{Label: "Text", Value: strings.Repeat("é", 600)}}}
		for i := range 249 {
			long.Buttons = append(long.Buttons, fmt.Sprint("Button ", i))
		}
		r := newRig(t, sim.DriverOptions{Version: version, Windows: []sim.Window{long}})
		for limit, want := range map[string]int{`null`: 200, `"lots"`: 200, `-4`: 200, `"7"`: 7, `0`: 250, `250`: 250} {
			res := r.do(`{"action":"capture","mode":"ax","max_elements":%s}`, limit)
			if cut := want < 250; len(res.Elements) != want || res.Truncated != cut || strings.Contains(res.Text(), "incomplete") != cut {
				t.Errorf("%s, max_elements %s: %d elements, truncated %t", version, limit, len(res.Elements), res.Truncated)
			}
			if e := res.Elements[0]; r.os == "" && (!e.LabelTruncated || e.Label != strings.Repeat("é", 120)) || r.os != "" && !e.ValueTruncated {
				t.Errorf("%s: %+v", version, e)
			}
		}
	}
	r := onForm(t, func(c *deskhand.Config) { c.MaxElements = new(2) })
	r.structured("get_window_state", `{"elements":[{"element_index":0},{"element_index":1},{"element_index":2},{"element_index":3,"frame":{"w":5,"h":5}}]}`)
	if res := r.do(`{"action":"capture","mode":"ax"}`); len(res.Elements) != 1 || res.Elements[0].Index != 3 || len(res.Folded) != 1 || res.TotalElements != 4 || !res.Truncated {
		t.Errorf("hidden elements must go first: %s", res.Text())
	}
}

func TestTheWholeScreenIsCapturedUnderItsSettingWhichIsRestored(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	r.Inject(sim.Fault{Kind: sim.UnexplainedError, Tool: "get_desktop_state", Text: "capture_scope is window"})
	r.structured("get_config", `{"capture_scope":"window"}`)
	r.Inject(sim.Fault{Kind: sim.CannedReply, Tool: "set_config", Times: 2, Text: `{"content":[]}`})
	if res := r.do(`{"action":"capture","app":"screen"}`); res.Image == nil || r.lastSent() != `set_config {"key":"capture_scope","value":"window"}` {
		t.Errorf("%s\nlast sent: %s", res.Text(), r.lastSent())
	}
}

func TestASlowAppGetsTimeAndIsNamedAsTheCause(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	r.structured("get_window_state", `{"truncated":true,"truncation_reason":"timeout","elements":[{"element_index":0}]}`)
	if res := r.do(`{"action":"capture","mode":"ax"}`); !res.Truncated || !strings.Contains(res.Text(), "too slowly") || !strings.Contains(r.lastSent(), `"timeout_ms":10000`) {
		t.Errorf("%s\nsent %s", res.Text(), r.lastSent())
	}
}

func TestQueryFiltersAndKeepsTheNumbers(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	if res := r.do(`{"action":"capture","query":"cancel"}`); len(res.Elements) != 1 || res.Elements[0].Index != 3 || res.TotalElements != 5 || res.Truncated {
		t.Error(res.Text())
	}
	r.do(`{"action":"click","element":0}`)
}

func TestADegradedCaptureSaysWhy(t *testing.T) {
	r := onForm(t)
	r.structured("get_window_state", `{"degraded":true,"degraded_reason":"atspi_walk_failed","elements":[{"element_index":0,"role":"window"}]}`)
	if res := r.do(`{"action":"capture","mode":"ax"}`); !res.Degraded || !strings.Contains(res.Text(), `elements may be missing ("atspi_walk_failed")`) {
		t.Error(res.Text())
	}
}

func TestAnEmptyCaptureIsAnErrorWithItsCause(t *testing.T) {
	for _, content := range []string{`{}`, `{"elements":[],"png_b64":"` + blankPNG(4, 4) + `"}`, `{"png_b64":"not an image"}`} {
		for mode, cause := range map[string]string{"som": "locked", "vision": "locked", "ax": "accessibility"} {
			r := onForm(t)
			r.Inject(sim.Fault{Kind: sim.NoDaemon})
			r.structured("get_window_state", content)
			if res := r.fails(r.try(`{"action":"capture","mode":%q}`, mode), m.Refused, m.CodeCaptureFailed); !strings.Contains(res.Message, cause) {
				t.Error(res.Message)
			}
			r.fails(r.try(`{"action":"click","element":0}`), m.NotSent, m.CodeNoTarget)
		}
	}
}

func TestElementsAreReadFromTextAndAddressedBySnapshot(t *testing.T) {
	r := newRig(t, sim.DriverOptions{Version: oldDriver})
	r.answer("get_window_state", `{"structuredContent":{"snapshot_id":"s9"},"content":[{"type":"text","text":%q}]}`,
		"- [0] AXWindow \"Title\"\n  - [1] AXButton (Go)\n  - [2] AXField = \"text\"\n  - [3] AXRow (12)\n  - [4] AXImage id=logo")
	res := r.do(`{"action":"capture"}`)
	var got []string
	for _, e := range res.Elements {
		got = append(got, e.Role+":"+e.Label)
	}
	if want := "AXWindow:Title AXButton:Go AXField:text AXRow: AXImage:logo"; strings.Join(got, " ") != want || res.WindowTitle != "Title" || !res.Degraded {
		t.Error(res.Text())
	}
	if r.try(`{"action":"click","element":1}`); r.lastSent() != `click {"element_index":1,"snapshot_id":"s9"}` {
		t.Error(r.lastSent())
	}
}

func TestCaptureAfterFollowsOnlyASuccessAndNeverSpoilsIt(t *testing.T) {
	r := onForm(t)
	r.Inject(sim.Fault{Kind: sim.UnexplainedError, Tool: "click"})
	if res := r.try(`{"action":"click","element":0,"capture_after":true}`); res.OK || len(r.Requests("get_window_state")) != 1 {
		t.Error(res.Text())
	}
	r.do(`{"action":"capture"}`)
	if res := r.do(`{"action":"click","element":4,"capture_after":true}`); len(res.Notes) != 1 || res.WindowID != 0 {
		t.Errorf("the form has closed: %s", res.Text())
	}
	if res := r.do(`{"action":"launch_app","name":"zenity","capture_after":true,"mode":"ax"}`); len(res.Elements) == 0 || res.Image != nil {
		t.Error(res.Text())
	}
}
