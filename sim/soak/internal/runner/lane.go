package runner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// world is what one session works on. Its log is the truth.
type world interface {
	// drain passes on what has been logged since the last drain.
	drain(add func(history.Entry))
	// prepare plans a strike's faults, and withdraws those of long ago.
	prepare(s *nemesis.Strike)
	// suffer reports whether the act applies to this world.
	suffer(act nemesis.Act) bool
	heal()
	// running counts the engine's processes there, if the world can tell.
	running() int
	close() error
}

// client is the engine's side of a lane: a desktop session or a conversation.
type client interface {
	open(ctx context.Context) error
	do(ctx context.Context, call *history.Call) history.Result
	close(ctx context.Context) error
}

// lane is one caller, with its session, its world and its history.
type lane struct {
	recorder
	run       *run
	client    client
	generator *workload.Generator
	nemesis   *nemesis.Nemesis
	pacer     *rand.Rand

	calls      int
	blind      atomic.Bool // the last result asked for a capture
	stuck      atomic.Bool
	grantsLock sync.Mutex
	grants     []history.Grant // to revoke
}

// caller travels in a call's context, to the approver and the store.
type caller struct {
	lane *lane
	call *history.Call
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

// desk returns nil for a lane that talks to an agent.
func (l *lane) desk() *desktopClient {
	desk, _ := l.client.(*desktopClient)
	return desk
}

// work makes calls until it has made ops of them, or ctx ends.
func (l *lane) work(ctx context.Context, ops int) {
	for l.calls < ops && l.rest(ctx) {
		select {
		case l.run.turns <- struct{}{}:
		case <-ctx.Done():
			return
		}
		l.within("a step", func() { l.step(l.generator.Next(), l.nemesis.Next(), ops) })
		if <-l.run.turns; l.stuck.Load() {
			return
		}
	}
}

func (l *lane) rest(ctx context.Context) bool {
	if l.run.Pace > 0 {
		pause := 2 * l.pacer.Float64() * float64(l.run.Sessions) / l.run.Pace
		select {
		case <-time.After(time.Duration(pause * float64(time.Second))):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil && !l.stuck.Load()
}

// within gives up on the lane if do outlasts every timeout that could apply.
func (l *lane) within(what string, do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	limit := time.NewTimer(l.run.bound())
	defer limit.Stop()
	select {
	case <-done:
	case <-limit.C:
		l.giveUp(fmt.Errorf("%s did not end within %v", what, l.run.bound()))
	}
}

func (l *lane) giveUp(err error) {
	if err != nil {
		l.stuck.Store(true)
		l.record(history.Entry{Kind: history.Stuck, Note: err.Error()})
	}
}

func (l *lane) step(step workload.Step, strike nemesis.Strike, ops int) {
	if step.Revoke {
		l.revoke()
	}
	if step.Heed && l.blind.Load() && l.calls+1 < ops {
		l.call(l.numbered(l.generator.Look()))
	}
	l.world.prepare(&strike)
	if strike.Panic != "" {
		l.run.actors[strike.Panic].armed.Store(true)
	}
	var others sync.WaitGroup
	var undo func()
	if strike.After > 0 {
		others.Go(func() {
			time.Sleep(strike.After)
			undo = l.act(strike.Act)
		})
	} else if undoNow := l.act(strike.Act); undoNow != nil {
		undoNow()
	}
	calls := step.Calls[:min(len(step.Calls), ops-l.calls)]
	calls[0].Trouble = strike.Trouble
	for _, call := range calls[1:] {
		l.numbered(call)
		others.Go(func() { l.call(call) })
	}
	l.call(l.numbered(calls[0]))
	if others.Wait(); undo != nil {
		undo()
	}
}

func (l *lane) numbered(call *history.Call) *history.Call {
	l.calls++
	call.ID = l.calls
	return call
}

func (l *lane) call(call *history.Call) history.Result {
	ctx := context.WithValue(context.Background(), callerKey{}, caller{l, call})
	l.record(history.Entry{Kind: history.Invoked, Call: call})
	began := time.Now()
	if limit := call.Trouble.Deadline; limit > 0 {
		var cancel context.CancelFunc
		if call.ID%2 == 0 {
			ctx, cancel = context.WithTimeout(ctx, limit)
		} else {
			ctx, cancel = context.WithCancel(ctx)
			defer time.AfterFunc(limit, cancel).Stop()
		}
		defer cancel()
	}
	res := l.client.do(ctx, call)
	if res.Took = time.Since(began); ctx.Err() != nil && !res.OK {
		l.injected("caller_gives_up")
	}
	l.record(history.Entry{Kind: history.Returned, Call: call, Result: &res})
	if call.Action == m.Capture {
		l.blind.Store(!res.OK)
	} else if call.Action != history.Prompt && wantsCapture(&res) {
		l.blind.Store(true)
	}
	return res
}

func wantsCapture(res *history.Result) bool {
	return res.Outcome == m.Unknown || res.Outcome == m.Refused ||
		res.Code == m.CodeNoTarget || res.Code == m.CodeFreshStateRequired || res.Code == m.CodeElementNotFound
}

// act returns what must follow once no call is running, if anything.
func (l *lane) act(act nemesis.Act) (undo func()) {
	ctx := context.Background()
	desk := l.desk()
	switch {
	case act == "":
		return nil
	case act == nemesis.Pause && desk != nil:
		l.giveUp(desk.session.Pause(ctx))
		l.record(history.Entry{Kind: history.Paused})
		undo = func() {
			l.record(history.Entry{Kind: history.Resumed})
			l.giveUp(desk.session.Resume(ctx))
		}
	case act == nemesis.Idle:
		time.Sleep(l.run.idleTimeout())
	case act == nemesis.Reconfigure && desk != nil:
		desk.options.AgentCursor = new(desk.options.AgentCursor == nil || !*desk.options.AgentCursor)
		if desk.session.Configure(ctx, desk.options) != nil { // It may time out in the queue, as any call may.
			return nil
		}
	case act == nemesis.Pause || act == nemesis.Close || act == nemesis.Reconfigure:
		act = nemesis.Close
		l.giveUp(l.client.close(ctx))
		undo = func() {
			if desk == nil { // A turn that the close overtook has begun the conversation anew.
				l.giveUp(l.client.close(ctx))
			}
			l.record(history.Entry{Kind: history.Closed})
			l.giveUp(l.client.open(ctx))
		}
	case l.world.suffer(act):
	case !desk.signal(act, 2*l.run.CallTimeout):
		return nil
	}
	l.injected(string(act))
	return undo
}

// approve is the engine's approver. It writes a yes down before it gives it.
func approve(ctx context.Context, req m.ApprovalRequest) (m.Decision, error) {
	c := callerOf(ctx)
	if c.call == nil {
		return m.Decision{}, errInjected
	}
	yes := m.Decision{Answer: m.AnswerSession}
	if trouble := c.call.Trouble.Approver; trouble != "" {
		c.lane.injected("approver_" + trouble)
		switch trouble {
		case nemesis.Stalls:
			<-ctx.Done()
			return yes, nil
		case nemesis.Errs:
			return yes, errInjected
		case nemesis.Panics:
			panic(injectedPanic{})
		case nemesis.NobodyHome:
			return yes, approval.ErrUnavailable
		}
		return m.Decision{Answer: "yes please"}, nil
	}
	decision := c.call.Decision
	if decision.Answer != m.AnswerDeny && decision.Answer != m.AnswerTimeout {
		c.lane.granted(c.call, &req)
	}
	return decision, nil
}

func (l *lane) granted(call *history.Call, req *m.ApprovalRequest) {
	grant := history.Grant{Key: req.Key, Answer: call.Decision.Answer}
	if call.Decision.OnlyApp {
		grant.App = req.App
	}
	if req.Agent != "" {
		if grant.Key = strings.Replace(req.Key, req.Agent, workload.AnyAgent, 1); !call.Conversation {
			grant.Answer = m.AnswerOnce // Its session ends with the turn.
		}
	} else if grant.Answer != m.AnswerOnce {
		l.grantsLock.Lock()
		l.grants = append(l.grants, grant)
		l.grantsLock.Unlock()
	}
	l.record(history.Entry{Kind: history.Answered, Call: call, Grant: &grant})
}

func (l *lane) revoke() {
	l.grantsLock.Lock()
	grants := l.grants
	l.grants = nil
	l.grantsLock.Unlock()
	for _, grant := range grants {
		l.giveUp(l.desk().revoke(grant))
		l.record(history.Entry{Kind: history.Revoked, Grant: &grant})
	}
}

// recover ends the faults, and demands that the session works again. It takes
// many tries, because a loaded machine makes timeouts of its own.
func (l *lane) recover() {
	l.world.heal()
	var last history.Result
	limit := 20*l.run.CallTimeout + l.run.Slack
	for deadline := time.Now().Add(limit); !l.stuck.Load(); time.Sleep(l.run.CallTimeout / 4) {
		if time.Now().After(deadline) {
			l.giveUp(fmt.Errorf("the session did not work again within %v of the last fault: %s: %s", limit, string(last.Code), last.Message))
			return
		}
		l.within("a call after the last fault", func() {
			if l.desk() != nil {
				if last = l.call(l.numbered(l.generator.Look())); !last.OK {
					return
				}
			}
			last = l.call(l.numbered(l.generator.Proof()))
		})
		if l.stuck.Load() || last.OK {
			return
		}
	}
}

// lastCall is in flight when the engine closes. It calls ready just before it begins.
func (l *lane) lastCall(ready func()) {
	l.record(history.Entry{Kind: history.Closed})
	if l.giveUp(l.client.open(context.Background())); l.stuck.Load() {
		return
	}
	if l.desk() != nil {
		l.call(l.numbered(l.generator.Look()))
	}
	strike, call := l.nemesis.Linger(), l.numbered(l.generator.Proof())
	l.world.prepare(&strike)
	call.Trouble = strike.Trouble
	ready()
	l.call(call)
}
