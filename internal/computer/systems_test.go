package computer_test

import (
	"bytes"
	"context"
	"image/png"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

var (
	everySystem  = []string{"linux", "darwin", "windows"}
	otherSystems = everySystem[1:]
	onlyMac      = everySystem[1:2]
)

// onSystems runs a test on the oldest and the latest driver of each system.
func onSystems(t *testing.T, systems []string, options sim.DriverOptions, test func(*rig), adjust ...func(*deskhand.Config)) {
	for _, options.OS = range systems {
		for _, options.Version = range []string{oldDriver, latestDriver} {
			t.Run(options.OS+"/"+options.Version, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(newRig(t, options, adjust...)) })
			})
		}
	}
}

func (r *rig) lastEffect() sim.Event {
	r.Helper()
	effects := r.Effects()
	if len(effects) == 0 {
		r.Fatal("nothing has landed")
	}
	return effects[len(effects)-1]
}

func (r *rig) labelled(seen m.Result, label string) m.Element {
	r.Helper()
	i := slices.IndexFunc(seen.Elements, func(e m.Element) bool { return e.Label == label })
	if i < 0 {
		r.Fatalf("no element %q in %s", label, seen.Text())
	}
	return seen.Elements[i]
}

// wideForm is more points wide than an image may have pixels, on a Retina screen too.
func wideForm() sim.DriverOptions {
	return sim.DriverOptions{Windows: []sim.Window{{App: "Wide", Title: "Wide", Fields: []sim.Field{{Label: "Name"}},
		Buttons: append(slices.Repeat([]string{"-"}, 20), "Last")}}}
}

func browser() sim.DriverOptions {
	return sim.DriverOptions{Windows: []sim.Window{{App: "Google Chrome", Title: "Page", Fields: []sim.Field{{Label: "Comment"}}, Buttons: []string{"Post"}}}}
}

func TestABareCaptureTakesTheFrontAppAndNotTheOverlay(t *testing.T) {
	onSystems(t, everySystem, sim.DriverOptions{}, func(r *rig) {
		for _, action := range []string{`{"action":"capture"}`, `{"action":"capture","app":"zenity"}`} {
			if res := r.do("%s", action); res.WindowTitle != "Sign up" {
				r.Errorf("%s took %s", action, res.Text())
			}
		}
		if listed := r.do(`{"action":"list_windows"}`); strings.Contains(strings.ToLower(listed.Text()), "cua") {
			r.Errorf("the overlay is listed: %s", listed.Text())
		}
	})
}

func TestAFormIsFilledInOnEverySystem(t *testing.T) {
	onSystems(t, everySystem, sim.DriverOptions{Windows: []sim.Window{}}, func(r *rig) {
		r.do(`{"action":"launch_app","app":"zenity"}`)
		seen := r.do(`{"action":"capture","app":"zenity"}`)
		r.do(`{"action":"type","element":0,"text":"Ada"}`)
		r.do(`{"action":"key","keys":"tab"}`)
		r.do(`{"action":"type","text":"a@b"}`)
		r.do(`{"action":"set_value","element":2,"value":"pw"}`)
		r.do(`{"action":"wait_for","label":"OK","seconds":1}`)
		ok := r.labelled(seen, "OK").Bounds
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"click","coordinate":[%d,%d]}`, ok.X+ok.Width/2, ok.Y+ok.Height/2)
		if got := r.Submitted(); len(got) != 1 || !slices.Equal(got[0], []string{"Ada", "a@b", "pw"}) {
			r.Errorf("the form received %q", got)
		}
	})
}

func TestPixelsHitThroughEveryScale(t *testing.T) {
	onSystems(t, everySystem, wideForm(), func(r *rig) {
		seen := r.do(`{"action":"capture"}`)
		last := r.labelled(seen, "Last").Bounds
		r.do(`{"action":"click","coordinate":[%d,%d]}`, last.X+last.Width/2, last.Y+last.Height/2)
		if hit := r.lastEffect().Label; hit != "Last" || seen.Image.Width != 1456 {
			r.Errorf("hit %q in an image %d wide", hit, seen.Image.Width)
		}
	})
}

func TestAnImageLimitReachesCapturesOnEverySystem(t *testing.T) {
	onSystems(t, everySystem, wideForm(), func(r *rig) {
		if err := r.session.Configure(r.Context(), deskhand.SessionOptions{DriverSettings: map[string]string{"max_image_dimension": "800"}}); err != nil {
			r.Fatal(err)
		}
		if seen := r.do(`{"action":"capture"}`); seen.Image.Width != 800 {
			r.Errorf("the image is %d wide", seen.Image.Width)
		}
	})
}

func TestKeysPressWhatTheyName(t *testing.T) {
	const refused = ""
	onSystems(t, otherSystems, sim.DriverOptions{Windows: []sim.Window{sim.Editor()}}, func(r *rig) {
		r.do(`{"action":"capture"}`)
		for keys, pressed := range map[string][2]string{ // On macOS, and on Windows.
			"ctrl+printscreen": {refused, refused}, "menu": {refused, refused}, "f13": {refused, refused}, "é": {refused, refused},
			"insert": {refused, "insert"}, "f12": {"f12", "f12"}, "f": {"f", "f"}, "/": {"/", "/"},
			"?": {"shift+/", "shift+/"}, "ctrl++": {"ctrl+shift+=", "ctrl+shift+="}, "shift+!": {"shift+1", "shift+1"},
			"del": {"delete", "delete"}, "delete": {"backspace", "delete"}, "backspace": {"backspace", "backspace"},
			"alt+forward_delete": {"option+delete", "alt+delete"}, "super+a": {"cmd+a", "win+a"},
		} {
			want, before := pressed[slices.Index(otherSystems, r.os)], len(r.Effects())
			res := r.try(`{"action":"key","keys":%q}`, keys)
			if want == refused {
				r.fails(res, m.NotSent, m.CodeUnsupported)
				r.landed(before)
			} else if got := r.lastEffect().Text; !res.OK || got != want {
				r.Errorf("%s pressed %s, want %s: %s", keys, got, want, res.Text())
			}
		}
	})
}

func TestTextForAFieldThatMayBeAPasswordIsMasked(t *testing.T) {
	var shown m.ApprovalRequest
	ask := func(c *deskhand.Config) {
		c.Policy = approval.Policy{}
		c.Approver = approval.Func(func(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
			shown = req
			return m.Decision{Answer: m.AnswerOnce}, nil
		})
	}
	form := sim.Window{App: "Login", Title: "Login", Fields: []sim.Field{{Label: "User", Value: "ada"}, {Label: "Pin", Value: "12", Password: true}}}
	onSystems(t, otherSystems, sim.DriverOptions{Windows: []sim.Window{form}}, func(r *rig) {
		for place, want := range map[string][2]string{`"element":0,`: {"abc", ""}, `"element":1,`: {"•••", "abc"}, ``: {"•••", "abc"}} {
			r.do(`{"action":"capture"}`)
			r.do(`{"action":"type",%s"text":"abc"}`, place)
			if got := [2]string{shown.Text, shown.Unmasked}; got != want {
				r.Errorf("%s: the approver got %q, want %q", place, got, want)
			}
		}
	}, ask)
	onSystems(t, everySystem[:1], sim.DriverOptions{Windows: []sim.Window{form}}, func(r *rig) {
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"type","element":1,"text":"abc"}`)
		if shown.Text != "•••" || shown.Unmasked != "" {
			r.Errorf("what is known to be a password can be revealed: %+v", shown)
		}
	}, ask)
}

func TestAMissingPictureHasTheDriversReasonAndTheSystemsRemedy(t *testing.T) {
	onSystems(t, otherSystems, sim.DriverOptions{NoScreenshots: true}, func(r *rig) {
		want := map[string][2]string{"darwin": {"declined TCCs", "Screen Recording"}, "windows": {"Access is denied", "signed-in desktop"}}[r.os]
		for _, res := range []m.Result{r.do(`{"action":"capture"}`), r.try(`{"action":"capture","mode":"vision"}`)} {
			if text := res.Text(); !strings.Contains(text, want[0]) || !strings.Contains(text, want[1]) || strings.Contains(text, "DISPLAY") {
				r.Errorf("want %q in %s", want, text)
			}
		}
	})
}

func TestAnUnresolvedWindowIsWorkedInTheForeground(t *testing.T) {
	onSystems(t, onlyMac, sim.DriverOptions{}, func(r *rig) {
		r.structured("get_window_state", `{"elements":[],"degraded":true,"degraded_reason":"ax_window_unresolved: window_id 5 exists","screenshot_png_b64":%q}`, blankPNG(40, 40))
		if res := r.do(`{"action":"capture"}`); !strings.Contains(res.Text(), `"foreground"`) {
			r.Errorf("no advice in %s", res.Text())
		}
	})
}

func TestAMacScrollsAndDoubleClicksAtAPoint(t *testing.T) {
	onSystems(t, onlyMac, sim.DriverOptions{}, func(r *rig) {
		r.do(`{"action":"focus_app","app":"zenity"}`)
		r.fails(r.try(`{"action":"scroll","direction":"down"}`), m.NotSent, m.CodeFreshStateRequired)
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"scroll","direction":"down"}`)
		if got := r.lastEffect().Text; got != "down" {
			r.Errorf("the scroll became %q", got)
		}
		r.fails(r.try(`{"action":"triple_click","element":1}`), m.Refused, "background_unavailable")
		r.fails(r.try(`{"action":"double_click","element":1,"button":"right"}`), m.NotSent, m.CodeUnsupported)
		for _, clicks := range []string{`"double_click","modifiers":["shift"]`, `"triple_click"`} {
			r.do(`{"action":%s,"element":1,"delivery_mode":"auto"}`, clicks)
			if got := r.lastEffect(); got.Text != "" || got.Label != "Email" {
				r.Errorf("%s became %+v", clicks, got)
			}
		}
	})
}

func TestMenusTheClipboardAndFramesGoThroughTheDriver(t *testing.T) {
	onSystems(t, everySystem, sim.DriverOptions{Windows: []sim.Window{sim.Editor()}}, func(r *rig) {
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"set_clipboard","text":"Zoë"}`)
		r.fails(r.try(`{"action":"menu","path":"Edit > Paste"}`), m.Refused, "background_unavailable")
		r.landed(1)
		for _, item := range []string{"Paste", "Paste", "Select All", "Copy"} {
			r.do(`{"action":"menu","path":["Edit",%q],"delivery_mode":"auto"}`, item)
		}
		if res := r.do(`{"action":"get_clipboard"}`); res.Content != "ZoëZoë" {
			r.Errorf("the clipboard holds %s", res.Text())
		}
		r.do(`{"action":"move_window","region":[10,20,600,300]}`)
		if seen := r.do(`{"action":"capture"}`); seen.Image.Width != 2*seen.Image.Height {
			r.Errorf("after the move: %s", seen.Text())
		}
	})
}

func TestZoomShowsTheRegionAndKeepsTheCapture(t *testing.T) {
	onSystems(t, otherSystems, wideForm(), func(r *rig) {
		seen := r.do(`{"action":"capture"}`)
		last := r.labelled(seen, "Last")
		b := last.Bounds
		// The gap above the button is blank, and the button is not.
		blank := r.do(`{"action":"zoom","region":[300,4,900,14]}`)
		button := r.do(`{"action":"zoom","region":[%d,%d,%d,%d]}`, b.X+3, b.Y+3, b.Width-6, b.Height-6)
		if r.hasInk(blank.Image) || !r.hasInk(button.Image) || button.Image.Width < 2*b.Width {
			r.Errorf("ink in the blank: %t; in the button, %d wide: %t", r.hasInk(blank.Image), button.Image.Width, r.hasInk(button.Image))
		}
		r.do(`{"action":"click","element":%d}`, last.Index)
	})
}

func (r *rig) hasInk(img *m.Image) bool {
	file, _ := img.Bytes()
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		r.Fatal(err)
	}
	for y := range img.Height {
		for x := range img.Width {
			if decoded.At(x, y) != decoded.At(0, 0) {
				return true
			}
		}
	}
	return false
}

func TestDesktopIsNoAppWithDesktopInItsName(t *testing.T) {
	onSystems(t, everySystem, sim.DriverOptions{Windows: []sim.Window{{App: "Docker Desktop", Title: "Containers - Docker Desktop"}}}, func(r *rig) {
		r.fails(r.try(`{"action":"capture","app":"desktop"}`), m.Refused, m.CodeWindowNotFound)
	})
}

func TestAWalkGetsPastABrowsersToolbar(t *testing.T) {
	onSystems(t, otherSystems, browser(), func(r *rig) { r.labelled(r.do(`{"action":"capture"}`), "Post") })
}

func TestATreeThatSaysInItsTextThatItWasCutIsTruncated(t *testing.T) {
	r := newRig(t, sim.DriverOptions{OS: "darwin", Version: oldDriver})
	r.structured("get_window_state", `{"elements":[{"element_index":0,"role":"AXButton"}],"tree_markdown":"- [0] AXButton\n⚠️  AX tree truncated at 2000 nodes (large)"}`)
	if res := r.do(`{"action":"capture","mode":"ax"}`); !res.Truncated {
		t.Errorf("not truncated: %s", res.Text())
	}
}

func TestAnElementIsSeenToBeGoneOnEveryDriver(t *testing.T) {
	onSystems(t, everySystem, sim.DriverOptions{}, func(r *rig) {
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"wait_for","label":"Spinner","until":"gone","seconds":2}`)
		r.fails(r.try(`{"action":"wait_for","label":"OK","until":"gone","seconds":1}`), m.Delivered, m.CodeConditionUnsatisfied)
	})
}

func TestLongTextOutlastsAMacBrowsersSlowTyping(t *testing.T) {
	onSystems(t, onlyMac, browser(), func(r *rig) {
		text := strings.Repeat("0123456789", 300) // 114 s of typing, against a call timeout of 30 s.
		r.do(`{"action":"capture"}`)
		r.do(`{"action":"type","element":0,"text":%q}`, text)
		if got := r.Windows()[0].Fields[0].Value; got != text {
			r.Errorf("%d of %d characters arrived", len(got), len(text))
		}
	})
}
