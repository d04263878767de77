package worker

import (
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// Batch returns the progress of the batch that the session with this scope is running, or nil.
func (s *Shared) Batch(scope string) *messages.BatchProgress {
	stored, _ := s.batches.Load(scope)
	progress, _ := stored.(*messages.BatchProgress)
	return progress
}

// beginBatch tells those who watch of the command's batch, if it has one, until end.
func (w *Worker) beginBatch() (end func()) {
	if w.Command.Plan.Kind != messages.Batch {
		return func() {}
	}
	progress := &messages.BatchProgress{CallID: w.Command.CallID, Times: []time.Time{time.Now()}}
	for i := range w.Command.Plan.Plans {
		progress.Actions = append(progress.Actions, w.Command.Plan.Plans[i].Kind)
	}
	w.batches.Store(w.Scope, progress)
	return func() { w.batches.Delete(w.Scope) }
}

// noteStep keeps a step for the reply, and adds it to a batch's progress. That is
// replaced and never changed, since others may be reading it.
func (w *Worker) noteStep(step messages.Step) {
	w.steps = append(w.steps, step)
	earlier := w.Batch(w.Scope)
	if earlier == nil {
		return
	}
	step.Again, step.Element, step.ToElement = nil, clone(step.Element), clone(step.ToElement)
	w.entered().Mask().All(&step)
	progress := *earlier
	progress.Done, progress.Times = append(slices.Clip(earlier.Done), step), append(slices.Clip(earlier.Times), time.Now())
	w.batches.Store(w.Scope, &progress)
}

func clone(e *messages.Element) *messages.Element {
	if e == nil {
		return nil
	}
	return new(*e)
}
