// Package soak runs the engine under injected faults, and checks its eight
// promises against what the desktops and agents themselves saw.
//
//	synctest.Test(t, func(t *testing.T) {
//		report, err := soak.Run(t.Context(), soak.Options{Seed: 1})
//		if err != nil {
//			t.Fatal(err)
//		}
//		for _, violation := range report.Broken {
//			t.Error(violation)
//		}
//	})
//
// A run counts the goroutines, descriptors and children of the whole process,
// so nothing else should start any meanwhile: do not use t.Parallel.
package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/runner"
)

// Mode says what stands in for the driver.
type Mode = runner.Mode

// The modes.
const (
	// InProcess runs simulated drivers and agents as goroutines. It alone works
	// on the virtual time of testing/synctest.
	InProcess = runner.InProcess
	// Children runs them as real processes, with real signals and the SQLite store.
	Children = runner.Children
	// Runtime runs the real driver on private desktops (Linux), where xev counts
	// the clicks that it gets.
	Runtime = runner.Runtime
	// Apps runs the real driver too, on a page in Chromium and on a GTK program, which
	// redraw, navigate, open tabs, freeze and quit. Half of the desktops are confined.
	Apps = runner.Apps
	// Fleet runs simulated desktops behind a gate, three nodes and etcd (Linux).
	// Each of those is a process that is killed, frozen, and cut off from the others.
	Fleet = runner.Fleet
	// FleetRuntime gives each of those a network namespace, which nftables cuts off,
	// and has the nodes run the real driver on their own private desktops.
	FleetRuntime = runner.FleetRuntime
)

const maxSessions = 100_000

// ErrInvalidOptions is matched by the error of a Run that could not begin for that reason.
var ErrInvalidOptions = errors.New("invalid soak options")

// Options configure a run. The zero value is a short one, in process.
type Options struct {
	// Seed fixes each session's calls and the faults that are planned around
	// them. It does not fix the scheduler, and so not what comes of each race.
	Seed uint64
	// Mode defaults to InProcess.
	Mode Mode
	// Sessions is how many callers there are. Default: 20; 5 for Runtime, 4 for Apps and 3 for FleetRuntime.
	Sessions int
	// Ops is how many calls they make in all, before those that prove recovery.
	// Default: no limit if Duration is set; otherwise 1,000 a session in
	// process, 100 for Children and FleetRuntime, 300 for Fleet and 30 for Runtime and Apps.
	Ops int
	// Duration ends the calls after this long. Default: no limit.
	Duration time.Duration
	// Pace is roughly the most calls a second, over all sessions. Default: no limit.
	Pace float64
	// FaultRate is the share of calls around which faults are planned, up to 1.
	// Negative plans none. Default: 0.06; 0.5 for Runtime, 0.25 for Apps and 0.12 for FleetRuntime.
	// The calm between the faults of a fleet's processes and links shrinks as it rises.
	FaultRate float64

	// CallTimeout is the engine's, and scales its other timeouts and the faults'
	// delays. Default: 100 ms in process, 4 s on the real driver, and otherwise 1 s.
	// A node's lease is twice as long, and at least 2 s.
	CallTimeout time.Duration
	// Slack is how late a busy machine may make a call or a clean-up before that
	// is a violation. A caller's own deadline is held tighter, to 100 ms plus four
	// times the scheduler's measured lateness, if that is less. On virtual time a
	// nanosecond will do. Default: 20 s.
	Slack time.Duration

	// Command starts a child. For Children and the fleets it is required, and must pass its
	// further arguments to ChildMain. For Runtime and Apps it is the driver's command.
	// Default: as for driverio.Config.
	Command []string
	// Env holds NAME=value entries for the drivers. Default: none.
	Env []string
	// Secrets are values that the caller has put in this process's environment
	// as keys. No driver may inherit one, and no log hold one. Default: none.
	Secrets []string
	// TempDir is a folder in which the run must leave nothing. Make it the
	// process's temporary folder, and let nobody else use it. Default: no check.
	TempDir string

	// Driver is the driver's command for FleetRuntime. Default: as for driverio.Config.
	Driver []string
	// EmbeddedEtcd has a fleet's gate embed etcd. Default: a process of its own.
	EmbeddedEtcd bool
	// Postgres keeps the store of the mode Fleet in a PostgreSQL server that the run starts. Default: SQLite.
	Postgres bool
	// FleetFaults names the faults of a fleet's processes and links to draw from. Default: all.
	FleetFaults []string

	// Progress is called every second. Default: none.
	Progress func(Counts)
}

// The parts of a Report.
type (
	// Summary has the counts, and the first violations in Broken.
	Summary = report.Report
	// Counts are Ops, Faults, Violations and the time Elapsed.
	Counts = report.Counts
	// Violation is one broken promise.
	Violation = report.Violation
)

// Report is what a run found. As JSON it is its Summary.
type Report struct {
	Summary
	evidence report.Evidence
}

// WriteTable writes the faults by kind, the outcomes, the recovery times and the violations.
func (r *Report) WriteTable(w io.Writer) error { return report.WriteTable(w, &r.Summary) }

// WriteHistory writes each violation and what led up to it, as JSON lines.
func (r *Report) WriteHistory(w io.Writer) error {
	return report.WriteHistory(w, &r.Summary, &r.evidence)
}

// WriteTimeline writes the start of the first sessions as one HTML page.
func (r *Report) WriteTimeline(w io.Writer) error {
	return report.WriteTimeline(w, &r.Summary, &r.evidence)
}

// Run makes calls until Ops or Duration is reached, ctx ends or a promise is
// broken. It then ends the faults, requires every session to work again, closes
// everything and looks for what is left.
//
// Violations are in the Report. An error means that the soak itself failed.
func Run(ctx context.Context, options Options) (*Report, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	summary, evidence, err := runner.Run(ctx, runner.Options(options))
	if err != nil {
		return nil, fmt.Errorf("soak: %w", err)
	}
	return &Report{summary, evidence}, nil
}

// ChildMain is the whole of a process that Options.Command started, which is to
// exit with the code returned. args are those that follow Command's own.
func ChildMain(args []string) int { return runner.ChildMain(args) }

var defaults = map[Mode]Options{
	InProcess: {Sessions: 20, Ops: 1000, FaultRate: 0.06, CallTimeout: 100 * time.Millisecond},
	Children:  {Sessions: 20, Ops: 100, FaultRate: 0.06, CallTimeout: time.Second},
	Runtime:   {Sessions: 5, Ops: 30, FaultRate: 0.5, CallTimeout: 4 * time.Second},
	Apps:      {Sessions: 4, Ops: 30, FaultRate: 0.25, CallTimeout: 4 * time.Second},

	Fleet:        {Sessions: 20, Ops: 300, FaultRate: 0.06, CallTimeout: time.Second},
	FleetRuntime: {Sessions: 3, Ops: 100, FaultRate: 0.12, CallTimeout: 4 * time.Second},
}

func (o Options) withDefaults() (Options, error) {
	o.Mode = cmp.Or(o.Mode, InProcess)
	usual, known := defaults[o.Mode]
	switch {
	case !known:
		return o, fmt.Errorf("there is no mode %q; use %s, %s, %s, %s, %s or %s", o.Mode, InProcess, Children, Runtime, Apps, Fleet, FleetRuntime)
	case min(o.Sessions, o.Ops) < 0 || min(o.Duration, o.CallTimeout, o.Slack) < 0 || !(o.Pace >= 0):
		return o, errors.New("a count, time or pace is negative")
	case o.Sessions > maxSessions:
		return o, fmt.Errorf("there may be at most %d sessions", maxSessions)
	case !(o.FaultRate <= 1):
		return o, errors.New("the fault rate is a share of the calls, so at most 1")
	case o.CallTimeout != 0 && (o.CallTimeout < time.Millisecond || o.CallTimeout > time.Hour):
		return o, errors.New("the call timeout must be between 1ms and 1h")
	case (o.Mode == Children || o.isFleet()) && len(o.Command) == 0:
		return o, errors.New("real children need a Command that calls ChildMain")
	case slices.Contains(o.Secrets, ""):
		return o, errors.New("a secret is empty")
	}
	o.Sessions = cmp.Or(o.Sessions, usual.Sessions)
	if o.Ops == 0 && o.Duration == 0 {
		o.Ops = usual.Ops * o.Sessions
	}
	o.FaultRate, o.CallTimeout, o.Slack = cmp.Or(o.FaultRate, usual.FaultRate), cmp.Or(o.CallTimeout, usual.CallTimeout), cmp.Or(o.Slack, 20*time.Second)
	return o.withFleetDefaults()
}

func (o Options) isFleet() bool { return o.Mode == Fleet || o.Mode == FleetRuntime }

func (o Options) withFleetDefaults() (Options, error) {
	if !o.isFleet() && (o.EmbeddedEtcd || len(o.FleetFaults) > 0) {
		return o, fmt.Errorf("the mode %s has no etcd and no fleet's faults; use %s or %s", o.Mode, Fleet, FleetRuntime)
	}
	if o.Postgres && o.Mode != Fleet {
		return o, fmt.Errorf("only the mode %s can use PostgreSQL", Fleet)
	}
	known := cluster.Faults(o.EmbeddedEtcd, o.Mode == FleetRuntime)
	for _, name := range o.FleetFaults {
		if !slices.Contains(known, name) {
			return o, fmt.Errorf("this fleet has no fault %q; choose among %s", name, strings.Join(known, ", "))
		}
	}
	if len(o.FleetFaults) == 0 {
		o.FleetFaults = known
	}
	return o, nil
}
