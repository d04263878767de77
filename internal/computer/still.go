package computer

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// A window is still once it has not changed for stillFor, which is longer than
	// an animation's frame and shorter than a caret's blink.
	stillFor, stillPoll = 150 * time.Millisecond, 30 * time.Millisecond
	// One that never stops changing is given restless, and one whose app is working, busyLimit.
	restless, busyLimit = 1500 * time.Millisecond, 5 * time.Second
)

// awaitStill waits until the target has stopped changing, no window comes or goes,
// and the app, which is the target's unless pid is given, has no work left. It does
// nothing without an X server.
func (t *Tool) awaitStill(ctx context.Context, pid int) {
	var id int64
	if target := t.View.target; pid == 0 && target != nil {
		pid, id = target.PID, target.WindowID
	}
	var last string
	began := time.Now()
	changed, worked := began, began
	for {
		all := t.xWindows(ctx)
		if all == nil {
			return
		}
		var area image.Rectangle
		for _, w := range all {
			if w.Shown && (w.PID == pid || w.ID == id) {
				area = area.Union(w.Bounds)
			}
		}
		if t.View.onScreen() {
			area = image.Rectangle{Max: t.View.screen.pixels}
		}
		looks := fmt.Sprint(all)
		if shot, err := t.Host.Display().Picture(ctx, area); err == nil {
			looks += fmt.Sprint(xxhash.Sum64(shot.Pix))
		}
		now := time.Now()
		if looks != last {
			last, changed = looks, now
		}
		if process.IsBusy(pid) {
			worked = now
		}
		still, idle := now.Sub(changed) >= stillFor || now.Sub(began) > restless, now.Sub(worked) >= 2*stillPoll
		if still && idle || now.Sub(began) > busyLimit || t.Host.Sleep(ctx, stillPoll) != nil {
			return
		}
	}
}

// awaitIdle gives the target's app a moment to act on an input, so that a window
// which that opens or closes is told of in the same result.
func (t *Tool) awaitIdle(ctx context.Context) {
	const poll, polls, idlePolls = 10 * time.Millisecond, 8, 2
	if t.View.target == nil || t.Host.Display() == nil {
		return
	}
	for i, idle := 0, 0; i < polls && idle < idlePolls && t.Host.Sleep(ctx, poll) == nil; i++ {
		idle++
		if process.IsBusy(t.View.target.PID) {
			idle = 0
		}
	}
}

// awaitRest waits until a process and all its descendants have each been seen idle.
func (t *Tool) awaitRest(ctx context.Context, pid int, limit time.Duration) bool {
	const poll = 5 * time.Millisecond
	working := process.Family(pid)
	for deadline := time.Now().Add(limit); ; {
		working = slices.DeleteFunc(working, process.IsIdle)
		if len(working) == 0 || time.Now().After(deadline) || t.Host.Sleep(ctx, poll) != nil {
			return len(working) == 0
		}
	}
}

// worksWithin reports whether a process or a descendant is seen at work within a time.
func (t *Tool) worksWithin(ctx context.Context, pid int, limit time.Duration) bool {
	family := process.Family(pid)
	return t.until(ctx, limit, func() bool { return slices.ContainsFunc(family, process.IsBusy) })
}

// fetchStill is fetchState for a window that may be changing. Where awaitStill
// could not watch it, it looks until it sees the same twice.
func (t *Tool) fetchStill(ctx context.Context, w *window, a *m.Action) (*state, error) {
	const looks = 5
	st, err := t.fetchWindow(ctx, w, a)
	for i := 1; i < looks && err == nil && st.scene == nil; i++ {
		if err := t.Host.Sleep(ctx, stillPoll<<(i-1)); err != nil {
			return nil, err
		}
		earlier := st
		st, err = t.fetchState(ctx, w, a.Mode, t.walk(a))
		if err == nil && st.looksLike(earlier) {
			break
		}
	}
	return st, err
}

func (st *state) looksLike(other *state) bool {
	same := func(a, b node) bool {
		return bytes.Equal(a.label, b.label) && bytes.Equal(a.value, b.value) && a.onScreen == b.onScreen
	}
	sameImage := st.image == nil || other.image != nil && bytes.Equal(st.image.Base64, other.image.Base64)
	return sameImage && slices.EqualFunc(st.nodes, other.nodes, same) &&
		slices.EqualFunc(st.texts, other.texts, func(a, b staticText) bool { return same(a.node, b.node) })
}
