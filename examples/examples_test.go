package examples_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryExampleRuns(t *testing.T) {
	prints := map[string][]string{
		"desktop":  {"approval_denied", `submitted: [["Ada Lovelace"`},
		"recovery": {"outcome unknown, replayed false", "suspect", "outcome unknown, replayed true", "clicks that landed: 1"},
		"agent":    {"finished: stop"},
	}
	programs, _ := filepath.Glob("*/main.go")
	if len(programs) != len(prints) {
		t.Errorf("the examples are %v; say what each should print", programs)
	}
	for name, lines := range prints {
		out, err := exec.CommandContext(t.Context(), "go", "run", "./"+name).CombinedOutput()
		for _, line := range lines {
			if err != nil || !strings.Contains(string(out), line) {
				t.Errorf("%s should print %q; it ended with %v after:\n%s", name, line, err, out)
			}
		}
	}
}
