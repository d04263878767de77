package e2e

import (
	"slices"
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

func TestCloseInAGTK4DialogClosesOnlyTheDialog(t *testing.T) {
	r := onConfinedDesktop(t)
	r.do(`{"action":"launch_app","app":"gnome-text-editor"}`)
	editor := r.window("Text Editor")
	r.capture(editor, "Close")
	r.press("ctrl+,")
	dialog := r.window("Preferences")
	seen := r.capture(dialog, "Close")
	first := slices.IndexFunc(seen.Elements, func(e m.Element) bool { return e.Label == "Close" && strings.Contains(e.Role, "button") })
	r.do(`{"action":"click","element":%d}`, seen.Elements[first].Index)
	var left []m.Window
	r.until("a window to close", func() bool {
		left = r.do(`{"action":"list_windows"}`).Windows
		return len(left) < 2
	})
	if len(left) != 1 || left[0].WindowID != editor.WindowID {
		t.Errorf("these are left: %+v", left)
	}
}
