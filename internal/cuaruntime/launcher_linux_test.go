package cuaruntime_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

func TestOnlyPipsOwnScriptIsPassedOver(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		os.MkdirAll(filepath.Dir(path), 0o700)
		os.WriteFile(path, []byte(content), 0o700)
		return path
	}
	executable := write("venv/lib/python3.11/site-packages/cua_driver/bin/cua-driver", "\x7fELF")
	script := write("venv/bin/cua-driver", "#!/usr/bin/python3\nfrom cua_driver.__main__ import main\n")
	wrapper, link := write("venv/bin/mine", "#!/bin/sh\nexec cua-driver\n"), filepath.Join(dir, "link")
	os.Symlink(script, link)
	for path, want := range map[string]string{script: executable, link: executable, wrapper: wrapper, executable: executable} {
		if got := cuaruntime.BehindLauncher(path); got != want {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
}
