// Package report holds what a soak found, and writes it as a table, as a
// history and as a timeline.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Counts are a run's totals so far.
type Counts struct {
	Ops        int           `json:"ops"`
	Faults     int           `json:"faults"` // that struck, not that were planned
	Violations int           `json:"violations"`
	Elapsed    time.Duration `json:"elapsed_ns"`
}

// Violation is one broken promise.
type Violation struct {
	Promise int    `json:"promise"` // from 1
	Name    string `json:"name"`
	Session string `json:"session,omitempty"`
	Message string `json:"message"`
}

func (v Violation) String() string {
	return fmt.Sprintf("promise %d (%s), %s: %s", v.Promise, v.Name, cmp.Or(v.Session, "engine"), v.Message)
}

// Percentiles describe a set of durations.
type Percentiles struct {
	Count int           `json:"count"`
	P50   time.Duration `json:"p50_ns"`
	P90   time.Duration `json:"p90_ns"`
	P99   time.Duration `json:"p99_ns"`
	Max   time.Duration `json:"max_ns"`
}

// PercentilesOf sorts sample, which was drawn from count durations.
func PercentilesOf(sample []time.Duration, count int, longest time.Duration) Percentiles {
	if len(sample) == 0 {
		return Percentiles{}
	}
	slices.Sort(sample)
	at := func(percent int) time.Duration { return sample[len(sample)*percent/100] }
	return Percentiles{count, at(50), at(90), at(99), longest}
}

// Deadlines say how closely calls kept to their callers' own.
type Deadlines struct {
	Reached int `json:"reached"` // calls that were running at their deadline
	// CallerLate is the longest that one of them went on after it.
	CallerLate time.Duration `json:"caller_late_ns"`
	// SchedulerLate is the longest that the machine held a goroutine up.
	SchedulerLate time.Duration `json:"scheduler_late_ns"`
}

// Sample is what the process held at one moment.
type Sample struct {
	At         time.Duration `json:"at_ns"`
	LiveHeap   int64         `json:"live_heap_bytes"`          // at the last collection
	Resident   int64         `json:"resident_bytes,omitempty"` // Linux only, as is Children
	Children   int           `json:"children,omitempty"`
	Goroutines int           `json:"goroutines"`
}

// Report is what a run found.
type Report struct {
	Seed     uint64 `json:"seed"`
	Mode     string `json:"mode"`
	Sessions int    `json:"sessions"`
	Counts
	// Effects counts what landed, by the desktops' and agents' own logs.
	Effects int `json:"effects"`
	// HalfClicks counts those that a real app got as a release alone, because a
	// driver had died with the button down.
	HalfClicks int `json:"half_clicks"`

	FaultsByKind map[string]int `json:"faults_by_kind"`
	Outcomes     map[string]int `json:"outcomes"`
	Codes        map[string]int `json:"codes"`
	// Recovery is the time from losing a driver to having another ready.
	Recovery  Percentiles `json:"recovery"`
	Deadlines Deadlines   `json:"deadlines"`
	// EventsMissed counts engine events that came too fast to be checked or timed.
	EventsMissed int      `json:"events_missed"`
	Samples      []Sample `json:"samples"`
	// Broken has the first violations.
	Broken []Violation `json:"broken,omitempty"`
}

// Evidence is the bulky part of what a run found.
type Evidence struct {
	// Histories has what led up to each of Report.Broken.
	Histories [][]history.Entry
	Tracks    []Track
}

// WriteTable writes r for a person to read.
func WriteTable(w io.Writer, r *Report) error {
	var text strings.Builder
	t := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, section := range []struct {
		title  string
		counts map[string]int
	}{{"Faults", r.FaultsByKind}, {"Outcomes", r.Outcomes}, {"Codes", r.Codes}} {
		_, _ = fmt.Fprintln(t, section.title)
		names := slices.Sorted(maps.Keys(section.counts))
		for row := range slices.Chunk(names, 3) {
			for _, name := range row {
				_, _ = fmt.Fprintf(t, "  %s\t%7d\t", name, section.counts[name])
			}
			_, _ = fmt.Fprintln(t)
		}
	}
	_ = t.Flush() // A Builder cannot fail.
	p, round := r.Recovery, func(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) }
	fmt.Fprintf(&text, "Recovery  %d times: p50 %v, p90 %v, p99 %v, max %v\n", p.Count, round(p.P50), round(p.P90), round(p.P99), round(p.Max))
	d := r.Deadlines
	fmt.Fprintf(&text, "Deadlines %d reached: the latest call ended %v after its own; the scheduler was up to %v late\n", d.Reached, round(d.CallerLate), round(d.SchedulerLate))
	if len(r.Samples) >= 4 {
		text.WriteString("Live heap at the end of each quarter, in MiB:")
		for quarter := 1; quarter <= 4; quarter++ {
			fmt.Fprintf(&text, " %.1f", float64(r.Samples[len(r.Samples)*quarter/4-1].LiveHeap)/(1<<20))
		}
		text.WriteString("\n")
	}
	if r.HalfClicks > 0 {
		fmt.Fprintf(&text, "%d clicks arrived as a release alone, after a driver had died with the button down\n", r.HalfClicks)
	}
	for _, v := range r.Broken {
		fmt.Fprintln(&text, "VIOLATION of", v)
	}
	fmt.Fprintf(&text, "\n%d operations, %d effects, %d faults, %d violations (%d sessions, %s, seed %d, %v)\n",
		r.Ops, r.Effects, r.Faults, r.Violations, r.Sessions, r.Mode, r.Seed, r.Elapsed.Round(time.Millisecond))
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteHistory writes JSON lines: each violation, then the entries that led to it.
func WriteHistory(w io.Writer, r *Report, e *Evidence) error {
	lines := []any{map[string]any{"version": 1, "seed": r.Seed, "mode": r.Mode}}
	for i, v := range r.Broken {
		lines = append(lines, map[string]any{"violation": v})
		for _, entry := range e.Histories[i] {
			lines = append(lines, entry)
		}
	}
	out := json.NewEncoder(w)
	for _, line := range lines {
		if err := out.Encode(line); err != nil {
			return err
		}
	}
	return nil
}
