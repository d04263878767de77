package a11y

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// tree is a window as it was read.
type tree struct {
	items    []outline.Item
	complete bool
	// loading says that a web page, or a frame of one, is not all there yet.
	loading bool
	silent  bool // as errSilent says
	// unmatched says that its app has a tree, in which the window was not found.
	unmatched                           bool
	frame                               frame
	window                              surface.Window
	hasDocument, hasScrollback, isDrawn bool
	// hidesRows says that a list has only its rows in view, and hasTwin that the window was not told from another.
	hidesRows, hasTwin bool
	// hasOffice says that LibreOffice gives the whole document by its own protocol.
	hasOffice bool
	// unseen tells of a page's texts that were left out, or is "".
	unseen string
}

// longList is the number of items from which the driver's walk takes seconds.
const longList = 100

var errSilent = errors.New("the app does not answer the accessibility bus; if a press in the background has opened this dialog, " +
	"keys will not reach it either, so click a coordinate of its image in the foreground")

const noteOfTwin = "its elements cannot be told from those of a window like it; focus_app with raise_window, and capture again"

// Read implements surface.Reader.
func (b *Backend) Read(ctx context.Context, w surface.Window, opts surface.ReadOptions) (*surface.Snapshot, error) {
	at := b.display.Windows(ctx).Place(w.WindowID)
	if opts.Mode == m.ModeVision || at == nil || at.PID != 0 && at.PID != w.PID {
		return nil, surface.ErrNotMine
	}
	at.PID = w.PID
	traits := apps.Of(at.Window.Window, nil)
	var read *tree
	began := time.Now()
	// Until a page has begun to arrive, only its browser's being at work tells of it.
	settle.Until(ctx, settle.Busy, func() bool {
		if read = b.readTree(ctx, at); !opts.Capture {
			return true
		}
		if read == nil || read.unmatched { // A new window may not be on the bus yet, or be changing its size.
			if now := b.display.Windows(ctx).Place(w.WindowID); now != nil {
				at, now.PID = now, w.PID
			}
			mayCome := b.Machine().Traits(at.Window.Window).Has(apps.JoinsBusLate)
			return !mayCome || time.Since(began) > settle.Answer && !b.Machine().IsAtWork(ctx, w.PID)
		}
		awaitsPage := traits.Has(apps.LoadsPages) && at.Parent == 0 && !slices.ContainsFunc(read.items, func(item outline.Item) bool { return item.InPage })
		read.loading = read.loading || read.frame.traits.Has(apps.EmbedsChildren) && isUnplaced(read.items) || awaitsPage && b.Machine().IsAtWork(ctx, w.PID)
		return !read.loading
	})
	if read == nil {
		return nil, surface.ErrNotMine
	}
	s := &surface.Snapshot{Slow: !read.complete && len(read.items) > 0, Loading: read.loading, Rest: read.rest(), More: moreOf(read.items)}
	if read.silent {
		s.Silent = errSilent
	}
	if read.hasTwin {
		s.Notes = func() []string { return []string{noteOfTwin} }
	}
	if read.unseen != "" {
		s.Notes = func() []string { return []string{read.unseen} }
	}
	if slices.ContainsFunc(read.items, hidesChoice) {
		s.Folded = append(s.Folded, moreOfChoice)
	}
	for i := range read.items {
		s.Elements = append(s.Elements, read.element(i))
		if read.items[i].InPage || !read.items[i].Static {
			s.Found++
		}
	}
	s.NoPassword = read.complete && !slices.ContainsFunc(s.Elements, func(e surface.Element) bool { return surface.IsPassword(e.Role) })
	s.Text = func(ctx context.Context, e *surface.Element) (string, bool, error) { return b.text(ctx, read, e) }
	if read.sheet() != nil {
		s.Cells = func(ctx context.Context, address string) (string, bool, error) { return b.cells(ctx, read, address) }
	}
	b.search(ctx, read, opts.Query, s)
	if !opts.Capture || read.silent || len(read.items) == 0 || len(read.items) > longList || (traits | read.frame.traits).Has(apps.ListedBadly) || read.frame.mapping.Scale != 0 {
		return s, s.AddPicture(ctx, b.driver, w, opts)
	}
	listed, err := b.driver.Read(ctx, w, opts)
	if err != nil {
		return nil, err
	}
	s.Borrow(listed)
	for i := range read.items {
		s.Elements[i].Address = takeAddress(listed.Elements, &read.items[i])
	}
	return s, nil
}

// isUnplaced reports whether a page has elements, and none has a place. Firefox works those out only once it has been asked.
func isUnplaced(items []outline.Item) bool {
	page := slices.DeleteFunc(slices.Clone(items), func(item outline.Item) bool { return !item.InPage })
	return len(page) > 0 && !slices.ContainsFunc(page, func(item outline.Item) bool { return !item.Bounds.Empty() })
}

// takeAddress returns that of the one element of the driver's that is the item, or nil.
func takeAddress(listed []surface.Element, item *outline.Item) *surface.Address {
	isIt := func(e surface.Element) bool {
		return e.Address != nil && e.Role == item.Source.Role && e.Bounds == surface.ToRect(item.Source.Bounds) && !e.Bounds.Empty()
	}
	i := slices.IndexFunc(listed, isIt)
	if i < 0 || item.Static && !item.InPage || slices.ContainsFunc(listed[i+1:], isIt) {
		return nil
	}
	address := &surface.Address{Token: listed[i].Address.Token, Index: listed[i].Address.Index}
	listed[i].Address = nil
	return address
}

// readTree returns nil if the driver's list will have to do.
func (b *Backend) readTree(ctx context.Context, at *surface.Placement) (read *tree) {
	_ = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := b.topLevels(ctx, bus, at.PID)
		if errors.Is(err, errSilent) {
			read = &tree{silent: true}
		}
		if err != nil || len(tops) == 0 {
			return err
		}
		top := b.topLevelOf(ctx, bus, tops, at.Window)
		if top == nil {
			// The driver would answer with another window's elements, as for Chromium's file dialog, which has no tree.
			if tops[0].Traits.Has(apps.ListedBadly) || len(b.display.Windows(ctx).Open().Where(func(w surface.Window) bool { return w.PID == at.PID })) > 1 {
				read = &tree{unmatched: true, hasTwin: len(matchesOf(tops, at.Window)) > 1}
			}
			return nil
		}
		bus = bus.Mapped(top.mapping)
		root, complete := bus.Tree(ctx, top.Ref)
		if root == nil {
			return nil
		}
		if root.Bounds.Empty() {
			root.Bounds = top.mapping.ToScreen(top.Bounds)
		}
		popups := make([]outline.Popup, len(at.Popups))
		for i, popup := range at.Popups {
			popup.Title, popups[i].Bounds = "", popup.Bounds
			if own := matchesOf(tops, popup); len(own) > 0 && own[0].Ref != root.Ref && own[0].mapping == top.mapping {
				popups[i].Tree, _ = bus.Tree(ctx, own[0].Ref)
			}
		}
		unseen := b.hideUnseen(ctx, bus, root, at)
		read = &tree{items: outline.Of(root, popups...), unseen: unseen, loading: outline.IsLoading(root), frame: frameOf(top, at.Window), window: at.Window}
		read.complete = complete && ctx.Err() == nil
		read.hasDocument, read.hasScrollback = outline.HasDocument(root), outline.HasScrollback(root)
		read.hidesRows = outline.HidesRows(root)
		read.isDrawn = !read.hasDocument && outline.IsMostlyDrawn(root)
		read.hasOffice = read.hasDocument && b.officePipe(at.Window) != ""
		return nil
	})
	return read
}
