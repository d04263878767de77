package soak_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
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
	t.Setenv("SOAK_CACHE", "redis://soak:"+secret+"@cache")
	t.Setenv("TMPDIR", dir)
	options.Secrets, options.TempDir = []string{secret}, dir
	options.Slack = cmp.Or(options.Slack, time.Minute)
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
			for _, fault := range []string{"store_slow", "store_locked", "log_blocked", "panic_in_worker_at_", "_at_send"} {
				if !strings.Contains(fmt.Sprint(report.FaultsByKind), fault) {
					t.Errorf("no fault like %s struck: %v", fault, report.FaultsByKind)
				}
			}
			if d := report.Deadlines; d.Reached < 25 || d.CallerLate != 0 {
				t.Errorf("callers' deadlines: %+v", d)
			}
		})
	}
}

func TestPromisesHoldWithRealChildren(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts processes")
	}
	t.Setenv("GORACE", "atexit_sleep_ms=0") // Each probe would otherwise take a second to exit.
	report := mustHold(t, watched(t, soak.Options{
		Seed: *firstSeed, Mode: soak.Children, Sessions: 5, Ops: 250, FaultRate: 0.2, Command: []string{os.Args[0], childVerb},
	}))
	if report.Faults == 0 || report.Effects < 5 {
		t.Errorf("too little happened: %+v, %d effects", report.Counts, report.Effects)
	}
}

func TestPromisesHoldOnTheRealRuntime(t *testing.T) {
	for _, driver := range realtest.Drivers() {
		t.Run(driver.String(), func(t *testing.T) {
			realtest.Program(t, "xev")
			options := soak.Options{Seed: *firstSeed, Mode: soak.Runtime, Sessions: 3, Ops: 24, Command: driver.Command(t), Env: driver.Env(t, nil)}
			thorough := len(realtest.Drivers()) == len(realtest.AllDrivers)
			if thorough { // The last two sessions have a shared daemon and a bounded one.
				options.Sessions, options.Ops = 5, 150
			}
			report := mustHold(t, watched(t, options))
			if struck := report.FaultsByKind; thorough && min(struck["sigkill_daemon"], struck["sigstop_daemon"]) == 0 {
				t.Errorf("no daemon was both killed and frozen: %v", struck)
			}
			if report.Faults == 0 || report.Effects < report.Sessions {
				t.Errorf("too little happened: %+v, %d clicks", report.Counts, report.Effects)
			}
		})
	}
}

func onApps(t *testing.T, seed uint64, sessions, ops int) soak.Options {
	driver := realtest.Executable
	return watched(t, soak.Options{Seed: seed, Mode: soak.Apps, Sessions: sessions, Ops: ops, Command: driver.Command(t), Env: driver.Env(t, nil)})
}

func TestPromisesHoldOnPagesAndApps(t *testing.T) {
	report := mustHold(t, onApps(t, *firstSeed, 2, 40))
	if report.FaultsByKind["app_redraws"] == 0 || report.Codes["target_changed"] == 0 || report.Effects < report.Sessions {
		t.Errorf("too little happened: %v, %v, %d effects", report.FaultsByKind, report.Codes, report.Effects)
	}
}

func TestWithoutFaultsNothingIsUnknownUntilTheClose(t *testing.T) {
	report := onVirtualTime(t, soak.Options{Sessions: 10, Ops: 1000, FaultRate: -1})
	if report.Recovery.Count != 0 || report.Outcomes["unknown"] > report.Codes["closed"] {
		t.Errorf("%d recoveries, outcomes %v, codes %v", report.Recovery.Count, report.Outcomes, report.Codes)
	}
}

func TestDurationAndPaceBoundARun(t *testing.T) {
	var last soak.Counts
	report := onVirtualTime(t, soak.Options{Sessions: 4, Duration: time.Minute, Pace: 5, Progress: func(c soak.Counts) { last = c }})
	if report.Ops < 200 || report.Ops > 500 || report.Elapsed < time.Minute || report.Elapsed > 70*time.Second {
		t.Errorf("a minute at 5 a second gave %+v", report.Counts)
	}
	if last.Ops == 0 || last.Elapsed < 59*time.Second {
		t.Errorf("the last progress was %+v", last)
	}
}

func TestAnInterruptedRunStillChecksRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		report, err := soak.Run(ctx, soak.Options{Sessions: 6, Duration: time.Hour})
		if err != nil || report.Violations != 0 || report.Effects < 6 || report.Elapsed > time.Minute {
			t.Errorf("got %+v, %v", report, err)
		}
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []soak.Options{
		{Mode: "real"}, {Sessions: -1}, {Sessions: math.MaxInt}, {Ops: -1}, {Duration: -1}, {Pace: math.NaN()},
		{FaultRate: 6}, {CallTimeout: 1}, {Mode: soak.Children}, {Secrets: []string{""}},
		{Mode: soak.Fleet}, {EmbeddedEtcd: true}, {Mode: soak.Fleet, Command: []string{"engine"}, EmbeddedEtcd: true, FleetFaults: []string{"kill_etcd"}},
	} {
		if _, err := soak.Run(t.Context(), options); !errors.Is(err, soak.ErrInvalidOptions) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}
