package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (r *rig) element(res m.Result, name string) int {
	r.Helper()
	found := named(res, name)
	if len(found) == 0 {
		r.Fatalf("no %s in %s", name, res.Text())
	}
	return found[0].Index
}

func (r *rig) says(res m.Result, parts ...string) m.Result {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(res.Text(), part) {
			r.Fatalf("%q is not in %s", part, res.Text())
		}
	}
	return res
}

func TestWindowsComeAndGoOnAPrivateDesktop(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.Desktop.Home = m.FreshHome })
	if res := r.try(`{"action":"capture"}`); res.OK || strings.Contains(res.Message, "DISPLAY") {
		t.Errorf("an empty desktop: %s", res.Text())
	}
	r.says(r.do(`{"action":"launch_app","app":"true"}`), "has ended")

	file := filepath.Join(t.TempDir(), "note.txt")
	if err := os.WriteFile(file, []byte("one two\nthree\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.do(`{"action":"launch_app","app":"sh","arguments":["-c","mousepad \"$0\"; true",%q]}`, file)
	editor := r.capture(r.window("note.txt"), "text")
	text := named(editor, "text")[0].Bounds
	if res := r.do(`{"action":"triple_click","coordinate":[%d,%d]}`, text.X+15, text.Y+8); res.Delivery.Mode != m.Foreground {
		r.Fatalf("it went in the mode %q", res.Delivery.Mode)
	}
	r.do(`{"action":"menu","path":"edit > cut"}`)
	r.until("the line on the clipboard", func() bool { return strings.HasPrefix(r.do(`{"action":"get_clipboard"}`).Content, "one two") })
	r.says(r.fails(r.try(`{"action":"menu","path":["File","Nope"]}`), m.Refused, m.CodeElementNotFound), `"Save As..."`)

	r.do(`{"action":"right_click","coordinate":[%d,%d]}`, editor.Width-20, editor.Height/2)
	if popup := r.capture(m.Window{PID: editor.PID, WindowID: editor.WindowID}, "Select All"); popup.Width*popup.Height <= editor.Width*editor.Height {
		t.Errorf("the popup is cut off: %s", popup.Text())
	}
	r.do(`{"action":"key","keys":"escape"}`)
	if res := r.do(`{"action":"move_window","region":[40,60,500,300]}`); res.Effect != m.EffectConfirmed {
		t.Error(res.Text())
	}

	r.run("xdotool", "windowminimize", "--sync", strconv.FormatInt(editor.WindowID, 10))
	r.says(r.fails(r.try(`{"action":"capture","app":"mousepad","mode":"vision"}`), m.Refused, m.CodeCaptureFailed), "minimised")
	r.do(`{"action":"focus_app","title":"note.txt","raise_window":true}`)
	menu := r.do(`{"action":"click","element":%d,"capture_after":true}`, r.element(r.capture(r.window("note.txt"), "File"), "File"))
	for _, item := range []string{"Save As...", "Close Tab"} { // Their dialogs would freeze the app.
		r.fails(r.try(`{"action":"click","element":%d,"delivery_mode":"background"}`, r.element(menu, item)), m.Refused, "background_unavailable")
	}
	r.do(`{"action":"key","keys":"escape"}`)

	dialog := r.says(r.do(`{"action":"close_window","capture_after":true}`), "opened: ", "save the changes")
	r.says(r.do(`{"action":"capture","title":"note.txt"}`), "covers", "takes all input")
	if got := r.do(`{"action":"capture","app":"mousepad"}`); got.WindowID != dialog.WindowID {
		t.Errorf("the blocked parent was chosen: %s", got.Text())
	}
	back := r.says(r.do(`{"action":"click","element":%d,"capture_after":true}`, r.element(dialog, "Cancel")), "closed: ")
	if back.WindowID != editor.WindowID || strings.TrimSpace(r.do(`{"action":"read","element":%d}`, r.element(back, "text")).Content) != "three" {
		t.Error(back.Text())
	}
}
