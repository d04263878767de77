// Package runner plays the workload and the nemesis against real engines, and
// feeds each session's history to its checker.
package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// Mode says what stands in for the driver.
type Mode string

// The modes, as package soak documents them.
const (
	InProcess Mode = "in-process"
	Children  Mode = "children"
	Runtime   Mode = "runtime"
	Apps      Mode = "apps"

	Fleet        Mode = "fleet"
	FleetRuntime Mode = "fleet-runtime"
)

// Options are soak.Options, with every default filled in.
type Options struct {
	Seed      uint64
	Mode      Mode
	Sessions  int
	Ops       int
	Duration  time.Duration
	Pace      float64
	FaultRate float64

	CallTimeout time.Duration
	Slack       time.Duration

	Command []string
	Env     []string
	Secrets []string
	TempDir string

	Driver       []string
	EmbeddedEtcd bool
	Postgres     bool
	FleetFaults  []string

	Progress func(report.Counts)
}

// Only this many sessions call at once, since a thousand on a few cores would time out
// on one another, and test nothing else.
const activeSessions = 48

type run struct {
	Options
	tally  tally
	slots  chan struct{}
	probes probes

	store                  *faultyStore
	storeOutage, logOutage outage
	lateness               latenessMeter

	dir        string // of the real children's worlds and the store
	closeStore func() error
	engines    []*deskhand.Engine
	watchers   sync.WaitGroup
	callers    []*caller
}

// Run soaks until the operations are made, the time is up or ctx ends, and then
// checks recovery and leaks. Its error means that the soak itself could not run.
func Run(ctx context.Context, options Options) (report.Report, report.Evidence, error) {
	before := resources(options.TempDir)
	r := &run{Options: options, slots: make(chan struct{}, activeSessions), probes: newProbes()}
	working, halt := context.WithCancel(ctx)
	defer halt()
	r.tally = tally{began: time.Now(), halt: halt, report: report.Report{
		Seed: r.Seed, Mode: string(r.Mode), Sessions: r.Sessions,
		FaultsByKind: map[string]int{}, Outcomes: map[string]int{}, Codes: map[string]int{},
	}}

	measuring, stopMeasuring := context.WithCancel(context.WithoutCancel(ctx))
	if r.Slack > baseAllowance { // A smaller one is the allowance, however late the scheduler is.
		r.watchers.Go(func() { r.lateness.run(measuring) })
	}

	var err error
	if r.Mode == Fleet || r.Mode == FleetRuntime {
		err = r.soakFleet(working)
	} else if err = r.setUp(ctx); err == nil {
		r.work(working)
		r.recover()
		r.closeInMidCall()
	}
	stopMeasuring()
	err = errors.Join(err, r.tearDown())
	r.awaitNone("after the engines were closed", func() []string {
		return append(gained(before, resources(r.TempDir)), r.probes.living(allActors)...)
	})

	found, evidence := r.tally.finish()
	found.Deadlines.SchedulerLate = r.lateness.worstSoFar()
	for _, c := range r.callers[:min(len(r.callers), keptTracks)] {
		evidence.Tracks = append(evidence.Tracks, c.track())
	}
	return found, evidence, err
}

// bound is beyond the longest that a step can rightly take: three batches in a
// queue, each of which meets a crash loop and a slow start.
func (r *run) bound() time.Duration { return 200*r.CallTimeout + r.Slack }

func (r *run) idleTimeout() time.Duration { return 20 * r.CallTimeout }

func (r *run) violate(promise check.Promise, format string, args ...any) {
	r.tally.violation(promise, "", fmt.Sprintf(format, args...), nil)
}

func (r *run) work(ctx context.Context) {
	if r.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Duration)
		defer cancel()
	}
	var callers sync.WaitGroup
	for i, share := range r.shares() {
		callers.Go(func() { r.callers[i].work(ctx, share) })
	}
	done := make(chan struct{})
	go func() {
		callers.Wait()
		close(done)
	}()

	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for tick, stride := 1, 1; ; tick++ {
		select {
		case <-done:
			return
		case <-seconds.C:
		}
		if tick%stride == 0 && r.tally.sample() {
			stride *= 2
		}
		if r.Progress != nil {
			r.Progress(r.tally.counts())
		}
	}
}

// shares divides the operations among the callers. A conversation gets a quarter
// of a desktop's share: the engine's wait for late text does not scale with the
// call timeout, so with equal shares a run would end with only agents at work.
func (r *run) shares() []int {
	if r.Ops <= 0 {
		return slices.Repeat([]int{math.MaxInt}, len(r.callers))
	}
	var parts []int // of callers, by index
	for part := range 4 {
		for i, c := range r.callers {
			if part == 0 || c.desk() != nil {
				parts = append(parts, i)
			}
		}
	}
	shares := make([]int, len(r.callers))
	for n, i := range parts {
		shares[i] += r.Ops / len(parts)
		if n < r.Ops%len(parts) {
			shares[i]++
		}
	}
	return shares
}
