package runner

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// caller makes the calls of one session. It has that session's world and history.
type caller struct {
	recorder
	run       *run
	client    client
	generator *workload.Generator
	nemesis   *nemesis.Nemesis
	pacer     *rand.Rand

	calls       int
	mustCapture atomic.Bool // the last result asked for a capture
	stuck       atomic.Bool

	grantsLock  sync.Mutex
	grants      []history.Grant // to revoke
	grantWrites int             // that the store has not finished
}

// origin travels in a call's context, to the approver and the store.
type origin struct {
	caller *caller
	call   *history.Call
	always *atomic.Pointer[history.Grant] // the last lasting grant that the approver gave this call
}

type originKey struct{}

func originOf(ctx context.Context) origin {
	o, _ := ctx.Value(originKey{}).(origin)
	return o
}

// desk returns nil for a caller that talks to an agent.
func (c *caller) desk() *desktopClient {
	desk, _ := c.client.(*desktopClient)
	return desk
}

// work makes calls until it has made ops of them, or ctx ends.
func (c *caller) work(ctx context.Context, ops int) {
	for c.calls < ops && c.pace(ctx) {
		select {
		case c.run.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		c.within("a step", func() { c.step(c.generator.Next(), c.nemesis.Next(), ops) })
		<-c.run.slots
	}
}

func (c *caller) pace(ctx context.Context) bool {
	if c.run.Pace > 0 {
		pause := 2 * c.pacer.Float64() * float64(c.run.Sessions) / c.run.Pace
		select {
		case <-time.After(time.Duration(pause * float64(time.Second))):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil && !c.stuck.Load()
}

// within gives up on the caller if do outlasts every timeout that could apply.
func (c *caller) within(what string, do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	limit := time.NewTimer(c.run.bound())
	defer limit.Stop()
	select {
	case <-done:
	case <-limit.C:
		c.abandonOn(fmt.Errorf("%s did not end within %v", what, c.run.bound()))
	}
}

func (c *caller) abandonOn(err error) {
	if err != nil {
		c.stuck.Store(true)
		c.record(history.Entry{Kind: history.Stuck, Note: err.Error()})
	}
}

func (c *caller) step(step workload.Step, plan nemesis.Plan, ops int) {
	if remote := c.remote(); remote != nil {
		if remote.ready() != nil {
			return
		}
		remote.trim(&plan)
	}
	if step.Revoke {
		c.revoke()
	}
	if step.CaptureIfAsked && c.mustCapture.Load() && c.calls+1 < ops {
		c.call(c.numbered(c.generator.Recapture()))
	}
	c.changeApp(context.Background(), step.Calls[0].Before)
	c.world.prepare(&plan)
	c.disturbShared(&plan)
	var others sync.WaitGroup
	var undo func()
	if plan.After > 0 {
		others.Go(func() {
			time.Sleep(plan.After)
			undo = c.act(plan.Act)
		})
	} else if undoNow := c.act(plan.Act); undoNow != nil {
		undoNow()
	}
	calls := step.Calls[:min(len(step.Calls), ops-c.calls)]
	calls[0].Trouble = plan.Trouble
	for _, call := range calls[1:] {
		c.numbered(call)
		others.Go(func() { c.call(call) })
	}
	c.call(c.numbered(calls[0]))
	others.Wait()
	if undo != nil {
		undo()
	}
	if plan.ThenPause {
		c.act(nemesis.Pause)()
	}
}

func (c *caller) changeApp(ctx context.Context, how history.Change) {
	if w, isTill := c.world.(*tillWorld); isTill && how != "" && w.change(ctx, how) {
		c.injected(string(how))
	}
}

// disturbShared sets off the faults that may hit any session.
func (c *caller) disturbShared(plan *nemesis.Plan) {
	c.run.probes.arm(plan.Panic)
	if c.run.lockStore(plan.LockStore) {
		c.injected("store_locked")
	}
	if c.run.logOutage.begin(plan.BlockLog) {
		c.injected("log_blocked")
	}
}

func (c *caller) numbered(call *history.Call) *history.Call {
	c.calls++
	call.ID = c.calls
	return call
}

func (c *caller) call(call *history.Call) history.Result {
	ctx := context.WithValue(context.Background(), originKey{}, origin{c, call, new(atomic.Pointer[history.Grant])})
	c.record(history.Entry{Kind: history.Invoked, Call: call})
	began := time.Now()
	ctx, cancel := withDeadlineOf(ctx, call)
	defer cancel()
	res := c.client.do(ctx, call)
	res.Took = cmp.Or(res.Took, time.Since(began)) // A fleet's gate, or a till's client, has timed it already.
	if ctx.Err() != nil && !res.OK {
		c.injected("caller_gives_up")
	}
	c.record(history.Entry{Kind: history.Returned, Call: call, Result: &res})
	if call.Action == m.Capture {
		c.mustCapture.Store(!res.OK)
	} else if call.Action != history.Prompt && wantsCapture(&res) {
		c.mustCapture.Store(true)
	}
	return res
}

// withDeadlineOf has every other call that runs out of time cancelled instead.
func withDeadlineOf(ctx context.Context, call *history.Call) (context.Context, context.CancelFunc) {
	limit := call.Trouble.Deadline
	switch {
	case limit == 0:
		return ctx, func() {}
	case call.ID%2 == 0:
		return context.WithTimeout(ctx, limit)
	}
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(limit, cancel)
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

func wantsCapture(res *history.Result) bool {
	return res.Outcome == m.Unknown || res.Outcome == m.Refused || res.Code == m.CodeTargetChanged ||
		res.Code == m.CodeNoTarget || res.Code == m.CodeFreshStateRequired || res.Code == m.CodeElementNotFound
}
