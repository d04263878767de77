package computer

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file notices the windows that open and close, and moves the target with them.

// openWindows lists the windows that a person would call open, front first, or
// returns nil if it cannot. It asks the driver only if askDriver is set and there
// is no display to ask, as that is too dear to do after every call.
func (t *Tool) openWindows(ctx context.Context, askDriver bool) surface.Windows {
	if all := t.Display.Windows(ctx); all != nil {
		return append(surface.Windows{}, all.Open()...)
	}
	if !askDriver {
		return nil
	}
	listed, err := t.Driver.Windows(ctx, 0, false)
	if err != nil {
		return nil
	}
	return append(surface.Windows{}, listed...)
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
	missing := func(rows, from surface.Windows) (found []m.Window) {
		for _, w := range rows {
			// A person's other windows are not the model's business.
			concerns := t.Private || w.PID == res.PID || t.View.target != nil && w.PID == t.View.target.PID
			if concerns && from.Find(w.WindowID) == nil && len(found) < maxCandidates {
				found = append(found, w.Window)
			}
		}
		return found
	}
	res.Opened, res.Closed = append(missing(now, before), res.Opened...), append(res.Closed, missing(before, now)...)
}

// windowsChanged reports whether the display shows that a process has opened or
// closed a window since noticeWindows.
func (t *Tool) windowsChanged(ctx context.Context, pid int) bool {
	now := t.openWindows(ctx, false)
	lacks := func(rows surface.Windows) func(surface.Window) bool {
		return func(w surface.Window) bool { return w.PID == pid && rows.Find(w.WindowID) == nil }
	}
	return now != nil && (slices.ContainsFunc(now, lacks(t.View.open)) || slices.ContainsFunc(t.View.open, lacks(now)))
}

// captureAfter adds a capture to a success, once the target is still. If the
// capture fails, the result is still a success, because the action has happened.
func (t *Tool) captureAfter(ctx context.Context, a m.Action, res *m.Result) {
	var seen m.Result
	var err error
	if t.View.onScreen() && a.Kind != m.LaunchApp {
		a.MaxPixels = t.View.screen.maxPixels
		seen, err = t.captureScreen(ctx, &a)
		t.noticeWindows(ctx, res, false)
	} else {
		seen, err = t.continueObserving(func() (m.Result, error) { return t.captureNext(ctx, &a, res) })
	}
	if err != nil {
		res.Notes = append(res.Notes, "the capture after it failed: "+t.failed(ctx, m.Capture, err).Message)
		return
	}
	res.Screen, res.Notes, res.Degraded = seen.Screen, append(res.Notes, seen.Notes...), res.Degraded || seen.Degraded
	dropLoading(res)
	if res.Verdict.Decision == m.VerdictVerify && res.Effect == m.EffectUnverifiable {
		res.Verdict.Hint = "" // It asks for the capture that is now here.
	}
}

// dropLoading drops the word that a page is still loading. A later capture says so itself, if it is.
func dropLoading(res *m.Result) {
	if res.OK && strings.HasPrefix(res.Message, surface.StillLoading) {
		res.Message = ""
	}
	for i := range res.Steps {
		dropLoading(&res.Steps[i])
	}
}

// captureNext captures the window to look at after an action.
func (t *Tool) captureNext(ctx context.Context, a *m.Action, res *m.Result) (m.Result, error) {
	const looks = 3
	for look := 1; ; look++ {
		// A page tells when it is still, sooner than its pixels do.
		v := t.View
		if res.Route != surface.RouteDevTools && (a.Kind == m.LaunchApp || v.capture == nil || v.capture.Page == nil || v.browserHasKeys) {
			app := surface.Window{Window: m.Window{PID: res.PID}}
			if app.PID == 0 && v.target != nil {
				app = v.target.Window
			}
			surface.AwaitStill(ctx, t.Display, t.Machine(), app, image.Rectangle{})
		}
		t.noticeWindows(ctx, res, true)
		next, err := t.nextTarget(ctx, a, res)
		if next == nil {
			return m.Result{}, err
		}
		t.forget()
		seen, err := t.sightStill(ctx, next.Window, a)
		if look < looks && t.windowsChanged(ctx, next.PID) { // The app was slower than it seemed.
			v.target = next
			continue
		}
		if err != nil {
			return m.Result{}, err
		}
		return t.present(ctx, *next, seen, a)
	}
}

// sightStill is sight for a window that may be changing. Where no display could
// watch it, it looks until it sees the same twice.
func (t *Tool) sightStill(ctx context.Context, w surface.Window, a *m.Action) (*sighting, error) {
	const looks = 5
	same := func(a, b surface.Element) bool {
		return a.Label == b.Label && a.Value == b.Value && a.Bounds == b.Bounds
	}
	now, err := t.sight(ctx, w, a)
	for i := 1; i < looks && err == nil && now.at == nil; i++ {
		if err := settle.Sleep(ctx, settle.Poll<<(i-1)); err != nil {
			return nil, err
		}
		last := now
		now, err = t.sight(ctx, w, a)
		if err == nil && slices.EqualFunc(now.Elements, last.Elements, same) && (now.Image == nil || last.Image != nil && bytes.Equal(now.Image.Base64, last.Image.Base64)) {
			break
		}
	}
	return now, err
}

// nextTarget returns neither a target nor an error if the target has closed.
func (t *Tool) nextTarget(ctx context.Context, a *m.Action, res *m.Result) (*target, error) {
	current, open := t.View.target, t.View.open
	switch {
	case len(res.Windows) > 0: // The action found or launched it.
		found := surface.Window{Window: res.Windows[0]}
		if own := open.Where(func(w surface.Window) bool { return w.PID == found.PID }); own != nil && t.Display.Windows(ctx).Find(found.WindowID) == nil {
			found = *cmp.Or(own.Find(found.WindowID), &own[0]) // One that showed its progress may have gone again.
		}
		return t.View.aim(dialogOf(open, *cmp.Or(open.Find(found.WindowID), &found)), cmp.Or(a.App, a.BundleID)), nil
	case a.Kind == m.LaunchApp && len(res.Opened) == 0:
		return nil, surface.NotSent(m.CodeWindowNotFound, "the app has shown no new window yet")
	case a.Kind == m.FocusApp && current != nil:
		return current, nil
	}
	for _, opened := range res.Opened {
		if w := open.Find(opened.WindowID); w != nil && opened.OnScreen {
			return t.View.follow(dialogOf(open, *w)), nil
		}
	}
	if err := t.View.Holds(surface.ToWindow); err != nil {
		return nil, err
	}
	if w := open.Find(current.WindowID); w != nil {
		return t.View.follow(dialogOf(open, *w)), nil
	}
	// A window that names no process is never listed as open.
	all := t.Display.Windows(ctx)
	if all.Find(current.WindowID) != nil || all == nil && !slices.ContainsFunc(res.Closed, func(w m.Window) bool { return w.WindowID == current.WindowID }) {
		return t.View.follow(current.Window), nil
	}
	back := firstTier(open,
		func(w surface.Window) bool { return w.WindowID == current.Parent },
		func(w surface.Window) bool { return w.PID == current.PID && w.OnScreen })
	if back != nil {
		return t.View.follow(dialogOf(open, back[0])), nil
	}
	t.forget()
	res.Notes = append(res.Notes, "the window has closed, and its app has no other")
	return nil, nil
}

// awaitIdle gives an app a moment to act on an input, so that a window which that
// opens or closes is told of in the same result.
func (t *Tool) awaitIdle(ctx context.Context, pid int) {
	const pause, limit, idleLooks = 10 * time.Millisecond, 80 * time.Millisecond, 3
	idle := 0
	settle.Every(ctx, pause, limit, func() bool {
		if idle++; t.Machine().IsBusy(pid) {
			idle = 1
		}
		return idle == idleLooks
	})
}
