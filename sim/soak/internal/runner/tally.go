package runner

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// What a run keeps is bounded, so that any growth in memory is the engine's.
const (
	keptViolations = 20
	keptRecoveries = 10_000
	keptSamples    = 64
)

// tally builds the report.
type tally struct {
	began time.Time
	halt  func() // ends the workload at the first violation

	mu         sync.Mutex
	report     report.Report
	evidence   report.Evidence
	recoveries []time.Duration // a uniform sample
}

func (t *tally) update(change func(*report.Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

func (t *tally) counts() (counts report.Counts) {
	t.update(func(r *report.Report) { counts = r.Counts })
	counts.Elapsed = time.Since(t.began)
	return counts
}

func (t *tally) fault(kind string) {
	t.update(func(r *report.Report) {
		r.Faults++
		r.FaultsByKind[kind]++
	})
}

func (t *tally) result(call *history.Call, res *history.Result) {
	t.update(func(r *report.Report) {
		r.Ops++
		if limit := call.Trouble.Deadline; limit > 0 && res.Took >= limit {
			r.Deadlines.Reached++
			r.Deadlines.CallerLate = max(r.Deadlines.CallerLate, res.Took-limit)
		}
		r.Outcomes[string(res.Outcome)]++
		if res.Code != "" {
			r.Codes[string(res.Code)]++
		}
	})
}

func (t *tally) violation(promise check.Promise, session, message string, recent []history.Entry) {
	t.halt()
	t.update(func(r *report.Report) {
		r.Violations++
		if len(r.Broken) < keptViolations {
			r.Broken = append(r.Broken, report.Violation{Promise: int(promise), Name: promise.String(), Session: session, Message: message})
			t.evidence.Histories = append(t.evidence.Histories, recent)
		}
	})
}

func (t *tally) recovered(took time.Duration) {
	t.update(func(r *report.Report) {
		r.Recovery.Count++
		r.Recovery.Max = max(r.Recovery.Max, took)
		if len(t.recoveries) < keptRecoveries {
			t.recoveries = append(t.recoveries, took)
		} else if i := rand.IntN(r.Recovery.Count); i < keptRecoveries {
			t.recoveries[i] = took
		}
	})
}

// sample notes what the process holds, and reports whether it has thinned the
// samples out, after which they should come half as often.
func (t *tally) sample() (thinned bool) {
	now := measure()
	now.At = time.Since(t.began)
	t.update(func(r *report.Report) {
		r.Samples = append(r.Samples, now)
		thinned = len(r.Samples) == keptSamples
		if thinned {
			for i := range keptSamples / 2 {
				r.Samples[i] = r.Samples[2*i+1]
			}
			r.Samples = r.Samples[:keptSamples/2]
		}
	})
	return thinned
}

// finish returns copies, since a call that is stuck may yet return.
func (t *tally) finish() (report.Report, report.Evidence) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, evidence := t.report, t.evidence
	r.Elapsed, r.Recovery = time.Since(t.began), report.PercentilesOf(t.recoveries, r.Recovery.Count, r.Recovery.Max)
	r.Broken, evidence.Histories = slices.Clone(r.Broken), slices.Clone(evidence.Histories)
	t.report.FaultsByKind, t.report.Outcomes, t.report.Codes = map[string]int{}, map[string]int{}, map[string]int{}
	return r, evidence
}
