package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestEmbeddedEngineFindsTheRuntimeInDeskhandTools(t *testing.T) {
	cuahost := realtest.Cuahost(t)
	t.Setenv(cuaruntime.EnvTools, realtest.Tools(t))
	t.Setenv(cuaruntime.EnvLibrary, "")
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	env := realtest.DriverEnv(t, nil, cuaruntime.Version)
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, cuaruntime.EnvLibrary+"=") })

	engine, err := deskhand.New(deskhand.Config{Driver: driverio.Config{Command: []string{cuahost}, Env: env}})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	session, err := engine.Session("s")
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := session.Capabilities(t.Context())
	if err != nil || !slices.Contains(catalog.Tools(), "click") {
		t.Errorf("the driver lists %q: %v", catalog.Tools(), err)
	}
}
