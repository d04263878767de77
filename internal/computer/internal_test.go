package computer

import (
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Stores keep a hash of this. A change would make each stored key a conflict.
func TestFingerprintsOfRawCallsNeverChange(t *testing.T) {
	raw, _ := parseRaw(&m.RawCall{Tool: "click", Arguments: []byte(`{"y": 2, "x": 1, "button": null}`)})
	if got := string(raw.canonical()); got != `click {"x":1,"y":2}` {
		t.Errorf("a raw call: %s", got)
	}
}

func TestKeysAreSpeltForEachSystem(t *testing.T) {
	for goos, want := range map[string][]string{"darwin": {"cmd", "cmd", "option"}, "windows": {"win", "win", "alt"}, "linux": {"super", "super", "alt"}} {
		if got, err := driverKeys(goos, []string{"cmd", "win", "alt"}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", goos, got, err)
		}
	}
}

func FuzzReplyDecoders(f *testing.F) {
	for _, seed := range []string{
		`{"window_bounds":{"x":1,"y":2,"width":30,"height":40},"element_count":2,"elements":[{"element_index":0,"role":"text","label":"é","value":3,"element_token":"s:0","frame":{"x":-2147483648,"y":5,"w":9,"h":9}},{"element_index":7,"screenshot_frame":{"w":1e9,"h":2}}]}`,
		`{"windows":[{"pid":"1","window_id":2,"z_index":null,"bounds":{}},{"pid":null}]}`,
		`{"effect":"partial","refusal":{"code":"x"},"delivery":{"delivered_count":1},"evidence":["a",{"kind":"b"}],"escalation":{"target":"page"}}`,
		`{"png_b64":"iVBORw0KGgo="}`, "- [1] push button \"OK\" [actions]\nAXWindow \"t\"",
	} {
		f.Add([]byte(seed), true, uint8(1))
	}
	f.Fuzz(func(t *testing.T, data []byte, isError bool, walk uint8) {
		content, _ := jsonscan.Parse(data)
		reply := driverio.Reply{IsError: isError, Structured: content}

		st := decodeState(reply, int(walk))
		if walk > 0 && len(st.nodes) > int(walk) || st.found > len(st.nodes) && !st.truncated {
			t.Errorf("%d of %d elements under a bound of %d; truncated: %t", len(st.nodes), st.found, walk, st.truncated)
		}
		c := newCapture(newSpace(st.image, st.bounds), st.snapshot, append(st.nodes, parseTree(string(data))...))
		for _, e := range c.all() {
			if c.find(e.Index) == nil || !e.Bounds.Empty() && !c.space.contains(centre(e.Bounds)) {
				t.Errorf("%+v cannot be found, or lies outside %+v", e, c.space)
			}
		}
		for _, w := range decodeWindows(content) {
			if w.PID <= 0 || w.WindowID <= 0 {
				t.Errorf("%+v cannot be addressed", w)
			}
		}
		res := judge("click", reply)
		if mayHaveLanded := res.Outcome != m.Refused; mayHaveLanded && res.Verdict.Decision == m.VerdictEscalate ||
			res.OK && res.Outcome != m.Delivered || !res.OK && !codeShape.MatchString(string(res.Code)) {
			t.Errorf("%+v", res)
		}
	})
}

// FuzzRawCalls checks that the checks see what the driver would get.
func FuzzRawCalls(f *testing.F) {
	f.Add("click", []byte(`{"pid":1,"pid":2,"x":1.5,"y":2,"element_token":"t"}`))
	f.Add("hotkey", []byte("{\"keys\":[\"alt\",\n\"f4\"],\"drags\":[{\"window_id\":3}]}"))
	f.Fuzz(func(t *testing.T, tool string, arguments []byte) {
		raw, err := parseRaw(&m.RawCall{Tool: tool, Arguments: arguments})
		if err != nil {
			return
		}
		plan, err := raw.asAction(nil)
		if err != nil {
			return
		}
		sent, _ := Request{Tool: tool, Args: raw.write}.Encode(nil, "")
		args, err := jsonscan.Parse(sent)
		if pid, _ := args.Get("pid").Int(); err != nil || slices.Contains(sent, '\n') || args.Get("pid") != nil && pid != int64(plan.PID) {
			t.Errorf("checked pid %d, and sent %s (%v)", plan.PID, sent, err)
		}
	})
}
