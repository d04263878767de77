package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func soakRun(t *testing.T, dir string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), realtest.Engine(t), append([]string{"soak"}, args...)...)
	var out, log strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &log
	cmd.Env = append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_STATE_HOME="+dir)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

func TestSoakReportsCountsAndATimeline(t *testing.T) {
	for _, mode := range []string{"in-process", "children"} {
		t.Run(mode, func(t *testing.T) {
			dir := t.TempDir()
			stdout, stderr, code := soakRun(t, dir, "--mode", mode, "--seed", "7", "--sessions", "4", "--ops", "80", "--fault-rate", "0.2", "--json", "--timeline", "soak.html")
			var counts map[string]json.RawMessage
			if err := json.Unmarshal([]byte(stdout), &counts); err != nil || code != exitDone {
				t.Fatalf("exit %d, %v\n%s%s", code, err, stdout, stderr)
			}
			if string(counts["violations"]) != "0" || string(counts["faults"]) == "0" || counts["ops"] == nil || string(counts["seed"]) != "7" {
				t.Error(stdout)
			}
			if page, err := os.ReadFile(filepath.Join(dir, "soak.html")); !strings.Contains(string(page), "s3-agent") {
				t.Errorf("the timeline lacks a session (%v)", err)
			}
			if left, _ := os.ReadDir(dir); len(left) != 1 {
				t.Errorf("it wrote %v", left)
			}
		})
	}
}

func TestSoakRefusesBadUsage(t *testing.T) {
	for args, want := range map[string]string{
		"--mode real":                 "use in-process, children, runtime, apps, fleet or fleet-runtime",
		"--ops -1":                    "negative",
		"--mode runtime --driver sim": "--mode children",
		"--timeline missing/a.html":   "--timeline",
	} {
		if _, stderr, code := soakRun(t, t.TempDir(), strings.Fields(args)...); code != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", args, code, stderr)
		}
	}
}
