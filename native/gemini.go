package native

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// geminiGrid is the number of steps on each axis, whatever the screenshot's size.
	geminiGrid = 1000
	// What the arguments of wait and scroll are when they are left out.
	geminiWait, geminiScroll = 1.0, 300.0
)

var (
	geminiPointer = map[string]m.Kind{
		"click": m.Click, "double_click": m.DoubleClick, "triple_click": m.TripleClick, "middle_click": m.MiddleClick,
		"right_click": m.RightClick, "move": m.Hover, "mouse_down": m.MouseDown, "mouse_up": m.MouseUp,
	}
	geminiKeys   = map[string]m.Kind{"press_key": m.Key, "key_down": m.KeyDown, "key_up": m.KeyUp}
	geminiOthers = []string{"type", "drag_and_drop", "scroll", "hotkey", "wait", "take_screenshot"}
)

func defineGemini(d desktop) object {
	return object{"computerUse": excluding(d, object{"environment": "ENVIRONMENT_DESKTOP"}, "excludedPredefinedFunctions")}
}

func defineGeminiInteractions(d desktop) object {
	return excluding(d, object{"type": "computer_use", "environment": "desktop"}, "excluded_predefined_functions")
}

// excluding lists in a field of the definition the functions that a desktop lacks.
func excluding(d desktop, definition object, field string) object {
	var lacks []string
	if !d.canHold {
		lacks = append(lacks, "mouse_down", "mouse_up", "key_down", "key_up")
	}
	if !d.canHover {
		lacks = append(lacks, "move")
	}
	if lacks != nil {
		definition[field] = lacks
	}
	return definition
}

func readGemini(item gjson.Result, alone bool) (call, bool) {
	function, isStep := first(item, "functionCall", "function_call"), item.Get("type").Str == "function_call"
	if isStep {
		function = item
	}
	name, args := function.Get("name").Str, first(function, "args", "arguments")
	isOurs := geminiPointer[name] != "" || geminiKeys[name] != "" || slices.Contains(geminiOthers, name)
	if !function.IsObject() || !isOurs && !alone {
		return call{}, false
	}
	c := call{id: function.Get("id").Str, needsSize: true, shows: always, plan: func(s *script) { s.gemini(name, args) }}
	safety := args.Get("safety_decision")
	switch decision := safety.Get("decision").Str; {
	case decision == "block" || decision == "blocked":
		c.plan = func(s *script) { s.fail("Gemini's own safety check has blocked this action") }
	case given(safety) && decision != "regular" && decision != "allowed":
		c.warning = cmp.Or(safety.Get("explanation").Str, "Gemini asks for a confirmation, and gives no reason.")
	}
	c.answer = func(o outcome) []object {
		if isStep {
			return []object{geminiStep(c.id, name, o)}
		}
		return []object{geminiPart(c.id, name, o)}
	}
	return c, true
}

func geminiResponse(o outcome) object {
	response := object{"output": cmp.Or(o.text(), "OK")}
	if o.failure != "" {
		response = object{"error": o.text()}
	}
	if o.agreed {
		response["safety_acknowledgement"] = true
	}
	return response
}

func geminiPart(id, name string, o outcome) object {
	part := object{"name": name, "response": geminiResponse(o)}
	if id != "" {
		part["id"] = id
	}
	if o.image != nil {
		part["parts"] = []object{{"inlineData": object{"mimeType": o.image.MIMEType, "data": string(o.image.Base64)}}}
	}
	return object{"functionResponse": part}
}

func geminiStep(id, name string, o outcome) object {
	response, _ := json.Marshal(geminiResponse(o)) // Strings and booleans always encode.
	result := []object{{"type": "text", "text": string(response)}}
	if o.image != nil {
		result = append(result, object{"type": "image", "mime_type": o.image.MIMEType, "data": string(o.image.Base64)})
	}
	step := object{"type": "function_result", "call_id": id, "name": name, "result": result}
	if o.failure != "" {
		step["is_error"] = true
	}
	return step
}

// gemini takes the arguments of the guide, and those of Google's sample where they differ.
func (s *script) gemini(name string, args gjson.Result) {
	onGrid := func(size int, names ...string) int {
		return int(s.number(first(args, names...), names[0], 0, geminiGrid-1) * float64(size) / geminiGrid)
	}
	at := func() *m.Point { return &m.Point{X: onGrid(s.size.X, "x"), Y: onGrid(s.size.Y, "y")} }
	switch {
	case geminiPointer[name] != "":
		s.input(m.Action{Kind: geminiPointer[name], Coordinate: at()})
	case geminiKeys[name] != "":
		s.input(m.Action{Kind: geminiKeys[name], Keys: s.text(args, "key")})
	case name == "hotkey":
		s.press(texts(args.Get("keys")))
	case name == "type" && args.Get("press_enter").Bool():
		s.enter(s.text(args, "text") + "\n")
	case name == "type":
		s.enter(s.text(args, "text"))
	case name == "drag_and_drop":
		from := m.Point{X: onGrid(s.size.X, "start_x", "x"), Y: onGrid(s.size.Y, "start_y", "y")}
		to := m.Point{X: onGrid(s.size.X, "end_x", "destination_x"), Y: onGrid(s.size.Y, "end_y", "destination_y")}
		s.input(m.Action{Kind: m.Drag, FromCoordinate: &from, ToCoordinate: &to})
	case name == "scroll":
		direction := s.text(args, "direction")
		s.scroll(at(), direction, ticksOf(s.geminiDistance(args, direction)), nil)
	case name == "wait" && given(args.Get("seconds")):
		s.wait(s.number(args.Get("seconds"), "seconds", 0, maxSeconds))
	case name == "wait":
		s.wait(geminiWait)
	case name != "take_screenshot": // Every call ends with one.
		s.fail("the desktop has no function %.64q", name)
	}
}

// geminiDistance is how far to scroll, in pixels.
func (s *script) geminiDistance(args gjson.Result, direction string) float64 {
	pixels, steps, side := args.Get("magnitude_in_pixels"), args.Get("magnitude"), s.size.Y
	if direction == "left" || direction == "right" {
		side = s.size.X
	}
	switch {
	case given(pixels):
		return s.number(pixels, "magnitude_in_pixels", 0, maxTicks*pixelsPerTick)
	case given(steps):
		return s.number(steps, "magnitude", 0, 10*geminiGrid) * float64(side) / geminiGrid
	default:
		return geminiScroll
	}
}
