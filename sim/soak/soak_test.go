package soak_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak"
)

const childVerb = "soak-child"

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestPromisesHoldOnVirtualTime")
	seeds     = flag.Uint64("seeds", 4, "how many seeds it runs")
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == childVerb {
		os.Exit(soak.ChildMain(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// watched plants a key, and gives the process a temporary folder of its own.
func watched(t *testing.T, options soak.Options) soak.Options {
	const secret = "a-key-that-the-soak-planted"
	dir, err := os.MkdirTemp("", "soak") // t.TempDir is too long to hold a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("SOAK_API_KEY", secret)
	t.Setenv("TMPDIR", dir)
	options.Secrets, options.TempDir = []string{secret}, dir
	return options
}

var historyDir = os.TempDir()

// mustHold fails the test for each violation, and saves the history.
func mustHold(t *testing.T, options soak.Options) *soak.Report {
	t.Helper()
	report, err := soak.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, violation := range report.Broken {
		t.Error(violation)
	}
	if t.Failed() {
		var history strings.Builder
		report.WriteHistory(&history)
		path := filepath.Join(historyDir, fmt.Sprintf("soak-%s-%d.jsonl", report.Mode, report.Seed))
		t.Logf("history: %s (%v)", path, os.WriteFile(path, []byte(history.String()), 0o600))
	}
	return report
}

func onVirtualTime(t *testing.T, options soak.Options) (report *soak.Report) {
	t.Helper()
	options = watched(t, options)
	options.Slack = time.Nanosecond
	synctest.Test(t, func(t *testing.T) { report = mustHold(t, options) })
	return report
}

func TestPromisesHoldOnVirtualTime(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			report := onVirtualTime(t, soak.Options{Seed: seed, Sessions: 10, Ops: 2500, FaultRate: 0.2})
			if report.Faults < 250 || report.Effects < 500 || report.Outcomes["unknown"] == 0 {
				t.Errorf("too little happened: %+v, %d effects, %v", report.Counts, report.Effects, report.Outcomes)
			}
		})
	}
}
