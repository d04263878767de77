package chromium

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A Page is a tab as it was read.
type Page struct {
	Tab *Tab
	// Document is as in surface.Document.
	Document uint64
	// StandsIn says that the Elements are those of a dialog, or only the address of a
	// page that has yet to arrive. Viewport is then zero.
	StandsIn bool
	Viewport Viewport
	// Elements start with the document, whose value is its address.
	Elements []Element
	// Inert are the elements that a modal dialog has put out of reach, and out of the list.
	Inert []Element
	// Partial says that the page is too large to be listed whole.
	Partial, Loading bool
	// WithoutMenus has Whole leave out the links and buttons of the site's menus and bars.
	WithoutMenus bool
	// Notes are for the model.
	Notes []string

	unseen []string // the texts that nobody could see, which are left out too
	frames []*frame
	lists  []*node // those that draw only some of their rows
}

// An Element is a control or a run of text. It has no index, its texts are whole,
// and its bounds are the part of it that the viewport shows.
type Element struct {
	m.Element
	Ref    Ref
	IsText bool
	// Row is the same for the elements of one table row, list item or card, and 0 outside them.
	Row int
	Box *surface.Box
	// Chrome marks a part of the site's menus and bars, and InForm a field or a form's button.
	Chrome, InForm bool
	// Partial says that it holds more than its Value.
	Partial bool

	node, row, cell *node // Each may be nil.
	names           *names
	indent          string // after the gap
	box             box
	gap             string // before it in the page's text
	detail          string // a link's address, or all of a select's options
	spans           int    // how many of the elements that follow are inside it, for a document, a dialog or a row
	guessed         bool   // its label is only a hint from the markup
	painted         bool   // its value is its colour, and no part of the page's text
	preformatted    bool
}

func (e *Element) namesItsControl() bool {
	return e.IsText || e.Role == roleImage || e.Role == roleClickable
}

// OffScreen reports whether the element is on the page, but out of view.
func (e *Element) OffScreen() bool { return e.node != nil && e.Bounds.Empty() }

// TextOf returns all that can be read of the element at a position.
func (p *Page) TextOf(i int) string {
	e := &p.Elements[i]
	switch {
	case e.spans > 0:
		return textOf(p.Elements[i+1:min(i+1+e.spans, len(p.Elements))], false)
	case e.Role == roleEntry || e.Role == rolePassword:
		return e.Value
	case e.painted:
		return e.Label
	case e.Role == roleLink:
		return strings.TrimSpace(e.Label + "\n" + e.address())
	}
	return cmp.Or(e.detail, e.Value, e.Label)
}

// address is where a link leads, or "" if it is only a button.
func (e *Element) address() string {
	href := strings.TrimSpace(e.detail)
	if e.Role != roleLink || href == "" || href == "#" || strings.HasPrefix(href, "javascript:") || strings.HasPrefix(href, "data:") {
		return ""
	}
	base, err := url.Parse(e.node.doc.base)
	if err == nil {
		base, err = base.Parse(href)
	}
	if err != nil {
		return href
	}
	return base.String()
}

// Behind reports whether another tab has come in front of this one.
func (p *Page) Behind() bool { return !p.StandsIn && !p.Viewport.Visible }

// MayTakePassword errs towards yes, since a part that was not listed may hold the focus.
func (p *Page) MayTakePassword() bool {
	return slices.ContainsFunc(p.Elements, func(e Element) bool { return e.Role == rolePassword || e.Role == roleUnreadable })
}

// Text returns the page's whole text, with a line for each block and tabs between cells.
func (p *Page) Text() string { return textOf(p.Elements, false) }

func textOf(elements []Element, withAddresses bool) string {
	var b strings.Builder
	skipped := "" // the gaps before the elements that have no words
	for _, e := range elements {
		if e.Role == roleDocument || e.Role == roleRow || e.Ref.IsTab() {
			continue
		}
		if skipped != "" && (e.gap == " " || e.gap == "") || e.gap == "\t" {
			e.gap = skipped + strings.Trim(e.gap, " ")
		}
		if skipped = ""; e.guessed {
			skipped = e.gap
			continue
		}
		if strings.HasPrefix(e.indent, "\n") && e.gap == "\n" && !e.preformatted { // The end of a block has said as much.
			e.indent = e.indent[1:]
		}
		b.WriteString(e.gap + e.indent + e.Label)
		if address := e.address(); withAddresses && address != "" && address != e.Label {
			b.WriteString(" <" + shortAddress(address, e.node.doc.url) + ">")
		}
		if e.painted {
			continue
		}
		if e.Label != "" && e.Value != "" {
			b.WriteString(map[bool]string{false: " ", true: "\n"}[strings.Contains(e.Value, "\n")])
		}
		b.WriteString(e.Value)
	}
	return strings.Trim(b.String(), "\n")
}

// shortAddress leaves out the site of the page that a link is on.
func shortAddress(address, page string) string {
	if u, err := url.Parse(page); err == nil && u.Host != "" && strings.HasPrefix(address, u.Scheme+"://"+u.Host+"/") {
		return address[len(u.Scheme+"://"+u.Host):]
	}
	return address
}

// Read reads the tab as it is now.
func (t *Tab) Read(ctx context.Context) (*Page, error) {
	p, err := despiteNavigation(ctx, t.read)
	if !errors.Is(err, ErrDialog) && !errors.Is(err, ErrLoading) {
		return p, err
	}
	document := t.documentKey()
	if p = cmp.Or(t.readDialog(), t.readNavigation()); p == nil {
		return despiteNavigation(ctx, t.read)
	}
	p.Document = document
	return p, nil
}

// readNavigation returns what is known of the page that is on its way, or nil.
func (t *Tab) readNavigation() *Page {
	document := t.document()
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	if t.navigation == nil {
		return nil
	}
	top := Element{Element: m.Element{Role: roleDocument, Value: t.navigation.url}, Ref: *document, IsText: true}
	return &Page{Tab: t, StandsIn: true, Loading: true, Elements: []Element{top}, Notes: []string{t.loadingNote()}}
}

func (t *Tab) read(ctx context.Context) (*Page, error) {
	document := t.documentKey()
	view, err := t.viewport(ctx)
	if err != nil {
		return nil, err
	}
	doc, err := t.top.snapshot(ctx, nil, view)
	if err != nil {
		return nil, err
	}
	t.top.mu.Lock()
	l := lister{scale: view.Scale, wasUncovered: t.uncovered, uncovered: map[uint64]bool{}}
	cleared := t.cleared
	t.top.mu.Unlock()
	p := l.page(doc, view, t.listQuestions())
	hidden, cleared := t.examine(ctx, l.doubts, cleared, view)
	if len(hidden) > 0 {
		l = lister{scale: view.Scale, wasUncovered: l.wasUncovered, uncovered: map[uint64]bool{}, hidden: hidden}
		p = l.page(doc, view, t.listQuestions())
	}
	p.Tab, p.Document = t, document
	p.readEditors(ctx)
	p.Loading = document != t.documentKey() || !view.Loaded // The two reads may have met two documents.
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	p.Loading = p.Loading || t.loading || t.awaited && isBlank(doc.url)
	if t.uncovered, t.cleared = l.uncovered, cleared; t.shown == nil && !p.Loading && view.Status >= http.StatusBadRequest { // It came before the tab's events were turned on.
		t.shown = &request{method: http.MethodGet, url: clip(withoutCredentials(view.URL)), status: view.Status, ended: true}
	}
	return p, nil
}

// readEditors gives code editors their whole text, where that can be had without touching them.
func (p *Page) readEditors(ctx context.Context) {
	const mostEditors = 40
	for i, read := 0, 0; i < len(p.Elements) && read < mostEditors; i++ {
		if e := &p.Elements[i]; e.Partial {
			if s, err := ask[state](ctx, &e.Ref, "peek"); err == nil && !s.Partial {
				e.Value, e.Partial = s.Value, false
			}
			read++
		}
	}
}

func (l *lister) page(doc *document, view Viewport, questions []Element) *Page {
	whole := box{0, 0, view.Width, view.Height}
	l.document(doc, whole, area{box: whole}, nil)
	p := &Page{Viewport: view, Inert: l.putAsideInert(whole), unseen: l.unseen, Partial: l.partial, frames: l.frames, lists: l.lists}
	l.findCards()
	top := Element{Element: m.Element{Role: roleDocument, Value: clip(doc.url)}, Ref: Ref{frame: doc.frame}, IsText: true, box: whole, spans: len(questions) + len(l.elements)}
	p.Elements = slices.Concat([]Element{top}, questions, l.elements)
	for i := range p.Elements {
		e := &p.Elements[i]
		e.setBounds()
		for e.node != nil && (e.Role == roleRow || e.Role == roleDialog) && i+e.spans+1 < len(p.Elements) && e.node.holds(p.Elements[i+e.spans+1].node) {
			e.spans++
		}
	}
	for i := range p.Inert {
		p.Inert[i].setBounds()
	}
	return p
}

func (e *Element) setBounds() {
	if !e.box.empty() {
		x, y := round(e.box.left), round(e.box.top)
		e.Bounds = m.Rect{X: x, Y: y, Width: round(e.box.right) - x, Height: round(e.box.bottom) - y}
	}
}

// HasLongList reports whether a list or a grid draws less than half of what it has room for.
func (p *Page) HasLongList() bool {
	return slices.ContainsFunc(p.lists, func(list *node) bool {
		rows, _ := strconv.Atoi(list.attr("aria-rowcount"))
		return rows > list.countRows()+1 || list.box.bottom-list.box.top > 3*p.Viewport.Height
	})
}

func (n *node) countRows() (count int) {
	for _, child := range n.children {
		if child.isRow() {
			count++
		} else {
			count += child.countRows()
		}
	}
	return count
}

// FoldsMenus reports whether the site's menus are told of by their names alone. Once a crowded page
// has had them folded they stay so, since listing them on the next would only say them again.
func (p *Page) FoldsMenus(isCrowded bool) bool {
	t, site := p.Tab, surface.SiteOf(p.Viewport.URL)
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	if isCrowded {
		t.foldedSite = site
	}
	return isCrowded || site != "" && site == t.foldedSite
}

// Caveats says what is wrong with the page, and what has been left out of it. With once, it repeats nothing.
func (p *Page) Caveats(once bool) (notes []string) {
	t := p.Tab
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	if status := t.statusNote(); status != "" && !p.StandsIn && (!once || t.statusTold != t.shown) {
		notes, t.statusTold = append(notes, status), t.shown
	}
	if isNew := t.noteUnseen(p.unseen, p.Viewport.URL); isNew || !once && len(p.unseen) > 0 {
		notes = append(notes, surface.LeftOut(len(p.unseen)))
	}
	if p.Partial {
		notes = append(notes, "the page is too large to be read whole; scroll to bring more of it within reach")
	}
	return append(notes, p.Notes...)
}

// noteUnseen reports whether any of a page's hidden texts is news. A site has short ones
// on every page, for screen readers, so those count as one.
func (t *Tab) noteUnseen(texts []string, address string) (isNew bool) {
	const mostKept = 2000
	digests := map[uint64]bool{}
	for _, text := range texts {
		if len(tidy(text)) <= surface.LongestName {
			text = surface.SiteOf(address)
		}
		digest := surface.KeyOf(text)
		digests[digest], isNew = true, isNew || !t.unseenTold[digest]
	}
	if len(t.unseenTold) < mostKept {
		maps.Copy(digests, t.unseenTold)
	}
	t.unseenTold = digests
	return isNew
}
