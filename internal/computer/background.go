package computer

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// ignoreSentKeys are the X11 apps that drop key events made by another client,
// which is how the driver presses a key in the background. It reports success.
var ignoreSentKeys = []string{"xterm", "uxterm", "koi8rxterm"}

// checkKeyIsHeard refuses a background key that its window would ignore, in the
// way that the driver does for the toolkits that it knows.
func (t *Tool) checkKeyIsHeard(c *change, catalog *driverio.Catalog) error {
	if t.OS != "linux" || c.Kind != m.Key || c.Delivery == m.Foreground || !slices.Contains(ignoreSentKeys, strings.ToLower(t.appOf(c))) {
		return nil
	}
	if writesToTerminal(c, catalog) {
		return nil
	}
	return refused(codeBackground, "%s ignores keys that are sent in the background", t.appOf(c))
}

// writesToTerminal knows the one key that the driver writes to a terminal's
// device, where it does arrive. An old driver does so only under the name "enter".
func writesToTerminal(c *change, catalog *driverio.Catalog) bool {
	if c.Chord.String() != "return" || c.Element != nil {
		return false
	}
	return !isOld(catalog) || c.raw != nil && strings.EqualFold(c.raw.args["key"].Text(), "enter")
}
