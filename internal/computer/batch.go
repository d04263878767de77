package computer

import (
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Batch(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.IdempotencyKey == "" {
		return t.runSteps(ctx, p.Plans), nil
	}
	entry := m.JournalEntry{Action: string(m.Batch), IdempotencyKey: p.IdempotencyKey}
	return t.journaled(ctx, entry, p.Fingerprint(), func() m.Result { return t.runSteps(ctx, p.Plans) })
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
