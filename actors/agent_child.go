package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"
)

type stopAgent struct{ kill bool }

// agentChild is the actor of one agent process. It alone starts and reaps it.
type agentChild struct {
	agent     *Agent
	slot      *poolSlot // only a name here: its fields are the pool's
	workspace string

	stop context.CancelFunc
	kill chan struct{} // holds one, put there before stop is called
}

func newAgentChild(agent *Agent, slot *poolSlot) *agentChild {
	return &agentChild{agent: agent, slot: slot, workspace: slot.needs.workspace, kill: make(chan struct{}, 1)}
}

func (c *agentChild) receive(ctx actor.Context, msg any) {
	sys := c.agent.sys
	switch msg := msg.(type) {
	case *actor.Started:
		var life context.Context
		life, c.stop = context.WithCancel(sys.ctx)
		self := ctx.Self()
		sys.tasks.run("a process of agent "+c.agent.Name(), func() {
			sys.send(self, agentGone{c.slot, c.live(life, self)})
		})
	case stopAgent:
		if msg.kill {
			offer(c.kill, struct{}{})
		}
		c.stop()
	case agentReady:
		ctx.Send(ctx.Parent(), msg)
	case agentGone:
		ctx.Send(ctx.Parent(), msg)
		ctx.Stop(ctx.Self())
	case *actor.Stopping:
		c.stop()
	}
}

// live returns once the process has been reaped, with the reason that it ended.
func (c *agentChild) live(ctx context.Context, self *actor.PID) error {
	log := c.agent.sys.log.With("agent", c.agent.Name())
	process, err := c.agent.launcher.Start(ctx, c.workspace)
	if err != nil {
		return err
	}
	log.Debug("agent started", "pid", process.PID())
	c.agent.sys.send(self, agentReady{c.slot, process})
	select {
	case <-process.Done():
		// Its stderr may quote a prompt, so it goes to the caller and not here.
		log.Warn("agent was lost", "pid", process.PID())
		process.Kill()
	case <-ctx.Done():
		if len(c.kill) > 0 {
			process.Kill()
		} else {
			process.Stop()
		}
		log.Debug("agent stopped", "pid", process.PID())
	}
	return process.Err()
}
