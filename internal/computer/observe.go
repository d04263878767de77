package computer

import (
	"cmp"
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An observation is a run of reads that build on each other: list the windows,
// choose one, capture it, and ask the command line if the answer was empty. The
// Host may restart the driver before any of these reads. A window id from one
// driver can name another window under the next, so an observation counts only
// if a single driver generation answered all of it.

var errRestartedMidway = refused(m.CodeFreshStateRequired, "the driver was restarted while the window was being looked at; try again")

// observe runs an observation, and starts it over once if the driver is
// restarted on the way. look must use the Tool that it is given.
func observe[T any](t *Tool, look func(*Tool) (T, error)) (T, error) {
	seen, err := observeUnder(t, 0, look)
	if errors.Is(err, errRestartedMidway) {
		return observeUnder(t, 0, look)
	}
	return seen, err
}

// continueObserving runs an observation that builds on what the current driver
// has already said, and which therefore cannot start over under another.
func (t *Tool) continueObserving(look func(*Tool) (m.Result, error)) (m.Result, error) {
	return observeUnder(t, t.View.generation, look)
}

// observeUnder holds look to a generation or, for 0, to the first that answers.
func observeUnder[T any](t *Tool, generation uint64, look func(*Tool) (T, error)) (T, error) {
	host := &oneGeneration{Host: t.Host, view: t.View, generation: generation}
	held, wasStale := *t, t.View.stale
	held.Host = host
	seen, err := look(&held)
	if !host.restarted {
		return seen, err
	}
	// look may have passed over the failed read, so drop whatever it concluded.
	t.forget()
	t.View.stale, t.View.lastImage = wasStale, imageMemo{}
	return *new(T), errRestartedMidway
}

// oneGeneration is a Host that withholds the answers of any driver but the first.
type oneGeneration struct {
	Host
	view       *View
	generation uint64 // 0 until a driver has answered
	restarted  bool
}

func (h *oneGeneration) Call(ctx context.Context, req Request) (driverio.Reply, error) {
	return h.admit(h.Host.Call(ctx, req))
}

func (h *oneGeneration) CallByCLI(ctx context.Context, req Request) (driverio.Reply, error) {
	return h.admit(h.Host.CallByCLI(ctx, req))
}

func (h *oneGeneration) admit(reply driverio.Reply, err error) (driverio.Reply, error) {
	now := h.view.generation
	h.generation = cmp.Or(h.generation, now)
	// With no driver, the failure itself says more, and the next driver clears
	// the view. A call that was cut short must not be started over.
	if now == h.generation || now == 0 || err != nil && !answered(err) {
		return reply, err
	}
	h.restarted = true
	return driverio.Reply{}, errRestartedMidway
}
