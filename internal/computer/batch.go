package computer

import (
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Batch(ctx context.Context, p *action.Plan) (m.Result, error) {
	steps := make([]*change, len(p.Plans))
	for i := range steps {
		row, err := action.Find(p.Plans[i].Kind)
		if err != nil {
			return m.Result{}, err
		}
		steps[i] = &change{Plan: &p.Plans[i], row: row}
	}
	run := func() m.Result {
		if i, err := t.firstForbidden(ctx, steps); err != nil {
			res := Failed(m.Batch, err)
			res.Message = fmt.Sprintf("%s (step %d of %d; no step was run)", res.Message, i+1, len(steps))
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
func (t *Tool) firstForbidden(ctx context.Context, steps []*change) (index int, refusal error) {
	captured, onScreen := t.View.capture, t.View.onScreen()
	for i, c := range steps {
		if c.row.Effect == action.Changes {
			if goesToScreen(c.Plan, onScreen) {
				c = &change{Plan: c.Via(m.Foreground), row: c.row, onScreen: &screenAim{}}
			}
			if err := c.checkBlocks(t.OS); err != nil {
				return i, err
			}
			if key := t.deniedKey(c, captured); key != "" {
				return i, t.refuseKey(ctx, key, c.Kind)
			}
		}
		if movesTarget(c) {
			onScreen = c.Kind == m.Capture && action.MeansScreen(c.App)
		}
		if movesTarget(c) || c.CaptureAfter {
			captured = nil // Later steps name the elements of a capture that is yet to come.
		}
	}
	return 0, nil
}

func movesTarget(c *change) bool {
	return c.row.Target == action.ChoosesTarget || c.Kind == m.LaunchApp && c.CaptureAfter
}

// aimOfSteps is the aim of the first input, unless a step before it names its own window.
func (t *Tool) aimOfSteps(steps []*change) (first aim) {
	for _, c := range steps {
		if movesTarget(c) && (c.App != "" || c.PID != 0 || c.BundleID != "") {
			break
		}
		if c.row.Effect == action.Changes && c.row.Target == action.UsesTarget {
			first = t.aimedAt(c)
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
	return m.Result{}, notSent(m.CodeInvalidAction, "ask_person must be a call of its own")
}
