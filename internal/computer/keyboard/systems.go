package keyboard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The characters of a US keyboard that need shift, and the keys that make them.
const shifted, unshifted = `~!@#$%^&*()_+{}|:"<>?`, "`1234567890-=[]\\;',./"

// missingKeys are the named keys that a system's driver cannot press, beside f13 and up.
var missingKeys = map[string][]string{
	"darwin":  {"insert", "menu", "numlock", "printscreen"},
	"windows": {"menu", "printscreen"},
}

// On returns the chord that makes the driver of macOS or Windows press what c
// means, or an error if there is none. Windows would read a name that it lacks as
// the first letter, and neither system adds the shift that a character needs.
// The driver on Linux needs no help, and refuses by itself what it lacks.
func (c Chord) On(goos string) (Chord, error) {
	missing, differs := missingKeys[goos]
	if !differs {
		return c, nil
	}
	if slices.Contains(missing, c.Key) || isHighFunctionKey(c.Key) {
		return Chord{}, fmt.Errorf("the driver cannot press %s on this system; use the app's menu, or another shortcut", c.Key)
	}
	if c.Key[0] >= utf8.RuneSelf {
		return Chord{}, fmt.Errorf("the driver has no key for %q on this system; to enter text, use type", c.Key)
	}
	if i := strings.Index(shifted, c.Key); i >= 0 {
		c.Modifiers = addOnce(slices.Clone(c.Modifiers), "shift")
		if goos == "darwin" { // Windows finds the character's key in the user's layout.
			c.Key = unshifted[i : i+1]
		}
	}
	if goos == "darwin" && c.erasesForward {
		c.Key = "del"
	}
	return c, nil
}

func isHighFunctionKey(key string) bool {
	digits, isFunctionKey := strings.CutPrefix(key, "f")
	n, _ := strconv.Atoi(digits)
	return isFunctionKey && n > 12
}
