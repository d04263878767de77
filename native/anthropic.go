package native

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	anthropicName = "computer"
	// olderMaxPixels is the area beyond which the API shrinks an image for the older
	// tools' models without saying so, which would move every coordinate.
	olderMaxPixels = 1_150_000
	maxRepeat      = 100
)

func defineToolset(d desktop) object {
	configs, off := object{}, object{"enabled": false}
	if !d.canHold {
		configs["hold_key"], configs["left_mouse_down"], configs["left_mouse_up"] = off, off, off
	}
	if !d.canHover {
		configs["mouse_move"] = off
	}
	definition := object{"type": "computer_toolset_20260801"}
	if len(configs) > 0 {
		definition["configs"] = configs
	}
	return definition
}

func olderAnthropic(version, beta string, more object) dialect {
	define := func(d desktop) object {
		definition := object{"type": version, "name": anthropicName, "display_width_px": d.size.X, "display_height_px": d.size.Y}
		maps.Copy(definition, more)
		return definition
	}
	return dialect{define: define, read: readAnthropic, beta: beta, maxPixels: olderMaxPixels}
}

func readAnthropic(item gjson.Result, alone bool) (call, bool) {
	member, toolset, input := item.Get("name").Str, item.Get("toolset_name").Str, item.Get("input")
	isOlder := toolset == "" && member == anthropicName
	if item.Get("type").Str != "tool_use" || !alone && !isOlder && toolset != anthropicName {
		return call{}, false
	}
	c := call{id: item.Get("id").Str}
	if isOlder {
		member = input.Get("action").Str
	}
	if isOlder && member != "cursor_position" { // Their models expect to see what an action did.
		c.shows = afterSuccess
	}
	c.plan = func(s *script) { s.anthropic(member, input) }
	c.answer = func(o outcome) []object {
		result := object{"type": "tool_result", "tool_use_id": c.id, "content": anthropicContent(o)}
		if toolset != "" {
			result["toolset_name"] = toolset
		}
		if o.failure != "" {
			result["is_error"] = true
		}
		return []object{result}
	}
	return c, true
}

func anthropicContent(o outcome) (content []object) {
	text := o.text()
	if at := o.result.Pointer; at != nil {
		text = fmt.Sprintf("X=%d, Y=%d", at.X, at.Y)
	}
	if text != "" || o.image == nil {
		content = append(content, object{"type": "text", "text": cmp.Or(text, "OK")})
	}
	if o.image != nil && o.failure == "" {
		source := object{"type": "base64", "media_type": o.image.MIMEType, "data": string(o.image.Base64)}
		content = append(content, object{"type": "image", "source": source})
	}
	return content
}

var anthropicPointer = map[string]m.Kind{
	"left_click": m.Click, "right_click": m.RightClick, "middle_click": m.MiddleClick,
	"double_click": m.DoubleClick, "triple_click": m.TripleClick,
	"left_mouse_down": m.MouseDown, "left_mouse_up": m.MouseUp,
}

func (s *script) anthropic(member string, input gjson.Result) {
	point := func(name string) *m.Point { return s.point(input.Get(name), name) }
	optional := func(name string) *m.Point { // Without it, the action is at the pointer.
		if !given(input.Get(name)) {
			return nil
		}
		return point(name)
	}
	held := func() []string { return s.modifiers(first(input, "text", "key")) }
	duration := func() float64 { return s.number(input.Get("duration"), "duration", 0, maxSeconds) }
	if kind := anthropicPointer[member]; kind != "" {
		s.input(m.Action{Kind: kind, Coordinate: optional("coordinate"), Modifiers: held()})
		return
	}
	switch member {
	case "screenshot":
		s.add(m.Action{Kind: m.Capture})
	case "cursor_position":
		s.add(m.Action{Kind: m.CursorPosition})
	case "zoom":
		at := s.pixels(input.Get("region").Array(), 4, "region")
		if at[2] <= at[0] || at[3] <= at[1] {
			s.fail("region must be [x0, y0, x1, y1], from the top left corner to the bottom right")
		}
		s.add(m.Action{Kind: m.Zoom, Region: &m.Rect{X: at[0], Y: at[1], Width: at[2] - at[0], Height: at[3] - at[1]}})
	case "wait":
		s.wait(duration())
	case "mouse_move":
		s.input(m.Action{Kind: m.Hover, Coordinate: point("coordinate")})
	case "left_click_drag": // The first version has no start.
		s.input(m.Action{Kind: m.Drag, FromCoordinate: optional("start_coordinate"), ToCoordinate: point("coordinate"), Modifiers: held()})
	case "scroll":
		ticks := s.number(input.Get("scroll_amount"), "scroll_amount", 0, maxTicks)
		s.scroll(optional("coordinate"), s.text(input, "scroll_direction"), int(ticks), held())
	case "type":
		s.enter(s.text(input, "text"))
	case "key":
		repeat := 1.0
		if given(input.Get("repeat")) {
			repeat = s.number(input.Get("repeat"), "repeat", 1, maxRepeat)
		}
		for _, chord := range keysymChords(s.text(input, "text")) {
			s.input(m.Action{Kind: m.Key, Keys: s.chord(chord), Repeat: int(repeat)})
		}
	case "hold_key":
		const briefly = 0.01 // Zero would mean until key_up.
		s.input(m.Action{Kind: m.KeyDown, Keys: s.text(input, "text"), Seconds: new(max(duration(), briefly))})
	default:
		s.fail("the computer tool has no action %.64q", member)
	}
}

// keysymChords reads keys as xdotool does, which these models know: spaces part
// one chord from the next, and a capital letter by itself is that capital.
func keysymChords(text string) []string {
	chords := strings.Fields(text)
	if _, err := keyboard.Parse(text); err == nil || len(chords) == 0 {
		chords = []string{text}
	}
	for i, chord := range chords {
		if len(chord) == 1 && chord != strings.ToLower(chord) {
			chords[i] = "shift+" + chord
		}
	}
	return chords
}
