package computer

import (
	"cmp"
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An observation is a run of reads that build on each other: list the windows,
// choose one, capture it, and ask the command line if the answer was empty. The
// Host may restart the driver before any of these reads. A window id from one
// driver can name another window under the next, so an observation counts only
// if a single driver generation answered all of it.

var errRestartedMidway = surface.Refused(m.CodeFreshStateRequired, "the driver was restarted while the window was being looked at; try again")

// NoteAnswer tells the view that its driver has answered.
func (v *View) NoteAnswer() { v.firstAnswer = cmp.Or(v.firstAnswer, v.generation) }

// observe runs an observation, and starts it over once if the driver is restarted on the way.
func observe[T any](t *Tool, look func() (T, error)) (T, error) {
	seen, err := observeUnder(t, 0, look)
	if errors.Is(err, errRestartedMidway) {
		return observeUnder(t, 0, look)
	}
	return seen, err
}

// continueObserving runs an observation that builds on what the current driver
// has already said, and which therefore cannot start over under another.
func (t *Tool) continueObserving(look func() (m.Result, error)) (m.Result, error) {
	return observeUnder(t, t.View.generation, look)
}

// observeUnder holds look to a generation or, for 0, to the first that answers.
func observeUnder[T any](t *Tool, generation uint64, look func() (T, error)) (T, error) {
	v, wasStale := t.View, t.View.stale
	v.firstAnswer = generation
	seen, err := look()
	// With no driver, the failure itself says more, and the next driver clears the view.
	if v.firstAnswer == 0 || v.generation == 0 || v.firstAnswer == v.generation {
		return seen, err
	}
	t.forget()
	v.stale, v.lastImage, v.ledgers = wasStale, imageMemo{}, nil
	if err != nil && !surface.Answered(err) && !errors.Is(err, m.CodeNoTarget) { // A call that was cut short must not be started over.
		return seen, err
	}
	return *new(T), errRestartedMidway
}

// forget drops the target and its screenshot. Every capture starts with it, so
// that a failed one leaves no target.
func (t *Tool) forget() {
	t.View.target, t.View.capture, t.View.screen, t.View.restarted = nil, nil, nil, false
	t.Host.Keep(nil)
}

// reading is a window as one of the Readers found it.
type reading struct {
	*surface.Snapshot
	reader int
	// passed says why an earlier Reader, whose window it is, could not read it.
	passed string
}

// read asks the Readers in turn, from the first given.
func (t *Tool) read(ctx context.Context, w surface.Window, opts surface.ReadOptions, first int) (*reading, error) {
	if _, err := t.Host.Connect(ctx); err != nil { // Only a driver that has started tells which display it is on.
		return nil, err
	}
	if err := t.approveShown(ctx, w, false); err != nil {
		return nil, err
	}
	r := &reading{reader: first}
	for ; ; r.reader++ {
		var err error
		if r.Snapshot, err = t.Readers[r.reader].Read(ctx, w, opts); err == nil {
			break
		}
		why, hasReason := errors.AsType[*m.Error](err)
		switch {
		case !errors.Is(err, surface.ErrNotMine):
			return nil, err
		case hasReason && !opts.Capture: // The next Reader would show something else.
			return nil, why
		case hasReason:
			r.passed = why.Message
		}
	}
	// The page may have changed meanwhile, and the driver reads hidden tabs too.
	if err := t.approveShown(ctx, w, r.reader == len(t.Readers)-1 && len(r.Elements) > 0); err != nil {
		return nil, err
	}
	taken := make(map[uint64]bool, len(r.Elements))
	for i := range r.Elements {
		e := &r.Elements[i]
		for taken[e.Key] {
			e.Key++
		}
		taken[e.Key] = true
	}
	t.maskSnapshot(w, r.Snapshot)
	return r, nil
}

// look reads the target again without capturing it, from a Reader on. If that takes the
// driver, whose tokens it retires, the capture gets new ones under the numbers that the caller knows.
func (t *Tool) look(ctx context.Context, first int) (*reading, error) {
	if err := t.View.Holds(surface.ToWindow); err != nil {
		return nil, err
	}
	return t.reread(ctx, t.View.target.Window, first)
}

// reread is look for any window of the target's app.
func (t *Tool) reread(ctx context.Context, w surface.Window, first int) (*reading, error) {
	const wide = 2000 // What is looked for could be anywhere.
	before, opts := t.View.capture, surface.ReadOptions{Mode: m.ModeAX, Limit: wide}
	if before != nil && before.Space.HasPixels() { // A reading without an image makes the driver reject pixels.
		opts.Mode = m.ModeSOM
	}
	r, err := t.read(ctx, w, opts, first)
	if err := cmp.Or(err, t.View.Holds(surface.ToWindow)); err != nil {
		return nil, err
	}
	if r.Issued && before != nil && t.View.capture == before && t.View.target.Is(w) {
		t.View.capture = before.reissued(r)
	}
	return r, nil
}
