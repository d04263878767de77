// Package work takes the measurements. Each Job runs in a fresh process, so that
// no client inherits another's heap, threads or warm caches.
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
	Click     Kind = "click"
	Decoded   Kind = "capture-decoded"
	Undecoded Kind = "capture-undecoded"

	Idle      Kind = "idle" // Sessions after one capture each
	Crowd     Kind = "crowd"
	Healthy   Kind = "healthy" // Count is milliseconds, here and for the next two
	Hung      Kind = "hung"
	CrashLoop Kind = "crash-loop"

	BesideCaptures Kind = "beside-captures" // one of Sessions clicks, and the others capture
	DeadNode       Kind = "dead-node"
	LargeFleet     Kind = "large-fleet" // Count is seconds

	ColdStart   Kind = "cold-start"
	Recovery    Kind = "recovery"
	Standby     Kind = "standby"
	RealInput   Kind = "real-input"
	RealCapture Kind = "real-capture"

	OpenCode Kind = "opencode" // the first request, then Count more
	Chunks   Kind = "chunks"   // Count chunks, a millisecond apart
	Answer   Kind = "answer"   // one answer of Count chunks
)

// Job is one measurement. The script peers read it too.
type Job struct {
	Kind     Kind   `json:"kind"`
	Client   Client `json:"client"`
	Sessions int    `json:"sessions,omitempty"`
	Count    int    `json:"count"`

	// Driver is the driver's command line, without its verb.
	Driver []string `json:"driver"`
	// Tools is the folder that `make tools` fills, and Scratch an empty one.
	Tools   string `json:"tools"`
	Scratch string `json:"scratch"`
	// Profile is a file for a CPU profile of the timed part, or empty.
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

	Large *LargeSample `json:"large,omitempty"`
}

// Run measures.
func (j Job) Run(ctx context.Context) (Sample, error) {
	switch j.Kind {
	case Click, Decoded, Undecoded:
		return j.calls(ctx)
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
	case ColdStart, Recovery, Standby, RealInput, RealCapture:
		return j.onDesktop(ctx)
	case OpenCode:
		return j.openCode(ctx)
	case Chunks, Answer:
		return j.stream(ctx)
	default:
		return Sample{}, fmt.Errorf("no job is of kind %q", j.Kind)
	}
}

// meter runs the timed part of a job, and fills in the totals.
func (j Job) meter(s *Sample, timed func() error) error {
	if j.Profile != "" {
		file, err := os.Create(j.Profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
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
	err := j.meter(&s, func() error {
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

func (j Job) calls(ctx context.Context) (Sample, error) {
	c, err := j.newClient(ctx)
	if err != nil {
		return Sample{}, err
	}
	defer c.close()
	s, err := c.open(ctx)
	if err != nil {
		return Sample{}, err
	}
	if j.Kind != Click {
		return j.repeat(func() error { return s.capture(ctx, j.Kind == Decoded) })
	}
	if err := s.capture(ctx, false); err != nil {
		return Sample{}, err
	}
	return j.repeat(func() error { return s.click(ctx) })
}
