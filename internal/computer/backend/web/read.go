package web

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"time"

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
	readAt   time.Time
	blocked  bool // by a prompt of the browser's own
}

// Read implements surface.Reader. If the page has crashed or frozen, it passes the
// window on with that as the reason, since the browser's own controls are what is left.
func (b *Backend) Read(ctx context.Context, w surface.Window, opts surface.ReadOptions) (*surface.Snapshot, error) {
	if strings.EqualFold(strings.TrimSpace(opts.Query), surface.BrowserQuery) {
		return nil, surface.ErrNotMine
	}
	p, err := b.readFront(ctx, w)
	if err != nil && !errors.Is(err, chromium.ErrClosed) {
		return nil, errors.Join(surface.ErrNotMine, failure(ctx, err))
	}
	var shown *surface.Window
	if p != nil {
		shown = b.windows(ctx).Find(w.WindowID)
	}
	if shown == nil {
		return nil, surface.ErrNotMine
	}
	view := p.Viewport
	// macOS places windows in points, of which a sharp screen has half as many as pixels.
	density := 1
	if b.OS == "darwin" {
		density = max(1, int(math.Round(view.Width/float64(max(shown.Bounds.Dx(), 1)))))
		view.Width, view.Height, view.Scale = view.Width/float64(density), view.Height/float64(density), view.Scale/float64(density)
	}
	viewport := surface.FromRect(view.In(shown.Bounds.Dx(), shown.Bounds.Dy())).Add(shown.Bounds.Min)
	prompt := b.promptOver(ctx, w, p.Tab)
	s := &surface.Snapshot{
		Elements: make([]surface.Element, len(p.Elements)), Found: len(p.Elements), FewOffScreen: fewOffScreen,
		Loading: p.Loading, Hidden: p.StandsIn, Truncated: p.Partial, NoPassword: !p.MayTakePassword(), Prose: p.Text,
		Document: p.Document, Page: &page{tab: p.Tab, viewport: viewport, scale: view.Scale, readAt: time.Now(), blocked: prompt != nil && (prompt.Modal || prompt.IsMenu)},
		Notes: func() []string { return p.Caveats(opts.Capture) },
	}
	handles := p.Handles()
	for i := range p.Elements {
		s.Elements[i] = elementOf(&p.Elements[i], &handles[i], viewport, density)
	}
	for i := range p.Inert {
		s.Inert = append(s.Inert, elementOf(&p.Inert[i], nil, viewport, density))
	}
	fold(p, s, opts)
	own := s.Elements
	s.Text = func(ctx context.Context, e *surface.Element) (string, bool, error) {
		i := slices.IndexFunc(own, func(other surface.Element) bool { return e == nil || other.Key == e.Key })
		p.WithoutMenus = e == nil && p.FoldsMenus(false)
		text, complete, err := p.Whole(ctx, i, 2*b.Limits.Page())
		return text, complete, failure(ctx, err)
	}
	if prompt != nil {
		addPrompt(s, prompt)
	}
	return s, s.AddPicture(ctx, b.driver, w, opts)
}

// fold keeps a form in the listing wherever it is scrolled, and puts the menus of a crowded page in one line.
func fold(p *chromium.Page, s *surface.Snapshot, opts surface.ReadOptions) {
	const mostFields, crowd, fewestMenus = 60, 50, 15
	var menus []*surface.Element
	fields, inView := 0, 0
	for i := range p.Elements {
		from, e := &p.Elements[i], &s.Elements[i]
		if !e.OffScreen {
			inView++
		} else if from.InForm && fields < mostFields {
			e.OffScreen, fields = false, fields+1
		}
		if from.Chrome && !e.OffScreen && !e.Selected && !e.Expanded && e.Checked != m.CheckedOn && e.Role != "heading" && e.Role != "alert" {
			menus = append(menus, e)
		}
	}
	if isCrowded := inView > crowd && len(menus) >= fewestMenus; p.FoldsMenus(isCrowded && opts.Capture && opts.Query == "") || isCrowded {
		for _, e := range menus {
			e.Zone = surface.InToolbar
		}
	}
	if len(p.Inert) > 0 {
		s.Folded = append(s.Folded, fmt.Sprintf("%d more behind the dialog", len(p.Inert)))
	}
	if p.HasLongList() {
		s.Folded = append(s.Folded, "a list draws only the rows in view: read gives them all, and scroll brings them within reach")
	}
	if opts.Query == "" && !p.StandsIn {
		s.Folded = append(s.Folded, `the browser's own controls: query "browser"`)
	}
}

// readFront reads the page that a window shows, with the window's tabs at its end.
// It returns nil if the window shows none.
func (b *Backend) readFront(ctx context.Context, w surface.Window) (p *chromium.Page, err error) {
	const attempts = 3 // An input may open or close a tab a moment after it has landed.
	for range attempts {
		var tabs *chromium.Window
		if tabs, err = b.tabsOf(ctx, w); tabs == nil || err != nil {
			return nil, err
		}
		p, err = tabs.Front.Settled(ctx)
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

func elementOf(from *chromium.Element, handle *chromium.Handle, viewport image.Rectangle, density int) surface.Element {
	e := surface.Element{
		Element: from.Element, Key: from.Ref.Key(), Handle: handle, Box: from.Box,
		Static: from.IsText, InPage: !from.Ref.IsTab(), OffScreen: from.OffScreen(),
	}
	e.Row, e.Bounds = from.Row, m.Rect{}
	if !from.Bounds.Empty() && !viewport.Empty() {
		pixels := surface.FromRect(from.Bounds)
		e.Bounds = surface.ToRect(image.Rectangle{Min: pixels.Min.Div(density), Max: pixels.Max.Div(density)}.Add(viewport.Min))
	}
	return e
}
