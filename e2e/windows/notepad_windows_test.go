// Package windows works a real app through the makers' driver for Windows.
// scripts/windows.sh runs it under Wine.
package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
)

func TestNotepadKeepsWhatWasTypedAndPressed(t *testing.T) {
	if os.Getenv("DESKHAND_TEST_NOTEPAD") == "" {
		t.Skip("it takes the focus, and so is a part of make windows")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	eventually := func(what string, holds func() bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("waited in vain for", what)
			}
		}
	}
	file := filepath.Join(t.TempDir(), "letter.txt")
	must(os.WriteFile(file, []byte("an old draft"), 0o600))
	notepad := exec.CommandContext(t.Context(), "notepad.exe", file)
	must(notepad.Start())
	t.Cleanup(func() { notepad.Wait() })

	engine, err := deskhand.New(deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}})
	must(err)
	defer engine.Close()
	session, err := engine.Session("test")
	must(err)
	eventually("Notepad's window", func() bool {
		seen, err := session.DoJSON(t.Context(), []byte(`{"action":"capture","title":"letter"}`))
		return err == nil && seen.Image != nil
	})
	// Under Wine the driver never sees its foreground text arrive, so that goes in the background.
	for _, input := range []string{
		`{"action":"key","keys":"ctrl+a","delivery_mode":"foreground"}`,
		`{"action":"type","text":"Dear Ada"}`,
		`{"action":"key","keys":"?","delivery_mode":"foreground"}`,
		`{"action":"key","keys":"ctrl+s","delivery_mode":"foreground"}`,
	} {
		_, err := session.DoJSON(t.Context(), []byte(input))
		must(err)
	}
	var saved []byte
	eventually("the file to be saved", func() bool {
		saved, _ = os.ReadFile(file)
		return len(saved) > 0 && string(saved) != "an old draft"
	})
	if string(saved) != "Dear Ada?" {
		t.Errorf("Notepad saved %q", saved)
	}
}
