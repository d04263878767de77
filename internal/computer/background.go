package computer

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// On X11 the driver presses a key in the background by sending its window an
// event. Some toolkits drop such events, and the driver reports success.

// checkKeyIsHeard refuses a background key that its window would ignore, in the
// way that the driver does for the toolkits that it knows.
func (t *Tool) checkKeyIsHeard(ctx context.Context, c *change, catalog *driverio.Catalog) error {
	if t.OS != "linux" || c.Kind != m.Key || c.Delivery == m.Foreground || t.View.target == nil {
		return nil
	}
	w := &t.View.target.window
	isXterm := slices.Contains([]string{"xterm", "uxterm", "koi8rxterm"}, strings.ToLower(w.App))
	if isXterm && !writesToTerminal(c, catalog) || t.isTkWithoutFocus(ctx, w) {
		return refused(codeBackground, "%s ignores keys that are sent in the background", w.App)
	}
	return nil
}

// isTkWithoutFocus looks at the process, since a Tk app names its windows as it likes.
func (t *Tool) isTkWithoutFocus(ctx context.Context, w *window) bool {
	display := t.Host.Display()
	if display == nil { // The pid may be another machine's.
		return false
	}
	libraries, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", w.PID))
	if err != nil || !bytes.Contains(libraries, []byte("/libtk")) {
		return false
	}
	active, err := display.ActiveWindow(ctx)
	return err == nil && active != w.WindowID
}

// writesToTerminal knows the one key that the driver writes to a terminal's
// device, where it does arrive. An old driver does so only under the name "enter".
func writesToTerminal(c *change, catalog *driverio.Catalog) bool {
	if c.Chord.String() != "return" || c.Element != nil {
		return false
	}
	return !isOld(catalog) || c.raw != nil && strings.EqualFold(c.raw.args["key"].Text(), "enter")
}
