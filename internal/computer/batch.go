package computer

import (
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Batch(ctx context.Context, p *action.Plan) (m.Result, error) {
	steps := make([]*input, len(p.Plans))
	for i := range steps {
		row, err := action.Find(p.Plans[i].Kind)
		if err != nil {
			return m.Result{}, err
		}
		steps[i] = newInput(&p.Plans[i], row, false)
	}
	run := func() m.Result {
		if i, err := t.firstForbidden(ctx, steps); err != nil {
			res := Failed(m.Batch, err)
			res.Message = fmt.Sprintf("%s (step %d of %d; no step was run)", res.Message, i+1, len(steps))
			return res
		}
		if refusal := t.held.refusal(); refusal != nil { // It had waited since the last call, which the steps build on.
			res := Failed(m.Batch, refusal)
			res.Message += " (no step was run)"
			return res
		}
		return t.runSteps(ctx, p.Plans)
	}
	if p.IdempotencyKey == "" {
		return run(), nil
	}
	aim := t.aimOfSteps(steps)
	entry := m.JournalEntry{Action: string(m.Batch), App: aim.app, IdempotencyKey: p.IdempotencyKey}
	return t.journaled(ctx, entry, p.Fingerprint(), aim, run)
}

// firstForbidden finds a step that a hard block or a deny rule is sure to stop,
// so that a batch which cannot finish does not start.
func (t *Tool) firstForbidden(ctx context.Context, steps []*input) (index int, refusal error) {
	captured, onScreen := t.View.capture, t.View.onScreen()
	for i, in := range steps {
		if in.row.Effect == action.Changes {
			if goesToScreen(in.Plan, onScreen) {
				in = newInput(in.Plan, in.row, true)
			}
			if err := in.checkBlocks(t.OS); err != nil {
				return i, err
			}
			if key := t.deniedKey(in, captured); key != "" {
				return i, t.refuseKey(ctx, key, in.Kind)
			}
		}
		if movesTarget(in) {
			onScreen = in.Kind == m.Capture && action.MeansScreen(in.App)
		}
		if movesTarget(in) || in.CaptureAfter {
			captured = nil // Later steps name the elements of a capture that is yet to come.
		}
	}
	return 0, nil
}

func movesTarget(in *input) bool {
	return in.row.Target == action.ChoosesTarget || in.Kind == m.Navigate || in.Kind == m.LaunchApp && in.CaptureAfter
}

// aimOfSteps is the aim of the first input, unless a step before it names its own window.
func (t *Tool) aimOfSteps(steps []*input) (first aim) {
	for _, in := range steps {
		if movesTarget(in) && (in.App != "" || in.PID != 0 || in.BundleID != "") {
			break
		}
		if in.row.Effect == action.Changes && in.row.Target == action.UsesTarget {
			first = t.aimedAt(in)
			break
		}
	}
	return first
}

// runSteps gives the batch an outcome that says whether all of it may be
// repeated: once any input has landed, it is never not_sent or refused.
func (t *Tool) runSteps(ctx context.Context, steps []action.Plan) m.Result {
	res := m.Result{OK: true, Outcome: m.Delivered}
	landed := false
	for i := range steps {
		step := t.Run(ctx, &steps[i])
		res.Steps = append(res.Steps, step)
		if step.OK {
			landed = landed || !looksOnly(step.Action)
			continue
		}
		res.OK, res.Code, res.Cause, res.NextStep, res.MayStillLand = false, step.Code, step.Cause, step.NextStep, step.MayStillLand
		res.Message = fmt.Sprintf("%s (step %d of %d; the batch stopped there)", step.Message, i+1, len(steps))
		res.Outcome, res.Effect, res.Verdict = step.Outcome, step.Effect, step.Verdict
		if landed && step.Outcome != m.Unknown {
			res.Outcome, res.Effect = m.Delivered, m.EffectPartial
			res.Verdict = m.Verdict{Decision: m.VerdictVerify, Hint: "The earlier steps landed. Go on from the one that failed, and do not repeat the batch."}
		}
		break
	}
	return res
}

// AskPerson is never reached: the session takes such a call before its queue, and no batch may hold one.
func (performer) AskPerson(context.Context, *action.Plan) (m.Result, error) {
	return m.Result{}, surface.NotSent(m.CodeInvalidAction, "ask_person must be a call of its own")
}
