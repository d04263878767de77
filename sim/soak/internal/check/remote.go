package check

import (
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// What follows holds only under Rules.Remote, where a reply can be lost. The
// caller is then told unknown of an input whose node may know better.

// crossed reports whether an input was on its way when an earlier one was given
// up as unknown. The node may rightly carry it out, knowing the earlier outcome.
func (c *Checker) crossed(in *input) bool {
	return c.rules.Remote && in.askedAt < c.observations.staleAt
}

// retry notes a repeat under an idempotency key. That may send the input if the
// first call ended unknown and has not landed, since the first may never have
// claimed the key. Between them they may still land only once.
func (c *Checker) retry(in *input, call *history.Call) {
	if !c.rules.Remote || in.result == nil || in.result.Outcome != messages.Unknown || in.landed > 0 {
		return
	}
	in.retries = append(in.retries, call.ID)
	in.askedAt, in.sentAt = c.now, 0
}

// retried takes the result of a repeat that was allowed to send its input.
func (c *Checker) retried(in *input, call *history.Call, res *history.Result) {
	if res.OK && in.landed == 0 {
		c.failf(EveryCallEnds, "call %d reported input %d as delivered, and it did not land", call.ID, in.ID)
	}
	if res.MayStillLand {
		in.result = new(*in.result)
		in.result.MayStillLand = true
	}
}

// checkReplay takes the result of a call whose key no earlier call has used up.
// A node that is cut off from etcd cannot free a key, so a repeat of a call that
// did nothing may be told unknown, and the next repeat may send the input.
func (c *Checker) checkReplay(in *input, call *history.Call, res *history.Result) {
	switch {
	case !c.rules.Remote || !res.Replayed:
	case in.repeat && res.Outcome == messages.Unknown:
		in.free = true
	default:
		c.failf(ResultsAreTrue, "call %d was answered as the repeat of a call that was %s, and there was none", call.ID, res.Outcome)
	}
}

// refused notes that a driver has turned an input away, which frees its key.
func (c *Checker) refused(e *sim.Event) {
	if in := c.inputs[idOf(e)]; in != nil && c.rules.Remote && in.keyed {
		in.refusals++
	}
}

// formerDesktop takes an event of a desktop that the session has left. What the
// caller sees now has no bearing on it, but its inputs count as any others do.
func (c *Checker) formerDesktop(e *sim.Event) {
	if _, isInput := inputTools[e.Tool]; !isInput || e.Kind != sim.Requested && e.Kind != sim.Landed {
		if e.Kind == sim.Refused || e.Kind == sim.Started {
			c.desktop(e)
		}
		return
	}
	in := c.inputs[idOf(e)]
	if e.Kind == sim.Requested || c.rules.EffectsOnly {
		in = c.read(idOf(e))
	}
	if in != nil && e.Kind == sim.Landed {
		c.land(in)
		in.overtook = "Close had returned"
		c.checkLanding(in)
	}
}
