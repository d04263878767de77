package runner

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

const (
	keptEntries = 100 // of each session's history
	keptTracks  = 40
	keptMarks   = 500 // on each track
)

// recorder puts one session's history in order, and passes it to the checker.
type recorder struct {
	session string
	tally   *tally
	world   world

	mu      sync.Mutex
	checker *check.Checker
	recent  []history.Entry // a ring, whose oldest is at next once it is full
	next    int
	tracked bool
	marks   []report.Mark
}

// record adds entries, after all that the world has logged so far.
func (r *recorder) record(entries ...history.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.world.drain(r.add)
	for _, e := range entries {
		r.add(e)
	}
}

func (r *recorder) injected(kind string) {
	r.record(history.Entry{Kind: history.Injected, Note: kind})
}

func (r *recorder) add(e history.Entry) {
	e.At = time.Since(r.tally.began)
	if len(r.recent) < keptEntries {
		r.recent = append(r.recent, history.Entry{})
	}
	kept := &r.recent[r.next]
	*kept, r.next = e, (r.next+1)%keptEntries
	r.count(kept)
	r.checker.Observe(kept)
}

func (r *recorder) count(e *history.Entry) {
	var fault string
	switch {
	case e.Kind == history.Returned:
		r.tally.result(e.Call, e.Result)
		r.mark(e.At-e.Result.Took, e.Result.Took, string(e.Result.Outcome), "%s: %s %s", e.Call.Action, e.Result.Outcome, e.Result.Code)
	case e.Kind == history.Injected:
		fault = e.Note
	case e.Event != nil && e.Event.Kind == sim.Faulted:
		fault = string(e.Event.Fault)
	case e.AgentEvent != nil && e.AgentEvent.Kind == sim.AgentFaulted:
		fault = "agent_" + e.AgentEvent.Text
	case e.Event != nil && e.Event.Kind == sim.Landed, e.AgentEvent != nil && e.AgentEvent.Kind == sim.AgentActed:
		r.tally.update(func(r *report.Report) {
			r.Effects++
			if e.Event != nil && e.Event.Text == releaseOnly {
				r.HalfClicks++
			}
		})
	}
	if fault != "" {
		r.tally.fault(fault)
		r.mark(e.At, 0, "fault", "%s", fault)
	}
}

func (r *recorder) mark(at, length time.Duration, class, format string, args ...any) {
	if r.tracked && len(r.marks) < keptMarks {
		r.marks = append(r.marks, report.Mark{At: at, Length: length, Class: class, Label: fmt.Sprintf(format, args...)})
	}
}

// violate is the checker's, so the lock is held.
func (r *recorder) violate(promise check.Promise, message string) {
	recent := slices.Concat(r.recent[r.next:], r.recent[:r.next])
	for i, e := range recent {
		if e.Event != nil && e.Event.Env != nil { // A history gets passed around, and this is the user's environment.
			recent[i].Event = new(*e.Event)
			recent[i].Event.Env = nil
		}
	}
	r.mark(time.Since(r.tally.began), 0, "violation", "%s", message)
	r.tally.violation(promise, r.session, message, recent)
}

func (r *recorder) track() report.Track {
	r.mu.Lock()
	defer r.mu.Unlock()
	return report.Track{Session: r.session, Marks: slices.Clone(r.marks)}
}
