package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// recover ends the faults, and demands that the session works again. It takes
// many tries, because a loaded machine makes timeouts of its own.
func (c *caller) recover() {
	c.world.heal()
	var last history.Result
	limit := 20*c.run.CallTimeout + c.run.Slack
	for deadline := time.Now().Add(limit); !c.stuck.Load(); time.Sleep(c.run.CallTimeout / 4) {
		if time.Now().After(deadline) {
			c.abandonOn(fmt.Errorf("the session did not work again within %v of the last fault: %s: %s", limit, string(last.Code), last.Message))
			return
		}
		c.within("a call after the last fault", func() {
			if remote := c.remote(); remote != nil {
				if err := remote.ready(); err != nil {
					last = history.Result{Code: codeNotOpened, Message: err.Error()}
					return
				}
			}
			if c.desk() != nil || c.remote() != nil {
				last = c.call(c.numbered(c.generator.Recapture()))
				if !last.OK {
					return
				}
			}
			last = c.call(c.numbered(c.generator.HealthCheck()))
		})
		if c.stuck.Load() || last.OK {
			return
		}
	}
}

// lastCall is in flight when the engine closes. It calls ready just before it begins.
func (c *caller) lastCall(ready func()) {
	c.record(history.Entry{Kind: history.Closed})
	c.abandonOn(c.client.open(context.Background()))
	if c.stuck.Load() {
		return
	}
	if c.desk() != nil {
		c.call(c.numbered(c.generator.Recapture()))
	}
	plan, call := c.nemesis.Slow(), c.numbered(c.generator.HealthCheck())
	c.world.prepare(&plan)
	call.Trouble = plan.Trouble
	ready()
	c.call(call)
}
