package e2e

import (
	"path/filepath"
	"testing"
)

// GTK enables Save on a timer, which text and an Enter that follows it at once would outrun.
func TestEnterRightAfterAFileNameSavesTheFile(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		r.launch(`{"action":"launch_app","app":"mousepad"}`)
		r.capture(r.window("Mousepad"), "text")
		r.do(`{"action":"type","text":"hello","delivery_mode":"foreground"}`)
		for _, enter := range []string{
			`{"action":"type","text":"%s\n","delivery_mode":"foreground"}`,
			`{"action":"batch","steps":[{"action":"type","text":%q,"delivery_mode":"foreground"},{"action":"key","keys":"return","delivery_mode":"foreground"}]}`,
		} {
			path := filepath.Join(r.TempDir(), "note.txt")
			r.do(`{"action":"key","keys":"ctrl+shift+s","delivery_mode":"foreground"}`)
			r.capture(r.window("Save As"), "Cancel")
			r.do(`{"action":"key","keys":"ctrl+a","delivery_mode":"foreground"}`)
			r.do(enter, path)
			r.fileHolds(path, "hello")
			r.capture(r.window(path), "text")
		}
	})
}
