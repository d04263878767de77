package cua

import (
	"encoding/json"
	"testing"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// Whatever it is sent, a tool answers in JSON, and one that fails has changed nothing.
func FuzzCall(f *testing.F) {
	for i := range tools {
		for _, args := range []string{
			`{}`, `null`, `{"pid":7001}`, `{"pid":7001,"x":-1e30,"y":40}`, `{"text":"é\ud800"}`, `{"keys":[]}`,
			`{"pid":7001,"element_token":"s00000001:4","value":""}`, `{"pid":7001,"max_image_dimension":1}`,
			`{"window_id":4194307,"x1":9,"y1":9,"x2":-9,"y2":1e9}`, `{"pid":7001,"window_id":0,"expect":[1,{"element":{}}]}`,
		} {
			f.Add(uint8(i), args, i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, args string, old bool) {
		var fields map[string]json.RawMessage
		if json.Unmarshal([]byte(args), &fields) != nil || fields["screenshot_out_file"] != nil {
			return // the transport refuses the first, and the second would write anywhere
		}
		desk, r := desktop.New(), Runtime{Traits: Traits{Version: NewVersion}}
		if old {
			r.Traits = r.Other()
		}
		desk.Open(desktop.SignUp())
		r.Call(&desk, Request{Tool: "get_window_state", Args: []byte(`{"pid":7001}`)})
		before := string(Encode(desk))
		result := r.Call(&desk, Request{Tool: tools[int(which)%len(tools)].name, Args: []byte(args)})
		if !json.Valid(Encode(result.Reply)) {
			t.Errorf("the reply does not encode: %+v", result.Reply)
		}
		if result.Reply.IsError && (result.Landed != nil || string(Encode(desk)) != before) {
			t.Errorf("a failed call changed the desktop: %+v", result)
		}
	})
}
