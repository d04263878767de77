package computer

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file notices the windows that open and close, and moves the target with them.

// openWindows lists the windows that a person would call open, front first, or
// returns nil if it cannot. It asks the driver only if askDriver is set and there
// is no X server to ask, as that is too dear to do after every call.
func (t *Tool) openWindows(ctx context.Context, askDriver bool) []window {
	open := []window{}
	all := t.xWindows(ctx)
	for i, w := range all {
		if w.Kind == x11.Ordinary && w.PID > 0 {
			row := m.Window{App: w.Class, Title: w.Title, PID: w.PID, WindowID: w.ID, ZIndex: len(all) - i, OnScreen: w.Shown}
			open = append(open, window{Window: row, bounds: toRect(w.Bounds), parent: w.Parent, modal: w.Modal})
		}
	}
	if all != nil {
		return open
	}
	if !askDriver {
		return nil
	}
	reply, err := t.read(ctx, Request{Tool: "list_windows"})
	if err != nil {
		return nil
	}
	return append(open, decodeWindows(structure(reply))...)
}

// noticeWindows adds to res the windows that came and went since the session last looked.
func (t *Tool) noticeWindows(ctx context.Context, res *m.Result, askDriver bool) {
	generation, before := t.View.generation, t.View.open
	now := t.openWindows(ctx, askDriver)
	if now == nil {
		return
	}
	t.View.open = now
	if before == nil || generation != t.View.generation {
		return
	}
	missing := func(rows, from []window) (found []m.Window) {
		for _, w := range rows {
			// A person's other windows are not the model's business.
			concerns := t.PrivateDesktop || w.PID == res.PID || t.View.target != nil && w.PID == t.View.target.PID
			if concerns && indexOf(from, w.WindowID) < 0 && len(found) < maxCandidates {
				found = append(found, w.Window)
			}
		}
		return found
	}
	res.Opened, res.Closed = append(missing(now, before), res.Opened...), append(res.Closed, missing(before, now)...)
}

// windowsChanged reports whether an X server shows that a process has opened or
// closed a window since noticeWindows.
func (t *Tool) windowsChanged(ctx context.Context, pid int) bool {
	now := t.openWindows(ctx, false)
	lacks := func(rows []window) func(window) bool {
		return func(w window) bool { return w.PID == pid && indexOf(rows, w.WindowID) < 0 }
	}
	return now != nil && (slices.ContainsFunc(now, lacks(t.View.open)) || slices.ContainsFunc(t.View.open, lacks(now)))
}

func indexOf(rows []window, id int64) int {
	return slices.IndexFunc(rows, func(w window) bool { return w.WindowID == id })
}

// successor returns the window to look at after an action, or nil if none is left.
func (t *Tool) successor(ctx context.Context, res *m.Result) *target {
	current, open := t.View.target, t.View.open
	for _, w := range res.Opened {
		if i := indexOf(open, w.WindowID); i >= 0 && w.OnScreen {
			return t.View.follow(dialogOf(open, open[i]))
		}
	}
	if current == nil {
		return nil
	}
	if i := indexOf(open, current.WindowID); i >= 0 {
		return t.View.follow(dialogOf(open, open[i]))
	}
	if !t.hasClosed(ctx, current, res) {
		return t.View.follow(current.window)
	}
	back := firstTier(open,
		func(w window) bool { return w.WindowID == current.parent },
		func(w window) bool { return w.PID == current.PID && w.OnScreen })
	if back == nil {
		return nil
	}
	return t.View.follow(dialogOf(open, back[0]))
}

// hasClosed tells a window that has closed from one that is never listed, for want of a pid.
func (t *Tool) hasClosed(ctx context.Context, w *target, res *m.Result) bool {
	if all := t.xWindows(ctx); all != nil {
		return sceneOf(all, w.WindowID) == nil
	}
	return slices.ContainsFunc(res.Closed, func(closed m.Window) bool { return closed.WindowID == w.WindowID })
}

// dialogOf returns the modal dialog that takes w's input, or else w.
func dialogOf(all []window, w window) window {
	for range all { // Bounded, in case two claim each other.
		i := slices.IndexFunc(all, func(d window) bool { return d.modal && d.parent == w.WindowID && d.OnScreen })
		if i < 0 {
			break
		}
		w = all[i]
	}
	return w
}

// captureAfter adds a capture to a success, once the window is still. If the
// capture fails, the result is still a success, because the action has happened.
func (t *Tool) captureAfter(ctx context.Context, a *m.Action, res *m.Result) {
	seen, err := t.continueObserving(func(t *Tool) (m.Result, error) {
		const looks = 3
		for look := 1; ; look++ {
			if !t.pageSettles(a, res) {
				t.awaitStill(ctx, res.PID)
			}
			t.noticeWindows(ctx, res, true)
			next, err := t.nextTarget(ctx, a, res)
			if next == nil {
				return m.Result{}, err
			}
			t.forget()
			st, err := t.fetchStill(ctx, &next.window, a)
			if look < looks && t.windowsChanged(ctx, next.PID) { // The app was slower than it seemed.
				t.View.target = next
				continue
			}
			if err != nil {
				return m.Result{}, err
			}
			return t.present(ctx, *next, st, a)
		}
	})
	if err != nil {
		res.Notes = append(res.Notes, "the capture after it failed: "+Failed(m.Capture, err).Message)
		return
	}
	res.Screen, res.Notes, res.Degraded = seen.Screen, append(res.Notes, seen.Notes...), res.Degraded || seen.Degraded
	if res.Verdict.Decision == m.VerdictVerify && res.Effect == m.EffectUnverifiable {
		res.Verdict.Hint = "" // It asks for the capture that is now here.
	}
}

// nextTarget returns neither a target nor an error if the target has closed.
func (t *Tool) nextTarget(ctx context.Context, a *m.Action, res *m.Result) (*target, error) {
	switch {
	case len(res.Windows) > 0: // The action found or launched it.
		found := window{Window: res.Windows[0]}
		if i := indexOf(t.View.open, found.WindowID); i >= 0 {
			found = dialogOf(t.View.open, t.View.open[i])
		}
		return t.View.aim(found, cmp.Or(a.App, a.BundleID)), nil
	case a.Kind == m.LaunchApp && len(res.Opened) == 0:
		return nil, notSent(m.CodeWindowNotFound, "the app has shown no new window yet")
	case a.Kind == m.FocusApp && t.View.target != nil:
		return t.View.target, nil
	}
	next := t.successor(ctx, res)
	if next != nil {
		return next, nil
	}
	if err := t.View.Holds(ToWindow); err != nil {
		return nil, err
	}
	t.forget()
	res.Notes = append(res.Notes, "the window has closed, and its app has no other")
	return nil, nil
}
