// Package realtest gives tests the real parts: the drivers, the built
// commands, a private desktop and apps on it. Each helper skips its test under
// -short and otherwise fails it if a part is missing.
package realtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// Versions are the runtimes that tests cover: the oldest schema dialect, and the pinned one.
var Versions = []string{"0.21.0", cuaruntime.Version}

// Read before any test can change them.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
	toolsDir    = os.Getenv("DESKHAND_TOOLS")
)

// Tools returns the folder that `make tools` fills: $DESKHAND_TOOLS, else .tools in the checkout.
func Tools(t testing.TB) string {
	t.Helper()
	if root := checkout(t); toolsDir == "" {
		return filepath.Join(root, ".tools")
	}
	return toolsDir
}

// Library returns the path of one runtime's shared library.
func Library(t testing.TB, version string) string {
	t.Helper()
	path := cuaruntime.Path(Tools(t), version)
	_, err := os.Stat(path)
	need(t, err)
	return path
}

// Program returns the path of a program from the pinned npm packages, or else on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(Tools(t), "agents", "node_modules", ".bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	need(t, err)
	return path
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("uses real parts, which -short leaves out")
	}
}

func need(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("a real part is missing (run make tools): %v", err)
	}
}

// checkout returns the repository's root, also from a module nested in it.
func checkout(t testing.TB) string {
	t.Helper()
	skipIfShort(t)
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "cuahost")); !errors.Is(err, os.ErrNotExist) {
			return dir
		}
	}
	t.Fatalf("%s is not inside the checkout", startDir)
	return ""
}
