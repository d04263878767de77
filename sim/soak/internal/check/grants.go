package check

import (
	"slices"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// grants are what the approver has given. It shares no code with the gate.
type grants struct {
	once     map[int][]string // keys, by call
	standing []history.Grant
	// expired covered a call that was cut short. Its input may yet be read from a
	// pipe, after they have gone.
	expired map[int][]history.Grant // by call
}

func (g *grants) add(call int, grant history.Grant) {
	if grant.Answer == messages.AnswerOnce {
		g.once[call] = append(g.once[call], grant.Key)
	} else if !slices.Contains(g.standing, grant) {
		g.standing = append(g.standing, grant)
	}
}

func (g *grants) revoke(grant history.Grant) {
	g.standing = slices.DeleteFunc(g.standing, func(held history.Grant) bool { return held == grant })
}

func (g *grants) endSession() {
	g.standing = slices.DeleteFunc(g.standing, func(held history.Grant) bool { return held.Answer == messages.AnswerSession })
}

func (g *grants) endCall(call *history.Call, res *history.Result) {
	if res.Outcome != messages.Unknown && !res.MayStillLand {
		delete(g.once, call.ID)
	} else if len(g.standing) > 0 {
		if g.expired == nil {
			g.expired = map[int][]history.Grant{}
		}
		g.expired[call.ID] = slices.Clone(g.standing)
	}
	delete(g.once, call.ID-memory)
	delete(g.expired, call.ID-memory)
}

// spend reports whether a call may use key on app, and uses up a "once".
func (g *grants) spend(call int, key, app string) bool {
	if i := slices.Index(g.once[call], key); i >= 0 {
		g.once[call] = slices.Delete(g.once[call], i, i+1)
		return true
	}
	covers := func(held history.Grant) bool { return held.Key == key && (held.App == "" || held.App == app) }
	return slices.ContainsFunc(g.standing, covers) || slices.ContainsFunc(g.expired[call], covers)
}

func (c *Checker) checkGrant(in *input, key, app string) {
	spend := func(call int) bool { return c.grants.spend(call, key, app) }
	switch {
	case in.approved: // It is being sent again after an ended session.
	case slices.Contains(c.rules.Deny, key):
		c.failf(NothingWithoutGrant, "input %d went ahead, though a rule denies %s", in.ID, key)
	case !c.rules.Bypass && !slices.Contains(c.rules.Allow, key) && !slices.ContainsFunc(append([]int{in.call}, in.retries...), spend):
		c.failf(NothingWithoutGrant, "input %d went ahead without a grant of %s", in.ID, key)
	}
	in.approved = true
}

// checkDeniedBatch holds a batch with a denied step to sending none of its steps.
func (c *Checker) checkDeniedBatch(call *history.Call) {
	denied := func(in history.Input) bool {
		return slices.Contains(c.rules.Deny, "cua:"+string(in.Action)+":"+string(in.Mode()))
	}
	if call.Action != messages.Batch || !slices.ContainsFunc(call.Inputs, denied) {
		return
	}
	for _, step := range call.Inputs {
		if in := c.inputs[step.ID]; in != nil && in.call == call.ID && in.approved {
			c.failf(NothingWithoutGrant, "input %d went ahead, though a rule denies a step of its batch", in.ID)
		}
	}
}
