package realtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Go's own tool is found before any test can change PATH.
var goTool, errNoGo = exec.LookPath("go")

// builds maps a command's name to the func() error that builds it once.
var builds sync.Map

// Cuahost returns the path of the cuahost command, built from this checkout.
func Cuahost(t testing.TB) string {
	t.Helper()
	return built(t, "cuahost")
}

// Engine returns the path of the engine command, built from this checkout.
// Cuahost builds into the same folder, where the engine finds it.
func Engine(t testing.TB) string {
	t.Helper()
	return built(t, "engine")
}

// built keeps commands in the checkout's ignored bin folder. There every
// package's tests share one link, since go build leaves a current file alone.
func built(t testing.TB, name string) string {
	t.Helper()
	root := checkout(t)
	dir := filepath.Join(root, "bin", "test")
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(root, dir, name) }))
	if err := once.(func() error)(); err != nil {
		t.Fatalf("build %s: %v", name, err)
	}
	return filepath.Join(dir, name+exeSuffix)
}

func build(root, dir, name string) error {
	if errNoGo != nil {
		return errNoGo
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	unlock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer unlock()
	cmd := exec.Command(goTool, "build", "-buildvcs=false", "-o", filepath.Join(dir, name+exeSuffix), "./cmd/"+name)
	cmd.Dir, cmd.Env = root, startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
