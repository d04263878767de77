// Package work takes the measurements. Each Job runs in a fresh process, so that
// none inherits another's heap, threads or warm caches.
package work

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// Kind says what a Job measures.
type Kind string

// The kinds of Job. Count is the number of calls, unless it says otherwise.
const (
	Scene Kind = "scene" // one of calls.Scenes

	Click   Kind = "click"
	Capture Kind = "capture"

	Idle      Kind = "idle" // Sessions after one capture each
	Crowd     Kind = "crowd"
	Healthy   Kind = "healthy" // Count is milliseconds, here and for the next two
	Hung      Kind = "hung"
	CrashLoop Kind = "crash-loop"

	BesideCaptures Kind = "beside-captures" // one of Sessions clicks, and the others capture
	DeadNode       Kind = "dead-node"
	LargeFleet     Kind = "large-fleet" // Count is seconds

	ColdStart Kind = "cold-start"
	Recovery  Kind = "recovery"
	Standby   Kind = "standby"

	OpenCode Kind = "opencode" // the first request, then Count more
)

// Client says how the engine is set up.
type Client string

// The setups.
const (
	Deskhand      Client = "deskhand"
	InProcess     Client = "deskhand-in-process"
	SQLite        Client = "deskhand-sqlite"
	Fleet         Client = "fleet"
	FleetSQLite   Client = "fleet-sqlite"
	FleetPostgres Client = "fleet-postgres"
	FleetSlowLink Client = "fleet-slow-link"
)

// Job is one measurement.
type Job struct {
	Kind     Kind   `json:"kind"`
	Client   Client `json:"client"`
	Sessions int    `json:"sessions,omitempty"`
	Count    int    `json:"count"`
	// Scene names one of calls.Scenes, and Size is that of its input.
	Scene string `json:"scene,omitempty"`
	Size  int    `json:"size,omitempty"`

	// Command is the engine command.
	Command string `json:"command,omitempty"`
	// Driver is the driver's command line, without its verb.
	Driver []string `json:"driver"`
	// Tools is the folder that `make tools` fills, and Scratch an empty one.
	Tools   string `json:"tools"`
	Scratch string `json:"scratch"`
	// Profile is a file for a CPU profile, or empty.
	Profile string `json:"profile,omitempty"`
}

// Sample is what a Job found. A failed call fails the whole Job, except where
// Errors counts it.
type Sample struct {
	Times []time.Duration `json:"times"`
	// Beside has the times of a second thing, for the kinds that say so.
	Beside []time.Duration `json:"beside,omitempty"`
	// Totals for the timed part. Children are not included.
	Wall      time.Duration `json:"wall"`
	CPU       time.Duration `json:"cpu"`
	Allocated uint64        `json:"allocated"`
	Objects   uint64        `json:"objects"`

	// Held is the heap and stack that the sessions added, after collection.
	Held     int64 `json:"held"`
	Threads  int   `json:"threads"`
	Errors   int   `json:"errors"`
	Restarts int   `json:"restarts"`

	Calls []CallSamples `json:"calls,omitempty"`
	Large *LargeSample  `json:"large,omitempty"`
}

// Run measures.
func (j Job) Run(ctx context.Context) (Sample, error) {
	if j.Profile != "" {
		file, err := os.Create(j.Profile)
		if err != nil {
			return Sample{}, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return Sample{}, err
		}
		defer pprof.StopCPUProfile()
	}
	switch j.Kind {
	case Scene:
		return j.scene(ctx)
	case Click, Capture:
		return j.oneSession(ctx)
	case Idle, Crowd:
		return j.crowd(ctx)
	case Healthy, Hung, CrashLoop:
		return j.neighbours(ctx)
	case BesideCaptures:
		return j.besideCaptures(ctx)
	case DeadNode:
		return j.deadNode(ctx)
	case LargeFleet:
		return j.largeFleet(ctx)
	case ColdStart, Recovery, Standby:
		return j.recovery(ctx)
	case OpenCode:
		return j.openCode(ctx)
	default:
		return Sample{}, fmt.Errorf("no job is of kind %q", j.Kind)
	}
}

// meter runs the timed part of a job, and fills in the totals.
func (s *Sample) meter(timed func() error) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	began, cpu := time.Now(), cpuTime()
	err := timed()
	s.Wall, s.CPU = time.Since(began), cpuTime()-cpu
	runtime.ReadMemStats(&after)
	s.Allocated, s.Objects = after.TotalAlloc-before.TotalAlloc, after.Mallocs-before.Mallocs
	return err
}

// repeat warms up with a tenth of the calls, and then times each one.
func (j Job) repeat(call func() error) (Sample, error) {
	for range j.Count/10 + 1 {
		if err := call(); err != nil {
			return Sample{}, err
		}
	}
	s := Sample{Times: make([]time.Duration, j.Count)}
	err := s.meter(func() error {
		for i := range s.Times {
			began := time.Now()
			if err := call(); err != nil {
				return err
			}
			s.Times[i] = time.Since(began)
		}
		return nil
	})
	return s, err
}

func (j Job) oneSession(ctx context.Context) (Sample, error) {
	e, err := j.newEngine(ctx)
	if err != nil {
		return Sample{}, err
	}
	defer e.close()
	sessions, err := e.openCaptured(ctx, 1)
	if err != nil {
		return Sample{}, err
	}
	if j.Kind == Capture {
		return j.repeat(func() error { return sessions[0].capture(ctx) })
	}
	return j.repeat(func() error { return sessions[0].click(ctx) })
}
