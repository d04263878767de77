package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/bench/internal/calls"
	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

// TestMain lets the test binary be its own worker, agent and node.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == workerVerb || os.Args[1] == calls.AgentVerb || os.Args[1] == work.NodeVerb || os.Args[1] == work.HostVerb) {
		main()
	}
	os.Exit(m.Run())
}

// The smoke test judges no speed: it checks that every target gets a value.
func TestQuickRunMeasuresEveryTarget(t *testing.T) {
	out := t.TempDir()
	// The scenes with apps take minutes, and other tests have those apps.
	args, want := []string{"-quick", "-out", out, "-scenes", "file,open,past,steps,journal,chat,answer"}, 15
	if testing.Short() {
		args, want = append(args, "-only", "idle,scale,faults"), 7
	}
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), args, &stdout, &stderr); status != 0 {
		t.Fatalf("exit status %d\n%s", status, &stderr)
	}
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	var results report.Report
	if err := json.Unmarshal(read("results.json"), &results); err != nil {
		t.Fatal(err)
	}
	if len(results.Targets) != want {
		t.Errorf("%d targets, want %d\n%s", len(results.Targets), want, &stdout)
	}
	for _, target := range results.Targets {
		if target.Limit == 0 && target.Value > 0 {
			t.Errorf("%s: %v", target.Name, target.Value)
		}
		if !bytes.Contains(read("results.md"), []byte(target.Name)) {
			t.Errorf("results.md lacks %q", target.Name)
		}
	}
	benchmark := regexp.MustCompile(`(?m)^Benchmark\S+\t\d+(\t\d+ \S+)+$`)
	if lines := benchmark.FindAll(read("benchstat.txt"), -1); len(lines) != len(results.Runs) {
		t.Errorf("benchstat would read %d of %d runs", len(lines), len(results.Runs))
	}
}

func TestAbsentPartsAreReportedAsNotRun(t *testing.T) {
	t.Setenv("DESKHAND_TOOLS", t.TempDir())
	args := []string{"-quick", "-out", t.TempDir(), "-only", "calls,recovery,opencode"}
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), args, &stdout, &stderr); status != 0 {
		t.Fatalf("exit status %d\n%s", status, &stderr)
	}
	for _, part := range []string{"calls", "recovery", "opencode"} {
		if !strings.Contains(stdout.String(), "Not run: "+part) {
			t.Errorf("nothing says that %s did not run:\n%s", part, &stdout)
		}
	}
}

func TestUnknownSuiteNamesTheKnownOnes(t *testing.T) {
	var stderr bytes.Buffer
	if status := run(t.Context(), []string{"-only", "cals"}, nil, &stderr); status != 2 || !strings.Contains(stderr.String(), "choose among calls,") {
		t.Errorf("exit status %d\n%s", status, &stderr)
	}
}

func TestWhatGrowsFasterThanItsInputIsFlagged(t *testing.T) {
	call := func(milliseconds, thousands int) work.CallSamples {
		return work.CallSamples{By: map[calls.Interface][]work.Sample{calls.Go: {{}}, calls.HTTP: {{Wall: time.Duration(milliseconds) * time.Millisecond, Objects: uint64(thousands) * 1000}}}}
	}
	for _, c := range []struct {
		large work.CallSamples
		want  string
	}{{call(100, 100), "10"}, {call(500, 10), "**50**"}, {call(10, 300), "**30**"}} {
		if got := growthText(growth(call(10, 10), c.large)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestRatioPairsRunsByRound(t *testing.T) {
	rounds := func(medians ...time.Duration) (s series) {
		for _, median := range medians {
			s = append(s, work.Sample{Times: []time.Duration{100 * median, 0, median}})
		}
		return s
	}
	if got := rounds(1, 10, 9).against(rounds(2, 20, 3), p50); got != 0.5 {
		t.Errorf("got %v, want 0.5", got)
	}
}
