// Package keyboard parses key chords and holds the hard blocks, which no grant
// or bypass lifts. The blocks judge the same parsed chord that the driver gets,
// so no spelling can slip between the two.
package keyboard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/text/nearest"
)

// Chord is one key, and the modifiers held with it, under canonical names.
type Chord struct {
	Modifiers []string
	Key       string
	// erasesForward tells del from delete, which on a Mac is the key that erases backwards.
	erasesForward bool
}

// Names lists the modifiers and then the key.
func (c Chord) Names() []string { return append(slices.Clone(c.Modifiers), c.Key) }

func (c Chord) String() string { return strings.Join(c.Names(), "+") }

var modifierNames = map[string]string{
	"cmd": "cmd", "command": "cmd", "⌘": "cmd",
	"ctrl": "ctrl", "control": "ctrl", "ctl": "ctrl", "⌃": "ctrl",
	"alt": "alt", "option": "alt", "opt": "alt", "⌥": "alt",
	"shift": "shift", "⇧": "shift",
	"win": "win", "windows": "win", "super": "win", "meta": "win",
	"fn": "fn",
}

// The list is closed: a name that only the driver knew could be a blocked key.
var keyNames = map[string]string{
	"return": "return", "enter": "return", "tab": "tab", "space": "space", "spacebar": "space",
	"escape": "escape", "esc": "escape", "backspace": "backspace", "⌫": "backspace", "delete": "delete", "del": "delete",
	"forwarddelete": "delete",
	"insert":        "insert", "ins": "insert", "home": "home", "end": "end",
	"pageup": "pageup", "pgup": "pageup", "pagedown": "pagedown", "pgdn": "pagedown",
	"up": "up", "down": "down", "left": "left", "right": "right",
	"arrowup": "up", "arrowdown": "down", "arrowleft": "left", "arrowright": "right",
	"capslock": "capslock", "numlock": "numlock", "printscreen": "printscreen", "menu": "menu",
	"plus": "+", "minus": "-", "equal": "=", "equals": "=", "comma": ",", "period": ".", "slash": "/",
	"backslash": `\`, "semicolon": ";", "quote": "'", "grave": "`", "bracketleft": "[", "bracketright": "]",
}

var (
	twoWordKeys = strings.NewReplacer("page-up", "pageup", "page-down", "pagedown", "caps-lock", "capslock")
	wordBreaks  = strings.NewReplacer("_", "", " ", "")
)

// Parse reads a chord such as "ctrl+s", "Ctrl-S", "cmd+-" or "win+r", to which
// extra modifiers are added.
func Parse(text string, extra ...string) (Chord, error) {
	modifiers, err := Modifiers(extra)
	if err != nil {
		return Chord{}, err
	}
	tokens := split(text)
	if len(tokens) == 0 {
		return Chord{}, errors.New(`keys is empty; give a chord such as "ctrl+s"`)
	}
	var key string
	for _, token := range tokens {
		if name, ok := modifierName(token); ok {
			modifiers = addOnce(modifiers, name)
			continue
		}
		name, err := keyName(token)
		if err != nil {
			return Chord{}, err
		}
		if key != "" {
			return Chord{}, errors.New("a chord has one key besides its modifiers; press the others in further actions, or use type")
		}
		key = name
	}
	if key == "" { // A modifier pressed by itself, such as "win".
		last := len(modifiers) - 1
		return Chord{Modifiers: modifiers[:last], Key: modifiers[last]}, nil
	}
	forward := slices.ContainsFunc(tokens, func(token string) bool { return token == "del" || strings.HasPrefix(token, "forward") })
	return Chord{Modifiers: modifiers, Key: key, erasesForward: forward}, nil
}

// Modifiers returns the canonical names of modifiers, each once.
func Modifiers(names []string) ([]string, error) {
	var canonical []string
	for _, entry := range names {
		for _, token := range split(strings.TrimSpace(entry)) {
			name, ok := modifierName(token)
			if !ok {
				known := []string{"alt", "cmd", "ctrl", "fn", "option", "shift", "win"}
				return nil, fmt.Errorf("unknown modifier %.32q; did you mean %q?", token, nearest.Name(token, known))
			}
			canonical = addOnce(canonical, name)
		}
	}
	return canonical, nil
}

// split cuts at + and -, except where one stands in a key's place.
func split(text string) []string {
	if text == " " {
		return []string{"space"}
	}
	rest := twoWordKeys.Replace(strings.ToLower(text))
	var tokens []string
	for rest = strings.TrimSpace(rest); rest != ""; {
		end := strings.IndexAny(rest[1:], "+-") + 1
		if end == 0 {
			return append(tokens, rest)
		}
		tokens = append(tokens, strings.TrimSpace(rest[:end]))
		separator := rest[end : end+1]
		rest = strings.TrimSpace(rest[end+1:])
		if rest == "" { // "ctrl+" means ctrl and plus.
			tokens = append(tokens, separator)
		}
	}
	return tokens
}

func modifierName(token string) (string, bool) {
	name, ok := modifierNames[strings.TrimSuffix(strings.TrimSuffix(token, "_l"), "_r")]
	return name, ok
}

func keyName(token string) (string, error) {
	bare := wordBreaks.Replace(token)
	if name := cmp.Or(keyNames[bare], keysymNames[bare]); name != "" {
		return name, nil
	}
	if r, size := utf8.DecodeRuneInString(token); size == len(token) && r != utf8.RuneError && unicode.IsGraphic(r) {
		return token, nil
	}
	if digits, ok := strings.CutPrefix(bare, "f"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= 24 {
			return "f" + strconv.Itoa(n), nil
		}
	}
	known := slices.Concat(slices.Sorted(maps.Keys(keyNames)), slices.Sorted(maps.Keys(modifierNames)))
	known = slices.DeleteFunc(known, func(name string) bool { return utf8.RuneCountInString(name) == 1 })
	return "", fmt.Errorf("unknown key %.32q; did you mean %q? To enter text, use type", token, nearest.Name(bare, known))
}

func addOnce(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
