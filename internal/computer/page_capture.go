package computer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// fewOffScreen elements are listed all the same, since that is cheaper than a second call.
	fewOffScreen = 25
	// mostPageOptions bounds the options listed for a select.
	mostPageOptions = 30

	stillLoading = "the page is still loading"
)

// settledPage reads the page that a window shows, with the window's tabs at its
// end. It returns nil if the window shows none.
func (t *Tool) settledPage(ctx context.Context, w *window) (*chromium.Page, error) {
	known := func(e *chromium.Element) bool {
		_, found := t.View.page.numberOf(e)
		return found
	}
	const attempts = 3 // An input may open or close a tab a moment after it has landed.
	for attempt := 1; ; attempt++ {
		tabs, err := t.browserWindow(ctx, w)
		if tabs == nil || err != nil {
			return nil, err
		}
		page, err := tabs.Front.Settled(ctx, known)
		if attempt < attempts && (errors.Is(err, chromium.ErrClosed) || err == nil && page.Behind()) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if now, _ := t.browserWindow(ctx, w); now != nil { // Their titles have settled too.
			page.Elements = append(page.Elements, now.Tabs()...)
		}
		return page, nil
	}
}

func (p *pageView) numberOf(e *chromium.Element) (number int, found bool) {
	if p != nil {
		number, found = p.numbers[e.Ref.Identity()]
	}
	return number, found
}

// newPageView numbers a page's elements. They keep their numbers for as long as
// the document lasts, and a number is never given to another.
func newPageView(page *chromium.Page, last *pageView) *pageView {
	p := &pageView{tab: page.Tab, scale: page.Viewport.Scale, refs: map[int]*chromium.Ref{}, numbers: map[chromium.Identity]int{}}
	if _, sameDocument := last.numberOf(&page.Elements[0]); sameDocument {
		p.next = last.next
	} else {
		last = nil
	}
	for i := range page.Elements {
		e := &page.Elements[i]
		number, found := last.numberOf(e)
		if !found || p.refs[number] != nil {
			number = p.next
			p.next++
		}
		e.Index, p.refs[number], p.numbers[e.Ref.Identity()] = number, new(e.Ref), number
	}
	return p
}

// pageState is the part of a state that only a page has.
type pageState struct {
	*chromium.Page
	view *pageView
}

// fetchWindow is fetchState, but reads a page through DevTools where it can. If
// the page has crashed or frozen, the browser's own controls are what is left.
func (t *Tool) fetchWindow(ctx context.Context, w *window, a *m.Action) (*state, error) {
	if len(t.Browsers.running()) == 0 || strings.EqualFold(strings.TrimSpace(a.Query), string(browser)) {
		return t.fetchState(ctx, w, a.Mode, t.walk(a))
	}
	if _, err := t.Host.Connect(ctx); err != nil {
		return nil, err
	}
	page, unread := t.settledPage(ctx, w)
	at := sceneOf(t.xWindows(ctx), w.WindowID)
	if page == nil || at == nil {
		st, err := t.fetchState(ctx, w, a.Mode, t.walk(a))
		if err == nil && unread != nil && !errors.Is(unread, chromium.ErrClosed) {
			st.note = Failed(a.Kind, t.pageFailure(ctx, unread)).Message
		}
		return st, err
	}
	st, err := &state{app: at.Class, title: at.Title, bounds: toRect(at.Bounds), scene: at}, error(nil)
	if a.Mode != m.ModeAX {
		st, err = t.fetchState(ctx, w, m.ModeVision, 1)
	}
	if err != nil {
		return nil, err
	}
	view := newPageView(page, t.View.page)
	view.place(page, at)
	st.page, st.nodes, st.noPassword, st.degraded = &pageState{page, view}, view.nodes(page), !page.MayTakePassword(), false
	if page.Loading {
		st.note = stillLoading
	}
	return st, nil
}

// presentPage is present for a page. It completes res.
func (t *Tool) presentPage(ctx context.Context, w target, st *state, a *m.Action, res m.Result) (m.Result, error) {
	err := t.adopt(ctx, w, st, func(c *capture, w *target) error {
		st.page.view.of = c
		res.Screen = m.Screen{
			Mode: a.Mode, App: w.App, WindowTitle: w.Title, PID: w.PID, WindowID: w.WindowID,
			Width: c.space.shown.width, Height: c.space.shown.height, Covered: st.scene != nil && st.scene.covered,
		}
		return t.showPage(&res.Screen, st, c, a)
	})
	if err != nil {
		return m.Result{}, err
	}
	last := t.View.lastListing
	t.View.page, t.View.frameHasKeys, t.View.lastListing = st.page.view, false, newListingMemo(&res.Screen, a.Query, nil)
	if a.OnlyChanges && last != nil && last.window == w.WindowID && last.query == a.Query {
		last.reduce(&res.Screen, t.View.lastListing)
	}
	return res, nil
}

// pageSettles reports whether the capture after an action is of a page that alone
// can have changed. The page then tells when it is still, sooner than its pixels do.
func (t *Tool) pageSettles(a *m.Action, res *m.Result) bool {
	return res.Route == devToolsRoute || a.Kind != m.LaunchApp && t.View.capturedPage() != nil && !t.View.frameHasKeys
}

func (p *pageView) place(page *chromium.Page, at *scene) {
	r := page.Viewport.In(at.Bounds.Dx(), at.Bounds.Dy())
	p.viewport = image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height).Add(at.Bounds.Min)
	for _, popup := range at.popups {
		p.popups = append(p.popups, popup.Bounds)
	}
}

func (p *pageView) nodes(page *chromium.Page) []node {
	nodes := make([]node, len(page.Elements))
	for i, e := range page.Elements {
		nodes[i] = node{
			index: e.Index, role: []byte(e.Role), label: []byte(e.Label), value: []byte(e.Value),
			disabled: e.Disabled, selected: e.Selected, checked: e.Checked,
		}
		if r := e.Bounds; !r.Empty() && !p.viewport.Empty() {
			nodes[i].onScreen = m.Rect{X: p.viewport.Min.X + r.X, Y: p.viewport.Min.Y + r.Y, Width: r.Width, Height: r.Height}
		}
	}
	return nodes
}

// showPage fills in screen from c, whose anchors are the page's elements. Only
// the controls are marked on the image, where marks would hide text.
func (t *Tool) showPage(screen *m.Screen, st *state, c *capture, a *m.Action) error {
	page := st.page.Page
	var listed []m.Element
	if a.Mode != m.ModeVision {
		listed = []m.Element{}
		for _, i := range choose(screen, page, a.Query, t.walk(a)) {
			placed, _ := c.unpack(&c.anchors[i])
			e := shorten(&page.Elements[i])
			e.Bounds = placed.Bounds
			listed = append(listed, e)
			if !page.Elements[i].IsText {
				screen.Elements = append(screen.Elements, e)
			}
		}
	}
	err := t.show(screen, cmp.Or(st.popupImage, st.image), a)
	screen.Elements = listed
	return err
}

// choose returns the positions of the elements to list, and tells screen of the rest.
func choose(screen *m.Screen, page *chromium.Page, query string, limit int) (chosen []int) {
	query = strings.ToLower(strings.TrimSpace(query))
	matches := func(e *chromium.Element) bool {
		return e.Mentions(query) || query == string(offScreen) && e.OffScreen()
	}
	hidden, rows := 0, map[int]bool{} // A match brings its row, where the button that goes with a name is.
	for i := range page.Elements {
		e := &page.Elements[i]
		if e.OffScreen() {
			hidden++
		}
		if query != "" && e.Row != 0 && matches(e) {
			rows[e.Row] = true
		}
	}
	folds := query == "" && limit > 0 && hidden > fewOffScreen
	for i := range page.Elements {
		if e := &page.Elements[i]; (matches(e) || rows[e.Row]) && (!folds || !e.OffScreen()) {
			chosen = append(chosen, i)
		}
	}
	if folds {
		screen.Folded = append(screen.Folded, fmt.Sprintf("%d more off screen: find one with query, or read the text", hidden))
	}
	if page.Inert > 0 {
		screen.Folded = append(screen.Folded, fmt.Sprintf("%d more behind the dialog", page.Inert))
	}
	if query == "" && !page.IsDialog() {
		screen.Folded = append(screen.Folded, `the browser's own controls: query "browser"`)
	}
	screen.TotalElements, screen.Truncated = len(page.Elements), limit > 0 && len(chosen) > limit
	if screen.Truncated {
		return chosen[:limit]
	}
	return chosen
}

// shorten cuts an element's texts for a listing. A label may be as long as a
// value, because a page's text is in its labels.
func shorten(whole *chromium.Element) m.Element {
	e := whole.Element
	e.Label, e.LabelTruncated = firstRunes(e.Label, maxValue)
	e.Value, e.ValueTruncated = firstRunes(e.Value, maxValue)
	if e.Options != nil {
		labels := slices.Clone(e.Options.Labels[:min(len(e.Options.Labels), mostPageOptions)])
		for i := range labels {
			labels[i], _ = firstRunes(labels[i], maxLabel)
		}
		e.Options = &m.Options{Labels: labels, More: len(e.Options.Labels) - len(labels)}
	}
	return e
}
