package cua

import (
	"image"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestKeysAreSpeltForEachSystem(t *testing.T) {
	for goos, want := range map[string][]string{"darwin": {"cmd", "cmd", "option"}, "windows": {"win", "win", "alt"}, "linux": {"super", "super", "alt"}} {
		if got, err := driverKeys(goos, []string{"cmd", "win", "alt"}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", goos, got, err)
		}
	}
}

func TestWorkaroundsEndWithTheFaultsThatTheyAreFor(t *testing.T) {
	for _, c := range []struct {
		version, keys, want string
		padded              bool
	}{
		{"0.37.0", "?", "shift ?", true},
		{"0.39.0", "?", "?", true},
		{"0.41.4", "é", "é", true},
		{"0.41.5", "ctrl+?", "ctrl shift ?", false},
		{"1.0.0-beta", "?", "?", false},
		{"nightly", "?", "shift ?", false},
	} {
		chord, _ := keyboard.Parse(c.keys)
		got, err := driverChord("windows", c.version, chord)
		if strings.Join(got, " ") != c.want || cutsText(c.version) != c.padded {
			t.Errorf("%+v: %q, %v; padded: %t", c, got, err, cutsText(c.version))
		}
	}
}

func FuzzReplyDecoders(f *testing.F) {
	for _, seed := range []string{
		`{"window_bounds":{"x":1,"y":2,"width":30,"height":40},"element_count":2,"elements":[{"element_index":0,"role":"text","label":"é","value":3,"element_token":"s:0","frame":{"x":-2147483648,"y":5,"w":9,"h":9}},{"element_index":7,"screenshot_frame":{"w":1e9,"h":2}}]}`,
		`{"windows":[{"pid":"1","window_id":2,"z_index":null,"bounds":{}},{"pid":null}]}`,
		`{"effect":"partial","refusal":{"code":"x"},"delivery":{"delivered_count":1},"evidence":["a",{"kind":"b"}],"escalation":{"target":"page"}}`,
		`{"png_b64":"iVBORw0KGgo="}`, "- [1] push button \"OK\" [actions]\nAXWindow \"t\"",
		`{"elements":[{"element_index":3},{"element_index":1}],"tree_markdown":"- [1]\n- label \"a\"\n- [3]\n- [9]"}`,
	} {
		f.Add([]byte(seed), true, uint8(1))
	}
	codeShape := regexp.MustCompile(`^[a-z][a-z0-9_.]{0,63}$`)
	f.Fuzz(func(t *testing.T, data []byte, isError bool, limit uint8) {
		content, _ := jsonscan.Parse(data)
		reply := driverclient.Reply{IsError: isError, Structured: content}

		s := new(Backend).decodeState(reply, int(limit))
		controls := slices.DeleteFunc(s.Elements, func(e surface.Element) bool { return e.Static })
		if limit > 0 && len(controls) > int(limit) || s.Found > len(controls) && !s.Truncated {
			t.Errorf("%d of %d elements under a bound of %d; truncated: %t", len(controls), s.Found, limit, s.Truncated)
		}
		space := surface.NewSpace(s.Image, s.Window.Bounds)
		for _, e := range append(controls, parseTree(string(data))...) {
			if placed := surface.FromRect(space.Place(&e)); e.Address.Index < 0 || !placed.In(image.Rectangle{Max: space.Shown}) {
				t.Errorf("%+v cannot be addressed, or lies outside %+v", e, space)
			}
		}
		for _, w := range decodeWindows(reply) {
			if w.PID <= 0 || w.WindowID <= 0 {
				t.Errorf("%+v cannot be addressed", w)
			}
		}
		res := driver.Judge("click", reply)
		if res.Outcome == m.Unknown && res.Escalation.Recommended != "" || res.OK && res.Outcome != m.Delivered || !res.OK && !codeShape.MatchString(string(res.Code)) {
			t.Errorf("%+v", res)
		}
	})
}

// FuzzRawCalls checks that the checks see what the driver would get.
func FuzzRawCalls(f *testing.F) {
	f.Add("click", []byte(`{"pid":1,"pid":2,"x":1.5,"y":2,"element_token":"t"}`))
	f.Add("hotkey", []byte("{\"keys\":[\"alt\",\n\"f4\"],\"drags\":[{\"window_id\":3}]}"))
	f.Fuzz(func(t *testing.T, tool string, arguments []byte) {
		call, err := raw.Parse(&m.RawCall{Tool: tool, Arguments: arguments})
		if err != nil {
			return
		}
		plan, err := call.Plan(nil)
		if err != nil {
			return
		}
		sent, _ := pinned(&surface.Input{}, call).Encode(nil, "")
		args, err := jsonscan.Parse(sent)
		if pid, _ := args.Get("pid").Int(); err != nil || slices.Contains(sent, '\n') || args.Get("pid") != nil && pid != int64(plan.PID) {
			t.Errorf("checked pid %d, and sent %s (%v)", plan.PID, sent, err)
		}
	})
}
