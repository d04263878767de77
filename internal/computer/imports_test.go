package computer_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyTheListOfBackEndsImportsOne(t *testing.T) {
	const module = "github.com/deskhand-engine/deskhand/"
	const backend = module + "internal/computer/backend/"
	list, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	nameOf := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, backend), "/")
		return name
	}
	found := 0
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		importer := paths[0]
		isCore := strings.HasPrefix(importer, module+"internal/computer") && !strings.HasSuffix(importer, "surfacetest") && importer != backend+"xorg"
		for _, imported := range paths[1:] {
			switch {
			case importer == module+"internal/computer/backends" && strings.HasPrefix(imported, backend):
				found++
			case strings.HasPrefix(imported, backend) && nameOf(imported) != nameOf(importer), isCore && imported == module+"internal/x11":
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
	if found == 0 {
		t.Error("no back end was found")
	}
}
