package supervisor

import (
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Strategy is an actor.SupervisorStrategy with a windowed budget for each
// child. It stands in for protoactor's "exponential" strategy, which is
// linear, has no cap, and can revive an actor that is stopping.
//
// A child whose budget is spent stays suspended for the cool-down and then
// goes on. It is never stopped for good, since callers still hold its address.
type Strategy struct {
	policy    Policy
	directive actor.Directive

	mu       sync.Mutex // timers fire outside the parent actor
	children map[string]*record
	closed   bool
}

type record struct {
	budget budget
	failed time.Time
	timer  *time.Timer
}

var _ actor.SupervisorStrategy = (*Strategy)(nil)

// Restart returns a Strategy that restarts a child, stopping the child's own
// children first.
func Restart(policy Policy) *Strategy {
	return &Strategy{policy: policy, directive: actor.RestartDirective}
}

// Resume returns a Strategy that lets a child go on with its state. It suits
// an actor whose state is a list of waiting callers, which must not be lost.
func Resume(policy Policy) *Strategy {
	return &Strategy{policy: policy, directive: actor.ResumeDirective}
}

// Stop returns a Strategy that stops a child. It suits an actor that lives for
// one task, and whose parent counts the loss in a budget of its own.
func Stop() *Strategy { return &Strategy{directive: actor.StopDirective} }

// HandleFailure implements actor.SupervisorStrategy.
func (s *Strategy) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	revive := parent.ResumeChildren
	if s.directive == actor.RestartDirective {
		revive = parent.RestartChildren
	}
	if act := s.decide(child, revive, parent.StopChildren); act != nil {
		act(child)
	}
}

// decide returns what to do with child now, or nil if a timer will do it.
func (s *Strategy) decide(child *actor.PID, revive, stop func(...*actor.PID)) func(...*actor.PID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.directive == actor.StopDirective {
		return stop
	}
	now := time.Now()
	r := s.recordOf(child.Id, now)
	var decision Decision
	r.budget, decision = r.budget.fail(now, nil)
	r.failed = now
	if decision.Delay == 0 {
		return revive
	}
	r.timer = time.AfterFunc(decision.Delay, func() {
		s.mu.Lock()
		closed := s.closed
		s.mu.Unlock()
		if !closed {
			revive(child)
		}
	})
	return nil
}

// recordOf forgets the children that have been quiet for a whole window, which
// is all the success that a Strategy gets to see.
func (s *Strategy) recordOf(id string, now time.Time) *record {
	p := s.policy.withDefaults()
	for other, r := range s.children {
		if now.Sub(r.failed) > p.Window+p.CoolDown {
			delete(s.children, other)
		}
	}
	if s.children[id] == nil {
		if s.children == nil {
			s.children = map[string]*record{}
		}
		s.children[id] = &record{budget: newBudget(s.policy)}
	}
	return s.children[id]
}

// Close cancels the delayed restarts. Call it when the parent is stopping.
func (s *Strategy) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, r := range s.children {
		if r.timer != nil {
			r.timer.Stop()
		}
	}
	s.children = nil
}
