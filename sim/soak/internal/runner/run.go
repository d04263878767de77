// Package runner plays the workload and the nemesis against real engines, and
// feeds each session's history to its checker.
package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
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

	Progress func(report.Counts)
}

// Sessions take turns, since a thousand at once on a few cores would time out
// on one another, and test nothing else.
const activeSessions = 48

type run struct {
	Options
	tally  tally
	turns  chan struct{}
	actors actorProbes

	dir        string // of the real children's worlds and the store
	closeStore func() error
	engines    []*deskhand.Engine
	watchers   sync.WaitGroup
	lanes      []*lane
}

// Run soaks until the operations are made, the time is up or ctx ends, and then
// checks recovery and leaks. Its error means that the soak itself could not run.
func Run(ctx context.Context, options Options) (report.Report, report.Evidence, error) {
	before := holdings(options.TempDir)
	r := &run{Options: options, turns: make(chan struct{}, activeSessions), actors: newActorProbes()}
	working, halt := context.WithCancel(ctx)
	defer halt()
	r.tally = tally{began: time.Now(), halt: halt, report: report.Report{
		Seed: r.Seed, Mode: string(r.Mode), Sessions: r.Sessions,
		FaultsByKind: map[string]int{}, Outcomes: map[string]int{}, Codes: map[string]int{},
	}}

	err := r.setUp(ctx)
	if err == nil {
		r.work(working)
		r.recover()
		r.closeInMidCall()
	}
	err = errors.Join(err, r.tearDown())
	r.awaitNone("after the engines were closed", func() []string {
		return append(gained(before, holdings(r.TempDir)), r.actors.living(slices.Sorted(maps.Keys(r.actors)))...)
	})

	found, evidence := r.tally.finish()
	for _, l := range r.lanes[:min(len(r.lanes), keptTracks)] {
		evidence.Tracks = append(evidence.Tracks, l.track())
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
	var lanes sync.WaitGroup
	for i, share := range r.shares() {
		lanes.Go(func() { r.lanes[i].work(ctx, share) })
	}
	done := make(chan struct{})
	go func() {
		lanes.Wait()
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

// shares divides the operations among the lanes. A conversation gets a quarter
// of a desktop's share: the engine's wait for late text does not scale with the
// call timeout, so with equal shares a run would end with only agents at work.
func (r *run) shares() []int {
	if r.Ops <= 0 {
		return slices.Repeat([]int{math.MaxInt}, len(r.lanes))
	}
	var parts []int // of lanes, by index
	for part := range 4 {
		for i, l := range r.lanes {
			if part == 0 || l.desk() != nil {
				parts = append(parts, i)
			}
		}
	}
	shares := make([]int, len(r.lanes))
	for n, i := range parts {
		if shares[i] += r.Ops / len(parts); n < r.Ops%len(parts) {
			shares[i]++
		}
	}
	return shares
}

// eachLane visits the lanes that are not stuck, a few at a time.
func (r *run) eachLane(visit func(*lane)) {
	var visits sync.WaitGroup
	for _, l := range r.lanes {
		if !l.stuck.Load() {
			r.turns <- struct{}{}
			visits.Go(func() {
				visit(l)
				<-r.turns
			})
		}
	}
	visits.Wait()
}

func (r *run) recover() {
	for _, probe := range r.actors {
		probe.armed.Store(false)
	}
	for _, l := range r.lanes { // All first: a probe that hangs on one desktop can hold up every session.
		l.world.heal()
	}
	r.eachLane((*lane).recover)
	r.eachLane(func(l *lane) {
		l.within("closing the session", func() {
			if err := l.client.close(context.Background()); err != nil {
				r.violate(check.NothingLeftBehind, "%v", err)
			}
		})
	})
	if slices.ContainsFunc(r.lanes, func(l *lane) bool { return l.stuck.Load() }) {
		return // Its session is still open.
	}
	r.awaitNone("after the sessions were closed", func() []string {
		return append(r.actors.living(sessionActors), r.processes(func(l *lane) bool { return l.desk() != nil })...)
	})
}

// processes names those that the chosen lanes' worlds still have.
func (r *run) processes(chosen func(*lane) bool) (left []string) {
	for _, l := range r.lanes {
		if !chosen(l) {
			continue
		}
		if n := l.world.running(); n > 0 {
			left = append(left, fmt.Sprintf("%d processes of %s", n, l.session))
		}
	}
	return left
}

// closeInMidCall opens the first sessions again, to close the engines under their calls.
func (r *run) closeInMidCall() {
	var begun, ended sync.WaitGroup
	for _, l := range r.lanes[:min(len(r.lanes), len(settings))] {
		if l.stuck.Load() {
			continue
		}
		begun.Add(1)
		ready := sync.OnceFunc(begun.Done)
		ended.Go(func() {
			defer ready()
			l.within("a call that the engine closed under", func() { l.lastCall(ready) })
		})
	}
	begun.Wait()
	time.Sleep(r.CallTimeout / 100)
	r.closeEngines()
	ended.Wait()
}

func (r *run) closeEngines() {
	for _, engine := range r.engines {
		if err := engine.Close(); err != nil {
			r.violate(check.NothingLeftBehind, "%v", err)
		}
	}
	r.engines = nil
	if left := r.processes(func(*lane) bool { return true }); left != nil {
		r.violate(check.NothingLeftBehind, "Close returned before these had ended: %s", strings.Join(left, "; "))
	}
}

func (r *run) tearDown() (err error) {
	if r.engines != nil {
		r.closeEngines()
	}
	r.watchers.Wait()
	for _, l := range r.lanes {
		l.record() // Something may have landed since the last call.
		l.mu.Lock()
		err = errors.Join(err, l.world.close())
		l.mu.Unlock()
	}
	if r.closeStore != nil {
		r.screenFiles(r.storeDir())
		err = errors.Join(err, r.closeStore())
	}
	if r.dir != "" {
		err = errors.Join(err, os.RemoveAll(r.dir))
	}
	return err
}

// awaitNone gives what is already on its way out the time to go.
func (r *run) awaitNone(when string, list func() []string) {
	deadline := time.Now().Add(2*r.CallTimeout + r.Slack)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		left := list()
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			r.violate(check.NothingLeftBehind, "%d things were left %s: %s", len(left), when, strings.Join(left[:min(len(left), 5)], "; "))
			return
		}
		time.Sleep(pause)
	}
}
