package deskhand_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/deskhand-engine/deskhand"

// A name that starts with a slash is one of this module's packages.
func TestImportsRunOneWay(t *testing.T) {
	optional := []string{"/sqlitestore", "/server", "/sim", "/cmd", "modernc.org/sqlite", "github.com/spf13/cobra", "github.com/coder/acp-go-sdk", "testing"}
	knowsNoActor := []string{"/actors", "github.com/asynkron/protoactor-go"}
	for pkg, banned := range map[string][]string{
		".":                   optional,
		"./messages":          {"/"},
		"./approval":          knowsNoActor,
		"./driverio":          knowsNoActor,
		"./acp":               knowsNoActor,
		"./sim":               knowsNoActor,
		"./sqlitestore":       knowsNoActor,
		"./internal/computer": knowsNoActor,
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps "\n"}}`, pkg).Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("go list %s: %v", pkg, err)
		}
		for dependency := range strings.FieldsSeq(string(out)) {
			dependency = strings.TrimPrefix(dependency, module) + "/"
			for _, name := range banned {
				if strings.HasPrefix(dependency, strings.TrimSuffix(name, "/")+"/") {
					t.Errorf("%s links %s", pkg, dependency)
				}
			}
		}
	}
}
