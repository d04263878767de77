package computer

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"
)

// lastCuttingDriver is the newest release 0.N that is known to need padding.
const lastCuttingDriver = 37

// paddingFor returns what must follow text for all of it to be inserted through
// accessibility. The driver gives the text's length in characters, where GTK
// expects bytes and Qt UTF-16 units, and both cut the text to that length. The
// padding makes up the difference, and is exactly what they cut off.
func (t *Tool) paddingFor(text []rune, pid int) string {
	var minor int
	_, err := fmt.Sscanf(t.Host.DriverVersion(), "0.%d.", &minor)
	if err != nil || minor > lastCuttingDriver || isASCII(text) || t.Host.Display() == nil {
		return ""
	}
	libraries, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)) // An app that hides them gets no padding.
	uses := func(library string) bool { return bytes.Contains(libraries, []byte(library)) }
	switch {
	case uses("/libQt5Gui.") || uses("/libQt6Gui."): // Qt may load GTK too, for its theme.
		return strings.Repeat(" ", len(utf16.Encode(text))-len(text))
	case uses("/libatk-bridge-2.0.") && !uses("/libgtk-4."):
		return strings.Repeat(" ", len(string(text))-len(text))
	default:
		return ""
	}
}
