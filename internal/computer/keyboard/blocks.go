package keyboard

import (
	"regexp"
	"slices"
)

var blockedChords = []struct {
	names []string
	does  string
}{
	{[]string{"cmd", "shift", "backspace"}, "empties the trash"},
	{[]string{"cmd", "alt", "backspace"}, "deletes files for good"},
	{[]string{"cmd", "ctrl", "q"}, "locks the screen"},
	{[]string{"cmd", "shift", "q"}, "logs out"},
	{[]string{"win", "l"}, "locks the screen"},
	{[]string{"ctrl", "alt", "delete"}, "opens the system's security screen or logs out"},
	{[]string{"alt", "f4"}, "closes the window without asking"},
}

// BlockedChord says what a forbidden chord does on the system goos, or returns
// "" for one that is allowed. Further modifiers do not make a chord harmless.
func BlockedChord(c Chord, goos string) string {
	held := c.Names()
	// cmd and win are one physical key, and a Mac's delete is its backspace.
	if slices.Contains(held, "win") {
		held = append(held, "cmd")
	}
	if goos != "darwin" && slices.Contains(held, "cmd") {
		held = append(held, "win")
	}
	if goos == "darwin" && c.Key == "delete" {
		held = append(held, "backspace")
	}
	for _, blocked := range blockedChords {
		if !slices.ContainsFunc(blocked.names, func(name string) bool { return !slices.Contains(held, name) }) {
			return blocked.does
		}
	}
	return ""
}

var blockedTexts = []struct {
	pattern *regexp.Regexp
	does    string
}{
	{regexp.MustCompile(`(?i)\b(curl|wget)\s(.|\\\r?\n)*\|&?\s*(sudo\s+(-\S+\s+)*)?(\S*/)?(env\s+)?(ba|da|z|k)?sh\b`), "pipes a download into a shell"},
	{regexp.MustCompile(`(?i)\bsudo\s+(-\S+\s+)*(\S*/)?rm\s+(\S+[ \t]+)*(-[a-z]*[rf]|--recursive|--force)`), "removes files as root"},
	{regexp.MustCompile(`(?im)\brm\s+(-\S+\s+)*(-[a-z]*r[a-z]*|--recursive)\s+(-\S+\s+)*/\*?(\s|[;&|]|$)`), "removes the root directory"},
	{regexp.MustCompile(`:\s*\(\s*\)\s*\{\s*:\s*\|\s*:\s*&\s*\}`), "is a fork bomb"},
}

// BlockedText says what forbidden text does, or returns "" for other text. It
// catches well-known disasters; it cannot tell whether a command is safe.
func BlockedText(text string) string {
	for _, blocked := range blockedTexts {
		if blocked.pattern.MatchString(text) {
			return blocked.does
		}
	}
	return ""
}
