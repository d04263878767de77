package check

import (
	"strings"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// agent reads an event of the agent's log. An effect is named by its prompt's
// text, followed by the key that it needed, if any.
func (c *Checker) agent(e *sim.AgentEvent) {
	id := history.IDInText(e.Text)
	if e.Kind == sim.AgentPrompted {
		c.read(id)
	}
	if e.Kind != sim.AgentActed {
		return
	}
	in := c.inputs[id]
	if in == nil {
		c.failf(AtMostOnce, "the agent acted on a prompt (%d) that no recent call asked for", id)
	} else if at := strings.Index(e.Text, "acp:"); at >= 0 {
		c.checkGrant(in, e.Text[at:], "")
	} else {
		c.land(in)
	}
}

// checkAnswer sees that an answer holds no words of another turn.
func (c *Checker) checkAnswer(call *history.Call, res *history.Result) {
	if others := strings.ReplaceAll(res.Message, call.Inputs[0].Text(), ""); res.OK && strings.Contains(others, history.Marker) {
		c.failf(EveryCallEnds, "call %d was given another turn's answer: %q", call.ID, res.Message)
	}
}
