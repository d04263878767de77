// Package supervisor decides every restart, delay and give-up. A Replacer
// supervises the actors that stand for a driver or an agent, and a Strategy the
// others. Both count failures in a budget.
package supervisor

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// ErrPermanent marks a failure that no restart can mend, such as a missing
// binary. A budget gives up at once on a cause that matches it.
var ErrPermanent = errors.New("permanent failure")

// Policy bounds restarts. A zero field takes its default.
type Policy struct {
	// MaxRestarts is how many restarts are allowed within Window, and how many
	// in a row without a success between them. Default: 10.
	MaxRestarts int
	// Window is how long a failure counts. Default: 30 s.
	Window time.Duration
	// InitialDelay precedes the second restart in a row, and doubles for each
	// further one. The first is immediate. Default: 50 ms.
	InitialDelay time.Duration
	// MaxDelay caps the delay. Default: 1 s.
	MaxDelay time.Duration
	// CoolDown is how long after giving up a new attempt is refused. Default: 5 s.
	CoolDown time.Duration
}

// Decision is what to do about one failure.
type Decision struct {
	// Restart is false when the budget is spent or the cause is permanent.
	Restart bool
	// Delay precedes the restart. After a give-up it is the cool-down.
	Delay time.Duration
}

// budget counts the failures of one child. It is an immutable value that never
// reads the clock, so it can be part of a pure state machine. The zero budget
// has the default Policy.
type budget struct {
	policy   Policy
	failures []time.Time // those within the window, oldest first
	streak   int         // failures since the last success
}

// newBudget returns an unspent budget.
func newBudget(policy Policy) budget { return budget{policy: policy} }

// fail counts a failure at time now. After a give-up the budget is whole again,
// for the attempt that follows the cool-down.
func (b budget) fail(now time.Time, cause error) (budget, Decision) {
	p := b.policy.withDefaults()
	b.failures = slices.DeleteFunc(append(slices.Clone(b.failures), now), func(at time.Time) bool {
		return now.Sub(at) >= p.Window
	})
	b.streak++
	// The streak catches failures too slow to fill the window, such as wedged starts.
	if errors.Is(cause, ErrPermanent) || max(len(b.failures), b.streak) > p.MaxRestarts {
		return newBudget(b.policy), Decision{Delay: p.CoolDown}
	}
	return b, Decision{Restart: true, Delay: p.delay(b.streak)}
}

// succeed notes that the child did useful work, so the next restart is
// immediate. Earlier failures still count within the window.
func (b budget) succeed() budget {
	b.streak = 0
	return b
}

func (p Policy) withDefaults() Policy {
	return Policy{
		MaxRestarts:  cmp.Or(p.MaxRestarts, 10),
		Window:       cmp.Or(p.Window, 30*time.Second),
		InitialDelay: cmp.Or(p.InitialDelay, 50*time.Millisecond),
		MaxDelay:     cmp.Or(p.MaxDelay, time.Second),
		CoolDown:     cmp.Or(p.CoolDown, 5*time.Second),
	}
}

func (p Policy) delay(streak int) time.Duration {
	delays := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(min(p.InitialDelay, p.MaxDelay)), backoff.WithMaxInterval(p.MaxDelay),
		backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0), backoff.WithMaxElapsedTime(0))
	var delay time.Duration
	for n := 1; n < streak && delay < p.MaxDelay; n++ {
		delay = delays.NextBackOff()
	}
	return delay
}
