package tree

import "github.com/asynkron/protoactor-go/actor"

// Context is what an actor may do while it handles a message.
type Context struct {
	inner actor.Context
	guard *guard
	// traced is false for protoactor's own messages, such as Stopping, whose
	// handlers have to run to their end.
	traced bool
}

// Self is the actor's own address, which a restart keeps.
func (c Context) Self() *actor.PID { return c.inner.Self() }

// Parent is the address of the actor's supervisor.
func (c Context) Parent() *actor.PID { return c.inner.Parent() }

// Tree is for the goroutines that an actor starts, which may not use its Context.
func (c Context) Tree() *Tree { return c.guard.tree }

// Send sends a message.
func (c Context) Send(to *actor.PID, msg any) {
	if c.traced {
		c.guard.trace("send ", msg)
	}
	c.inner.Send(to, msg)
}

// Spawn starts a child. produce is called again at each restart, so whatever
// must outlive one is a variable that it refers to.
func (c Context) Spawn(name string, produce func() Actor) *actor.PID {
	c.step("spawn")
	return c.inner.Spawn(c.guard.tree.props(name, produce))
}

// Stop stops a child, or the actor itself.
func (c Context) Stop(pid *actor.PID) {
	c.step("stop")
	c.inner.Stop(pid)
}

// Fail hands the actor to its supervisor, as a panic does. It gets no further
// message until the supervisor has decided.
func (c Context) Fail(cause error) {
	if supervised, ok := c.inner.(actor.Supervisor); ok {
		supervised.EscalateFailure(cause, nil)
	}
}

func (c Context) step(step string) {
	if c.traced {
		c.guard.tree.Step(c.guard.name, step)
	}
}
