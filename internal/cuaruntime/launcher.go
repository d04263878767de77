package cuaruntime

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
)

// BehindLauncher returns the executable that pip's cua-driver script would run,
// or path itself if it is no such script. The script needs Python's files, which
// a desktop with a home of its own cannot find, and a confined one cannot read.
func BehindLauncher(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return path
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	script, err := filepath.EvalSymlinks(path) // pipx and uv put a link on PATH.
	if err != nil || !bytes.HasPrefix(start, []byte("#!")) || !bytes.Contains(start, []byte("from cua_driver.__main__ import")) {
		return path
	}
	found, _ := filepath.Glob(filepath.Join(filepath.Dir(script), "..", "lib", "python*", "*-packages", "cua_driver", "bin", "cua-driver"))
	if executable, ok := firstProgram(found...); ok && len(found) == 1 {
		return executable
	}
	return path
}
