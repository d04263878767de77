package chromium

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A Tab is one tab of a Browser, whose mutex guards it.
type Tab struct {
	top *session
	id  target.ID

	// awaited says that the tab was opened for an address, so its first, blank document is not the page.
	awaited bool

	dialog       *dialog
	loading      bool
	requests     map[string]time.Time // those unfinished that may change the page, and their starts
	stirred      time.Time            // when an input or a load last gave the page cause to change
	typed        bool                 // that was a key
	fileChoosers int                  // how many it has opened
}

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

// Window finds the window that the desktop shows with this title and these bounds.
// It returns nil for any other window of the browser's, such as a file dialog.
func (b *Browser) Window(ctx context.Context, title string, bounds m.Rect) (*Window, error) {
	tabs, err := b.describeTabs(ctx)
	if err != nil || len(tabs) == 0 {
		return nil, err
	}
	// A title lags behind its page, and a window manager may add a frame, so either sign will do.
	likeness := func(t tabInfo) (score int) {
		if t.bounds == bounds {
			score += 2
		}
		if title == t.title || strings.HasPrefix(title, t.title+" - ") {
			score++
		}
		return score
	}
	best := slices.MaxFunc(tabs, func(a, b tabInfo) int { return cmp.Compare(likeness(a), likeness(b)) })
	if likeness(best) == 0 {
		return nil, nil
	}
	w := &Window{tabs: slices.DeleteFunc(tabs, func(t tabInfo) bool { return t.window != best.window })}
	w.Front, err = frontOf(ctx, w.tabs)
	return w, err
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
func frontOf(ctx context.Context, tabs []tabInfo) (*Tab, error) {
	if len(tabs) == 1 {
		return tabs[0].Tab, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		tab     *Tab
		visible bool
		err     error
	}
	answers := make(chan answer, len(tabs))
	for _, t := range tabs {
		go func() {
			view, err := t.viewport(ctx)
			answers <- answer{t.Tab, view.Visible, err}
		}()
	}
	// If none says so, it is one that cannot answer, or the window is minimised.
	front := tabs[len(tabs)-1].Tab
	for range tabs {
		a := <-answers
		switch {
		case a.visible || errors.Is(a.err, ErrDialog):
			return a.tab, nil
		case errors.Is(a.err, ErrFrozen) || errors.Is(a.err, ErrCrashed):
			front = a.tab
		}
	}
	return front, ctx.Err()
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

// A Viewport is the part of a window that shows the page.
type Viewport struct {
	// Width and Height are in pixels of the screen, of which Scale make one of the page's.
	Width   float64 `json:"width"`
	Height  float64 `json:"height"`
	Scale   float64 `json:"scale"`
	Visible bool    `json:"visible"`
	// Focused says that keys go to the page, and not to the address bar or another window.
	Focused bool   `json:"focused"`
	Loaded  bool   `json:"loaded"`
	Title   string `json:"title"`
	URL     string `json:"url"`
}

func (t *Tab) viewport(ctx context.Context) (Viewport, error) {
	return ask[Viewport](ctx, t.document(), "viewport")
}

// Viewport describes the tab's viewport as it is now.
func (t *Tab) Viewport(ctx context.Context) (Viewport, error) {
	return despiteNavigation(ctx, t.viewport)
}

// In places the viewport within a window of this size: at the bottom, inside an
// even border. It returns nothing if a side panel makes that untrue.
func (v Viewport) In(width, height int) m.Rect {
	const widestBorder = 16
	r := m.Rect{Width: round(v.Width), Height: round(v.Height)}
	r.X = (width - r.Width) / 2
	r.Y = height - r.Height - r.X
	if r.X < 0 || r.X > widestBorder || r.Y < 0 {
		return m.Rect{}
	}
	return r
}

// despiteNavigation repeats a read whose document was replaced under it.
func despiteNavigation[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		result, err := read(ctx)
		if attempt == attempts || !errors.Is(err, errRejected) && !errors.Is(err, ErrGone) {
			return result, err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return result, err
		}
	}
}

// Stir notes that the page may be about to change, so that Settled waits for it.
func (t *Tab) Stir() { t.stir(false) }

func (t *Tab) stir(typed bool) {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	t.stirred, t.typed = time.Now(), typed
}
