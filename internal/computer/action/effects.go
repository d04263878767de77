package action

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	m "github.com/deskhand-engine/deskhand/messages"
)

// This file says what else an action amounts to, so that a deny rule goes by
// what is done, and not by how it was asked for.

// clickSlop is how far a pressed pointer may move, in pixels, before the common
// toolkits take the click for a drag.
const clickSlop = 8

func nothingElse(*Plan) []m.Kind { return nil }

// always is for an action whose effects do not depend on its parameters.
func always(kinds ...m.Kind) func(*Plan) []m.Kind {
	return func(*Plan) []m.Kind { return kinds }
}

// clicksOfButton is for an action that is made of clicks.
func clicksOfButton(p *Plan) []m.Kind { return []m.Kind{keyOfButton(p)} }

// clicksOfTriple counts the double click that a triple click begins with.
func clicksOfTriple(p *Plan) []m.Kind { return append(clicksOfButton(p), m.DoubleClick) }

// clickOfDrag counts a drag that goes nowhere as a click. The right and middle
// buttons act as they are pressed, so their drags always count.
func clickOfDrag(p *Plan) []m.Kind {
	from, to := p.FromCoordinate, p.ToCoordinate
	sameElement := p.FromElement != nil && p.ToElement != nil && *p.FromElement == *p.ToElement
	samePlace := from != nil && to != nil && max(from.X-to.X, to.X-from.X, from.Y-to.Y, to.Y-from.Y) <= clickSlop
	if sameElement || samePlace || p.Button != "left" {
		return clicksOfButton(p)
	}
	return nil
}

// keysOfText counts a newline, a tab or another control character as a key.
func keysOfText(p *Plan) []m.Kind {
	if strings.ContainsFunc(p.Text, unicode.IsControl) {
		return []m.Kind{m.Key}
	}
	return nil
}

// textOfKeys counts a key that writes a character as typing.
func textOfKeys(p *Plan) []m.Kind {
	isCharacter := utf8.RuneCountInString(p.Chord.Key) == 1 || p.Chord.Key == "space"
	isShortcut := slices.ContainsFunc(p.Chord.Modifiers, func(name string) bool { return name != "shift" })
	if isCharacter && !isShortcut {
		return []m.Kind{m.Type}
	}
	return nil
}

// twinTools are driver tools that do what an action does, but have an approval
// key of their own. A deny rule on either stops both.
var twinTools = map[m.Kind]string{
	"menu": "invoke_menu", "hover": "move_cursor", "move_window": "set_window_frame",
	"get_clipboard": "clipboard_read", "set_clipboard": "clipboard_write",
	"mouse_down": "mouse_button_down", "mouse_up": "mouse_button_up",
}

// TwinTool returns the driver tool that is the twin of an action, or "".
func TwinTool(kind m.Kind) string { return twinTools[kind] }

// TwinOfTool returns the action whose twin a driver tool is, or "".
func TwinOfTool(tool string) m.Kind {
	for kind, twin := range twinTools {
		if twin == tool {
			return kind
		}
	}
	return ""
}
