package cua

import (
	"slices"
	"strings"
)

// The names that the real driver knows on Linux, beside printable ASCII.
var (
	modifierNames = strings.Fields("ctrl control shift alt super win meta")
	keyNames      = strings.Fields(`return enter escape esc tab space backspace delete del insert home end pageup pgup pagedown pgdn
		up down left right minus plus equal comma period slash backslash capslock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12`)
	newKeyNames = []string{"page_up", "page_down"}
)

func (t Traits) isModifier(name string) bool {
	if !t.isLinux() {
		return slices.Contains(systemModifiers[t.OS], name)
	}
	return slices.Contains(modifierNames, name) || name == "cmd" && !t.Old()
}

func (t Traits) isKey(name string) bool {
	return len(name) == 1 || slices.Contains(keyNames, name) || t.isModifier(name) || !t.Old() && slices.Contains(newKeyNames, name)
}

// chord returns what arrives when keys are pressed together. As with the real
// driver, only the last name that is no modifier counts, so a modifier that it
// does not know (option, fn) is dropped in silence.
func (t Traits) chord(keys []string) (chord, unknown string, ok bool) {
	var held []string
	var key string
	for _, name := range keys {
		if name = strings.ToLower(name); t.isModifier(name) && len(keys) > 1 {
			held = append(held, name)
		} else {
			key = name
		}
	}
	pressed, ok := key, t.isKey(key)
	if !t.isLinux() {
		pressed, ok = t.systemKey(key)
	}
	if !ok {
		return "", key, false
	}
	return strings.Join(append(held, pressed), "+"), "", true
}
