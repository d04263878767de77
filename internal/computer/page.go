package computer

import (
	"context"
	"errors"
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Accessibility shows a web page slowly and in part, and cannot set most of its
// fields. So the engine starts Chromium itself on a private desktop, and reads and
// works its pages through the DevTools protocol. Only the last step differs: a page
// is a target like any window, and its input passes the same checks, gate and
// journal. The browser's own controls and dialogs take the usual route.

// pageView is what the last capture of a page leaves for the input that follows.
type pageView struct {
	of  *capture // it holds only while this is the View's
	tab *chromium.Tab
	// refs and numbers cover every element, listed or not.
	refs    map[int]*chromium.Ref
	numbers map[chromium.Identity]int
	next    int // the lowest number that this document has not used

	viewport image.Rectangle   // on the screen; empty if unknown
	popups   []image.Rectangle // the browser's own, which hide the page
	scale    float64
}

// capturedPage returns nil unless the current capture is of a page.
func (v *View) capturedPage() *pageView {
	if v.page == nil || v.page.of != v.capture {
		return nil
	}
	return v.page
}

// browserWindow returns the tabs of a window, or nil if it has none or the engine
// did not start its browser.
func (t *Tool) browserWindow(ctx context.Context, w *window) (*chromium.Window, error) {
	running := t.Browsers.running()
	i := slices.IndexFunc(running, func(b launchedBrowser) bool { return b.pid == w.PID })
	if i < 0 || len(running[i].Tabs()) == 0 { // One that does not speak its protocol tells of no tabs.
		return nil, nil
	}
	at := sceneOf(t.xWindows(ctx), w.WindowID)
	if at == nil || at.Parent != 0 {
		return nil, nil
	}
	return running[i].Window(ctx, at.Title, toRect(at.Bounds))
}

// inViewport converts a caller's pixel to the page's, if the page is what shows there.
func (p *pageView) inViewport(pixel m.Point) (chromium.Point, bool) {
	s := p.of.space
	at := image.Pt(s.window.X+rescale(pixel.X, s.window.Width, s.shown.width), s.window.Y+rescale(pixel.Y, s.window.Height, s.shown.height))
	inside := at.Sub(p.viewport.Min)
	return chromium.Point{X: float64(inside.X) / p.scale, Y: float64(inside.Y) / p.scale}, at.In(p.viewport) && !slices.ContainsFunc(p.popups, at.In)
}

// pageFailure types an error of a page that has been sent nothing.
func (t *Tool) pageFailure(ctx context.Context, cause error) error {
	if ended := t.Host.Sleep(ctx, 0); ended != nil {
		return ended
	}
	if _, ours := errors.AsType[*m.Error](cause); ours {
		return cause
	}
	failure := notSent(m.CodePageUnavailable, "%v; wait, or reload it with f5 or close it with ctrl+w", cause)
	switch refusal, isRefusal := errors.AsType[chromium.Refusal](cause); {
	case refusal.Disabled():
		failure = notSent(m.CodeElementDisabled, "%v", cause)
	case isRefusal:
		failure = notSent(m.CodeElementUnavailable, "%v", cause)
	case errors.Is(cause, chromium.ErrGone):
		failure = notSent(m.CodeElementNotFound, "%v; capture again", cause)
	case errors.Is(cause, chromium.ErrClosed) || errors.Is(cause, chromium.ErrDialog):
		failure = notSent(m.CodeTargetChanged, "%v; capture again", cause)
	}
	failure.Cause = cause
	return failure
}
