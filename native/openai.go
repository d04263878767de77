package native

import (
	"cmp"
	"encoding/json"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	openAIWait = 2 // seconds, as in OpenAI's guide
	// blankImage is one black pixel. The API takes no output without an image.
	blankImage = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)

func defineOpenAI(desktop) object { return object{"type": "computer"} }

func defineOpenAIPreview(d desktop) object {
	environment := cmp.Or(map[string]string{"darwin": "mac", "windows": "windows"}[runtime.GOOS], "linux")
	return object{"type": "computer_use_preview", "display_width": d.size.X, "display_height": d.size.Y, "environment": environment}
}

func readOpenAI(item gjson.Result, _ bool) (call, bool) {
	if item.Get("type").Str != "computer_call" {
		return call{}, false
	}
	actions, checks := item.Get("actions").Array(), item.Get("pending_safety_checks")
	isPreview := len(actions) == 0 && item.Get("action").IsObject()
	if isPreview {
		actions = item.Get("action").Array()
	}
	var warnings []string
	for _, check := range checks.Array() {
		warnings = append(warnings, cmp.Or(check.Get("message").Str, check.Get("code").Str, "OpenAI asks for a safety check, and gives no reason."))
	}
	c := call{id: item.Get("call_id").Str, warning: strings.Join(warnings, " "), shows: always}
	c.plan = func(s *script) {
		for _, action := range actions {
			s.openAI(action)
		}
	}
	c.answer = func(o outcome) []object {
		shot := object{"type": "computer_screenshot", "image_url": blankImage}
		if o.image != nil {
			shot["image_url"] = o.image.DataURL()
		}
		if !isPreview { // Otherwise the API may shrink it.
			shot["detail"] = "original"
		}
		output := object{"type": "computer_call_output", "call_id": c.id, "output": shot}
		if o.agreed {
			output["acknowledged_safety_checks"] = json.RawMessage(checks.Raw)
		}
		if o.text() == "" {
			return []object{output}
		}
		// An output has no field for words, so a message carries them.
		words := object{"type": "input_text", "text": "The computer tool reports on call " + c.id + ". " + o.text()}
		return []object{output, {"type": "message", "role": "user", "content": []object{words}}}
	}
	return c, true
}

func (s *script) openAI(action gjson.Result) {
	at := func() *m.Point { return s.point(action, "x and y") }
	held := func() []string { return s.modifiers(action.Get("keys")) }
	switch kind := action.Get("type").Str; kind {
	case "screenshot": // Every call ends with one.
	case "wait":
		s.wait(openAIWait)
	case "click":
		button := action.Get("button").Str
		if button == "wheel" {
			button = "middle"
		}
		s.input(m.Action{Kind: m.Click, Coordinate: at(), Button: button, Modifiers: held()})
	case "double_click":
		s.input(m.Action{Kind: m.DoubleClick, Coordinate: at(), Modifiers: held()})
	case "move":
		s.input(m.Action{Kind: m.Hover, Coordinate: at(), Modifiers: held()})
	case "drag":
		var path []m.Point
		for _, point := range action.Get("path").Array() {
			path = append(path, *s.point(point, "each point of path"))
		}
		last := len(path) - 1
		if last < 1 {
			s.fail("path must have at least two points")
			return
		}
		s.input(m.Action{Kind: m.Drag, FromCoordinate: &path[0], Waypoints: path[1:last], ToCoordinate: &path[last], Modifiers: held()})
	case "scroll":
		for _, axis := range []struct{ field, back, on string }{{"scroll_y", "up", "down"}, {"scroll_x", "left", "right"}} {
			if !given(action.Get(axis.field)) {
				continue
			}
			pixels, direction := s.number(action.Get(axis.field), axis.field, -maxTicks*pixelsPerTick, maxTicks*pixelsPerTick), axis.on
			if pixels < 0 {
				direction = axis.back
			}
			s.scroll(at(), direction, ticksOf(pixels), held())
		}
	case "keypress":
		s.press(texts(action.Get("keys")))
	case "type":
		s.enter(s.text(action, "text"))
	default:
		s.fail("the computer tool has no action %.64q", kind)
	}
}
