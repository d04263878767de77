// Package windows works a real app through the makers' driver for Windows.
// scripts/windows.sh runs it under Wine.
package windows

import (
	"fmt"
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
	must(os.WriteFile(file, nil, 0o600))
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
	do := func(format, text string) {
		t.Helper()
		_, err := session.DoJSON(t.Context(), fmt.Appendf(nil, format, text))
		must(err)
	}
	const press = `{"action":"key","keys":%q,"delivery_mode":"foreground"}`
	save := func(want string) {
		t.Helper()
		do(press, "ctrl+s")
		var saved []byte
		eventually("Notepad to save "+want, func() bool {
			info, err := os.Stat(file) // Notepad cannot save a file that is open for reading.
			if err == nil && info.Size() == int64(len(want)) {
				saved, _ = os.ReadFile(file)
			}
			return saved != nil
		})
		if string(saved) != want {
			t.Fatalf("Notepad saved %q, want %q", saved, want)
		}
	}

	// Under Wine the driver never sees its foreground text arrive, so that goes in the
	// background. It comes first, since a posted message overtakes keys that still wait.
	do(`{"action":"type","text":%q}`, "Dear Ada")
	do(press, "?")
	save("Dear Ada?")
	do(press, "ctrl+a")
	do(press, "!")
	save("!")
}
