package chromium

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// How long Settled waits.
const (
	pollInterval = 60 * time.Millisecond
	// reactionTime is for a page that lists nothing new yet, or has had keys.
	// Many wait a third of a second for more typing before they respond.
	reactionTime = 400 * time.Millisecond
	// settleLimit is for a page that keeps changing, or whose requests stay open.
	settleLimit = 2 * time.Second
	// loadLimit is for a page that is still loading.
	loadLimit = 5 * time.Second
)

// A Page is a tab as it was read.
type Page struct {
	Tab *Tab
	// Document is as in surface.Document.
	Document uint64
	// Viewport is zero while a JavaScript dialog is open. Its parts are then all the Elements.
	Viewport Viewport
	// Elements start with the document, whose value is its address.
	Elements []Element
	// Inert counts the elements that a modal dialog has put out of reach, and out of the list.
	Inert   int
	Loading bool
}

// An Element is a control or a run of text. It has no index, its texts are whole,
// and its bounds are the part of it that the viewport shows.
type Element struct {
	m.Element
	Ref    Ref
	IsText bool
	// Row is the same for the elements of one table row or list item, and 0 outside them.
	Row int
	Box *surface.Box

	box          box
	gap          string // before it in the page's text
	detail       string // a link's address, or all of a select's options
	spans        int    // how many of the elements that follow are inside it, for a document, a dialog or a row
	guessed      bool   // its label is only a hint from the markup
	painted      bool   // its value is its colour, and no part of the page's text
	preformatted bool
}

func (e *Element) namesItsControl() bool {
	return e.IsText || e.Role == roleImage || e.Role == roleClickable
}

// OffScreen reports whether the element is on the page, but out of view.
func (e *Element) OffScreen() bool { return e.Ref.frame != nil && e.Bounds.Empty() }

// TextOf returns all that can be read of the element at a position.
func (p *Page) TextOf(i int) string {
	e := &p.Elements[i]
	switch {
	case e.spans > 0:
		return textOf(p.Elements[i+1 : min(i+1+e.spans, len(p.Elements))])
	case e.Role == roleEntry || e.Role == rolePassword:
		return e.Value
	case e.painted:
		return e.Label
	case e.Role == roleLink:
		return strings.TrimSpace(e.Label + "\n" + e.detail)
	}
	return cmp.Or(e.detail, e.Value, e.Label)
}

// IsDialog reports whether a JavaScript dialog stands in for the page.
func (p *Page) IsDialog() bool { return p.Elements[0].Ref.dialog != nil }

// Behind reports whether another tab has come in front of this one.
func (p *Page) Behind() bool { return !p.IsDialog() && !p.Viewport.Visible }

// MayTakePassword errs towards yes, since a part that was not listed may hold the focus.
func (p *Page) MayTakePassword() bool {
	return slices.ContainsFunc(p.Elements, func(e Element) bool { return e.Role == rolePassword || e.Role == roleUnreadable })
}

// Text returns the page's whole text, with a line for each block and tabs between cells.
func (p *Page) Text() string { return textOf(p.Elements) }

func textOf(elements []Element) string {
	var b strings.Builder
	for _, e := range elements {
		if e.Role == roleDocument || e.Role == roleRow || e.guessed || e.Ref.IsTab() {
			continue
		}
		b.WriteString(e.gap + e.Label)
		if e.painted {
			continue
		}
		if e.Label != "" && e.Value != "" {
			b.WriteByte(' ')
		}
		b.WriteString(e.Value)
	}
	return strings.TrimSpace(b.String())
}

// Read reads the tab as it is now.
func (t *Tab) Read(ctx context.Context) (*Page, error) {
	p, err := despiteNavigation(ctx, t.read)
	if errors.Is(err, ErrDialog) {
		document := t.documentKey()
		if open := t.readDialog(); open != nil {
			open.Document = document
			return open, nil
		}
		return despiteNavigation(ctx, t.read)
	}
	return p, err
}

func (t *Tab) read(ctx context.Context) (*Page, error) {
	document := t.documentKey()
	view, err := t.viewport(ctx)
	if err != nil {
		return nil, err
	}
	doc, err := t.top.snapshot(ctx, nil)
	if err != nil {
		return nil, err
	}
	p := listPage(doc, view)
	now := t.activity()
	// The two reads may have met two documents.
	p.Tab, p.Document = t, document
	p.Loading = document != t.documentKey() || !view.Loaded || view.URL != doc.url || now.loading || now.awaited && isBlank(doc.url)
	return p, nil
}

func listPage(doc *document, view Viewport) *Page {
	whole := box{0, 0, view.Width, view.Height}
	l := lister{scale: view.Scale}
	l.document(doc, whole, area{box: whole}, nil)
	p := &Page{Viewport: view}
	if l.modal != nil {
		p.Inert, l.elements = len(l.elements)-len(l.modal), l.modal
	}
	top := Element{Element: m.Element{Role: roleDocument, Value: doc.url}, Ref: Ref{frame: doc.frame}, IsText: true, box: whole, spans: len(l.elements)}
	p.Elements = slices.Insert(l.elements, 0, top)
	for i := range p.Elements {
		if e := &p.Elements[i]; !e.box.empty() {
			x, y := round(e.box.left), round(e.box.top)
			e.Bounds = m.Rect{X: x, Y: y, Width: round(e.box.right) - x, Height: round(e.box.bottom) - y}
		}
	}
	return p
}

type activity struct {
	since                             time.Duration // the last input or load
	loading, awaited, fetching, typed bool
}

func (t *Tab) activity() activity {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	a := activity{since: time.Since(t.stirred), loading: t.loading, awaited: t.awaited, typed: t.typed}
	for id, began := range t.requests {
		if time.Since(began) > settleLimit { // It may be held open for good.
			delete(t.requests, id)
		}
	}
	a.fetching = len(t.requests) > 0
	return a
}

// Settled reads the tab once it has stopped changing after the last input or
// load. known reports whether the reader has seen an element before.
func (t *Tab) Settled(ctx context.Context, known func(*Element) bool) (*Page, error) {
	var last *Page
	for deadline := time.Now().Add(loadLimit); ; {
		p, err := t.Read(ctx)
		if err != nil || p.IsDialog() || p.Behind() || time.Now().After(deadline) {
			return p, err
		}
		now := t.activity()
		responded := now.since > reactionTime || !now.typed && p.hasNews(known)
		if !p.Loading && (now.since > settleLimit || responded && !now.fetching && p.looksLike(last)) {
			return p, nil
		}
		last = p
		if err := settle.Sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

// hasNews does not count a single new text, which may be a clock.
func (p *Page) hasNews(known func(*Element) bool) bool {
	news := slices.DeleteFunc(slices.Clone(p.Elements), func(e Element) bool { return known(&e) })
	return len(news) > 1 || len(news) == 1 && !news[0].IsText
}

func (p *Page) looksLike(other *Page) bool {
	return other != nil && slices.EqualFunc(p.Elements, other.Elements, func(a, b Element) bool { return reflect.DeepEqual(a.Element, b.Element) })
}
