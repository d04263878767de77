package web

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// fewOffScreen elements are listed all the same, since that is cheaper than a second call.
const fewOffScreen = 25

// page is what a capture leaves for the input that follows.
type page struct {
	tab      *chromium.Tab
	viewport image.Rectangle // on the screen, as the window was then; empty if unknown
	scale    float64
}

// Read implements surface.Reader. If the page has crashed or frozen, it passes the
// window on with that as the reason, since the browser's own controls are what is left.
func (b *Backend) Read(ctx context.Context, w surface.Window, opts surface.ReadOptions) (*surface.Snapshot, error) {
	if strings.EqualFold(strings.TrimSpace(opts.Query), surface.BrowserQuery) {
		return nil, surface.ErrNotMine
	}
	p, err := b.readFront(ctx, w, opts)
	if err != nil && !errors.Is(err, chromium.ErrClosed) {
		return nil, errors.Join(surface.ErrNotMine, failure(ctx, err))
	}
	var shown *surface.Window
	if p != nil {
		shown = b.display.Windows(ctx).Find(w.WindowID)
	}
	if shown == nil {
		return nil, surface.ErrNotMine
	}
	viewport := surface.FromRect(p.Viewport.In(shown.Bounds.Dx(), shown.Bounds.Dy())).Add(shown.Bounds.Min)
	s := &surface.Snapshot{
		Elements: make([]surface.Element, len(p.Elements)), Found: len(p.Elements), FewOffScreen: fewOffScreen,
		Loading: p.Loading, Hidden: p.IsDialog(), NoPassword: !p.MayTakePassword(),
		Document: p.Document, Page: &page{tab: p.Tab, viewport: viewport, scale: p.Viewport.Scale},
	}
	for i := range p.Elements {
		s.Elements[i] = elementOf(&p.Elements[i], viewport)
	}
	if p.Inert > 0 {
		s.Folded = append(s.Folded, fmt.Sprintf("%d more behind the dialog", p.Inert))
	}
	if opts.Query == "" && !p.IsDialog() {
		s.Folded = append(s.Folded, `the browser's own controls: query "browser"`)
	}
	s.Text = func(_ context.Context, e *surface.Element) (string, bool, error) {
		if e == nil {
			return p.Text(), !p.Loading, nil
		}
		return p.TextOf(slices.IndexFunc(s.Elements, func(other surface.Element) bool { return other.Key == e.Key })), true, nil
	}
	return s, s.AddPicture(ctx, b.driver, w, opts)
}

// readFront reads the page that a window shows, with the window's tabs at its end.
// It returns nil if the window shows none.
func (b *Backend) readFront(ctx context.Context, w surface.Window, opts surface.ReadOptions) (p *chromium.Page, err error) {
	const attempts = 3 // An input may open or close a tab a moment after it has landed.
	for range attempts {
		var tabs *chromium.Window
		if tabs, err = b.tabsOf(ctx, w); tabs == nil || err != nil {
			return nil, err
		}
		if opts.Capture {
			p, err = tabs.Front.Settled(ctx, func(e *chromium.Element) bool { return opts.Known(e.Ref.Key()) })
		} else {
			p, err = tabs.Front.Read(ctx)
		}
		if !errors.Is(err, chromium.ErrClosed) && (err != nil || !p.Behind()) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if now, _ := b.tabsOf(ctx, w); now != nil { // Their titles have settled too.
		p.Elements = append(p.Elements, now.Tabs()...)
	}
	return p, nil
}

func elementOf(from *chromium.Element, viewport image.Rectangle) surface.Element {
	e := surface.Element{
		Element: from.Element, Key: from.Ref.Key(), Handle: new(from.Ref), Box: from.Box,
		Static: from.IsText, InPage: !from.Ref.IsTab(), OffScreen: from.OffScreen(),
	}
	e.Row, e.Bounds = from.Row, m.Rect{}
	if !from.Bounds.Empty() && !viewport.Empty() {
		e.Bounds = surface.ToRect(surface.FromRect(from.Bounds).Add(viewport.Min))
	}
	return e
}
