package supervisor

import (
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Replacer is the actor.SupervisorStrategy for children that each stand for one
// process. A child fails when its process dies, when it is distrusted, or when
// it panics. The Replacer stops it, which reaps the process, and decides
// whether and when another may take its place.
//
// The children share one budget, since each is the successor of the last. Only
// their parent may use a Replacer, from inside its own actor.
type Replacer struct {
	budget budget
	tell   func(Failure)
}

// Failure tells a parent that a child failed, and what is to follow.
type Failure struct {
	Child *actor.PID
	Cause error
	Decision
}

var _ actor.SupervisorStrategy = (*Replacer)(nil)

// Replace returns a Replacer that calls tell with each decision, before it
// stops the child. tell must not block.
func Replace(policy Policy, tell func(Failure)) *Replacer {
	return &Replacer{budget: newBudget(policy), tell: tell}
}

// HandleFailure implements actor.SupervisorStrategy.
func (r *Replacer) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	cause, ok := reason.(error)
	if !ok {
		cause = fmt.Errorf("a panic of type %T", reason) // Its value could quote typed text.
	}
	var decision Decision
	r.budget, decision = r.budget.fail(time.Now(), cause)
	r.tell(Failure{Child: child, Cause: cause, Decision: decision})
	parent.StopChildren(child)
}

// Succeed notes that a child did useful work, so the next replacement is immediate.
func (r *Replacer) Succeed() { r.budget = r.budget.succeed() }
