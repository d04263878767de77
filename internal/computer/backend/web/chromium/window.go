package chromium

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/parallel"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// blockedPatience is how long a tab gets to answer while another has a dialog open,
// which stops every page of its process.
const blockedPatience = 500 * time.Millisecond

// A Window is what a Browser knows of one of its windows.
type Window struct {
	Front *Tab
	tabs  []tabInfo
}

type tabInfo struct {
	*Tab
	title, url string
	window     browser.WindowID
	bounds     m.Rect
}

// hasTitle reports whether a window's title is that of the tab.
func (t tabInfo) hasTitle(w surface.Window) bool {
	return w.Title == t.title || strings.HasPrefix(w.Title, t.title+" - ")
}

// hasBounds allows for a device scale, by which the protocol's pixels differ from the screen's.
func (t tabInfo) hasBounds(w surface.Window) bool {
	scale := float64(w.Bounds.Dx()) / float64(max(t.bounds.Width, 1))
	near := func(own, shown int) bool { return math.Abs(float64(own)*scale-float64(shown)) <= 2*scale }
	return near(t.bounds.X, w.Bounds.Min.X) && near(t.bounds.Y, w.Bounds.Min.Y) && near(t.bounds.Height, w.Bounds.Dy())
}

// Window finds the browser's window that the desktop shows as w, among all that it
// shows of this browser. It returns nil for one that has no tabs, such as a file
// dialog, and for one that cannot be told from another.
func (b *Browser) Window(ctx context.Context, w surface.Window, all surface.Windows) (*Window, error) {
	tabs, err := b.describeTabs(ctx)
	if err != nil {
		return nil, err
	}
	// The protocol and the desktop share no id. Windows that look alike on both
	// sides are paired by age, since both number them as they are made.
	own := likeliest(tabs, w)
	alike := all.Where(func(other surface.Window) bool { return slices.Equal(likeliest(tabs, other), own) })
	if len(own) == 0 || len(own) != len(alike) {
		return nil, nil
	}
	id := own[len(alike.Where(func(other surface.Window) bool { return other.WindowID < w.WindowID }))]
	found := &Window{tabs: slices.DeleteFunc(tabs, func(t tabInfo) bool { return t.window != id })}
	found.Front = frontOf(ctx, found.tabs, w)
	return found, ctx.Err()
}

// likeliest returns the windows that look most like w, oldest first. A title lags
// behind its page, and a window manager may add a frame, so either sign will do.
func likeliest(tabs []tabInfo, w surface.Window) (ids []browser.WindowID) {
	for _, isLike := range []func(tabInfo, surface.Window) bool{tabInfo.hasBounds, tabInfo.hasTitle} {
		for _, t := range tabs {
			if isLike(t, w) {
				ids = append(ids, t.window)
			}
		}
		if ids != nil {
			break
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (b *Browser) describeTabs(ctx context.Context) (tabs []tabInfo, err error) {
	targets, err := call(ctx, b.own(), target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	for _, t := range b.Tabs() {
		i := slices.IndexFunc(targets.TargetInfos, func(info *target.Info) bool { return info.TargetID == t.id })
		where, err := call(ctx, b.own(), browser.GetWindowForTarget, browser.GetWindowForTargetParams{TargetID: t.id})
		if i < 0 || errors.Is(err, errRejected) { // It has just come or gone.
			continue
		}
		if err != nil {
			return nil, err
		}
		info := tabInfo{Tab: t, title: targets.TargetInfos[i].Title, url: targets.TargetInfos[i].URL, window: where.WindowID}
		if r := where.Bounds; r != nil && r.Left != nil && r.Top != nil {
			info.bounds = m.Rect{X: int(*r.Left), Y: int(*r.Top), Width: int(r.Width), Height: int(r.Height)}
		}
		tabs = append(tabs, info)
	}
	return tabs, nil
}

// frontOf asks all of a window's tabs at once which is in view, since one behind may be frozen.
func frontOf(ctx context.Context, tabs []tabInfo, w surface.Window) *Tab {
	if len(tabs) == 1 {
		return tabs[0].Tab
	}
	limit := tabs[0].top.options.Patience
	if slices.ContainsFunc(tabs, func(t tabInfo) bool { return t.openDialog() != nil }) {
		limit = blockedPatience
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// If none says so, it is one that cannot answer, or the window is minimised. A
	// dialog proves nothing, since a hidden tab can open one too.
	scores := parallel.Map(tabs, func(t tabInfo) (score int) {
		view, err := t.Viewport(ctx)
		if view.Visible {
			cancel()
		}
		for _, sign := range []bool{view.Visible, err != nil, t.hasTitle(w), t.inFront.Load()} { // the surest first
			if score *= 2; sign {
				score++
			}
		}
		return score
	})
	front := tabs[slices.Index(scores, slices.Max(scores))].Tab
	for _, t := range tabs {
		t.inFront.Store(t.Tab == front)
	}
	return front
}

// Document describes what the front tab shows.
func (w *Window) Document() surface.Document {
	front := w.tabs[slices.IndexFunc(w.tabs, func(t tabInfo) bool { return t.Tab == w.Front })]
	doc := surface.Document{Key: front.documentKey(), Title: front.title}
	if open := w.Front.openDialog(); open != nil {
		doc.Title = open.message
	}
	return doc
}

// Beside returns the tab so many places after the one in front, going round.
func (w *Window) Beside(places int) *Tab {
	front := slices.IndexFunc(w.tabs, func(t tabInfo) bool { return t.Tab == w.Front })
	return w.tabs[(front+places+len(w.tabs))%len(w.tabs)].Tab
}

// Tabs lists the window's tabs, if it has several. A click on one brings it to the front.
func (w *Window) Tabs() (elements []Element) {
	if len(w.tabs) == 1 {
		return nil
	}
	for _, t := range w.tabs {
		listed := m.Element{Role: "browser tab", Label: cmp.Or(t.title, t.url), Selected: t.Tab == w.Front}
		elements = append(elements, Element{Element: listed, Ref: Ref{tab: t.Tab}})
	}
	return elements
}
