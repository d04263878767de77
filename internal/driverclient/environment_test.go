package driverclient

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

func TestDriverIsToldWhereTheRuntimeIs(t *testing.T) {
	library := writeFile(t, cuaruntime.Path("tools", cuaruntime.Version), "")
	for name, c := range map[string]struct {
		inherited string
		config    driverio.Config
		want      string
	}{
		"from the tools folder":     {want: library},
		"an inherited library wins": {inherited: "/mine.so", want: "/mine.so"},
		"a configured library wins": {config: driverio.Config{Env: []string{"CUAHOST_LIBRARY=/mine.so"}}, want: "/mine.so"},
		"a configured folder wins":  {config: driverio.Config{Env: []string{"DESKHAND_TOOLS=/mine"}}},
		"a sandbox has its own":     {config: driverio.Config{Sandbox: []string{os.Args[0]}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(library, "..", "..", "..", ".."))
			t.Setenv(cuaruntime.EnvTools, "tools")
			t.Setenv(cuaruntime.EnvLibrary, c.inherited)
			env := child.Merge(newLauncher(t, c.config).environment(StartOptions{}))
			if got := child.Getenv(env, cuaruntime.EnvLibrary); got != c.want {
				t.Errorf("the driver is told to load %q, want %q", got, c.want)
			}
		})
	}
}
