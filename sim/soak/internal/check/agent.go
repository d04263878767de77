package check

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// turnsAway are the faults by which an agent answers a prompt with an error, having done nothing.
var turnsAway = []sim.AgentFault{sim.AgentError, sim.AgentForgetSession}

// turnedAway lets the session's latest prompt be sent again, as it is to a session that replaces a lost one.
func (c *Checker) turnedAway(session string) {
	for _, in := range c.inputs {
		if in.session == session && in.result == nil && in.landed == 0 {
			in.reads, in.session = in.reads-1, ""
		}
	}
}

// agent reads an event of the agent's log. An effect is named by its prompt's
// text, followed by the key that it needed, if any.
func (c *Checker) agent(e *sim.AgentEvent) {
	id := history.IDInText(e.Text)
	if e.Kind == sim.AgentPrompted {
		if in := c.read(id); in != nil {
			in.session = e.Session
		}
	}
	if e.Kind == sim.AgentFaulted && e.Method == "session/prompt" && slices.Contains(turnsAway, sim.AgentFault(e.Text)) {
		c.turnedAway(e.Session)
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
