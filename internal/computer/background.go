package computer

import (
	"slices"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// ignoreSentKeys are the X11 apps that drop key events made by another client,
// which is how the driver presses a key in the background. It reports success.
var ignoreSentKeys = []string{"xterm", "uxterm", "koi8rxterm"}

// checkKeyIsHeard refuses a background key that its window would ignore, in the
// way that the driver does for the toolkits that it knows.
func (t *Tool) checkKeyIsHeard(c *change) error {
	if t.OS != "linux" || c.Kind != m.Key || c.Delivery == m.Foreground || !slices.Contains(ignoreSentKeys, strings.ToLower(t.appOf(c))) {
		return nil
	}
	if c.raw != nil && c.Element == nil && len(c.Chord.Modifiers) == 0 && strings.EqualFold(c.raw.args["key"].Text(), "enter") {
		return nil // The driver writes this one to the terminal's device.
	}
	return refused(codeBackground, "%s ignores keys that are sent in the background", t.appOf(c))
}
