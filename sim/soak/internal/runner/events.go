package runner

import (
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// watch looks for secrets in an engine's events, and times its recoveries.
func (r *run) watch(events <-chan messages.Event) {
	lost := map[string]time.Time{}
	for e := range events {
		r.findSecrets("an event", e.Reason, e.Action, e.Key, string(e.Code), string(e.Answer))
		since, waiting := lost[e.Session]
		switch {
		case e.Kind == messages.EventMissed:
			clear(lost)
			r.tally.update(func(r *report.Report) { r.EventsMissed += e.Missed })
		case e.State == messages.StateSuspect && !waiting:
			lost[e.Session] = e.Time
		case e.State == messages.StateReady && waiting:
			r.tally.recovered(e.Time.Sub(since))
			delete(lost, e.Session)
		case e.State == messages.StateClosed, e.State == messages.StateIdle, e.State == messages.StateFailed:
			delete(lost, e.Session) // The next driver waits for a caller.
		}
	}
}
