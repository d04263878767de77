package a11y

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file reads a window's text. Where its tree has only the part of a document that
// is in view, the rest comes by the app's own protocol, or the text is not called complete.

// What a caller can do about a text that is not complete.
const (
	restOfTerminal = "that is what the terminal shows; scroll it for the rest of its output"
	restOfDrawing  = `this app only draws its document; capture it with mode "vision", and scroll`
	restOfTable    = "that is not the whole table; read the rest by range, such as A1001:Z2000"
	restOfText     = "that is only what is in view; scroll, and read again"
	restOfOffice   = "only a part of this document can be read, since its app was not started by launch_app; " +
		"launch_app with app \"soffice\" connects to it, or scroll and read again"
	moreOfRows   = "a list may load more rows when it is scrolled to its end; scroll it there, and read again"
	moreOfChoice = "a select without a value shows its choice only in the picture, or when clicked open"
)

// rest returns Snapshot.Rest.
func (t *tree) rest() string {
	switch {
	case t.hasOffice && t.sheet() == nil:
		return restOfText
	case t.hasDocument && !t.hasOffice && apps.Of(t.window.Window, nil).Has(apps.SpeaksUNO):
		return restOfOffice
	case t.sheet() != nil:
		return restOfTable
	case t.hasScrollback:
		return restOfTerminal
	case t.isDrawn:
		return restOfDrawing
	case t.hidesRows:
		return restOfText
	}
	return ""
}

func (t *tree) hidesRowsOf(e *surface.Element) bool {
	return slices.ContainsFunc(t.items, func(item outline.Item) bool {
		return item.Source.Ref == handleOf(e).ref && outline.HidesRows(item.Source)
	})
}

// moreOf returns Snapshot.More for the items of a window, or of a part of one.
func moreOf(items []outline.Item) string {
	switch {
	case slices.ContainsFunc(items, func(item outline.Item) bool {
		return item.Scroller != nil && item.Scroller.Source.Rows == atspi.LoadedRows
	}):
		return moreOfRows
	case slices.ContainsFunc(items, hidesChoice):
		return moreOfChoice
	}
	return ""
}

// hidesChoice reports whether an item is a drop-down list that only draws its choice while it is closed.
func hidesChoice(item outline.Item) bool {
	return item.Source.Assembled && outline.Entry(item.Source) == nil && item.Zone != surface.InToolbar
}

// sheet returns the table that is too large to be listed, or nil.
func (t *tree) sheet() *atspi.Node {
	if i := slices.IndexFunc(t.items, func(item outline.Item) bool { return item.Source.IsSheet() }); i >= 0 {
		return t.items[i].Source
	}
	return nil
}

var errNoOffice = errors.New("the window is no document of a LibreOffice that listens")

func (b *Backend) officePipe(w surface.Window) string {
	if !apps.Of(w.Window, nil).Has(apps.SpeaksUNO) {
		return ""
	}
	return b.Machine().Listener(w.PID, apps.OfficePipe)
}

// withOffice runs use on a window's document, or fails with errNoOffice.
func (b *Backend) withOffice(ctx context.Context, id int64, use func(*office.Document) error) error {
	w := b.display.Windows(ctx).Find(id) // Its title may have changed.
	if w == nil || b.officePipe(*w) == "" {
		return errNoOffice
	}
	ctx, cancel := context.WithTimeout(ctx, b.Limits.Call)
	defer cancel()
	socket, err := b.Machine().DialTemp(ctx, b.officePipe(*w))
	if err != nil {
		return errNoOffice
	}
	document, err := office.Open(ctx, socket, w.Title)
	if errors.Is(err, office.ErrNoDocument) {
		return errNoOffice
	}
	if err != nil {
		return surface.NotSent(m.CodeTargetChanged, "LibreOffice does not answer (%v); wait, and capture again", err)
	}
	defer document.Close()
	if err = use(document); errors.Is(err, office.ErrBadRange) {
		return badValue("%v", err)
	}
	return err
}

// unread types the failure of a read.
func unread(err error) error {
	if _, typed := errors.AsType[*m.Error](err); err == nil || typed {
		return err
	}
	return surface.Refused(m.CodeCaptureFailed, "the text could not be read: %v", err)
}

// text is Snapshot.Text.
func (b *Backend) text(ctx context.Context, t *tree, e *surface.Element) (text string, complete bool, err error) {
	if e == nil && len(t.items) == 0 {
		return "", false, surface.ErrNoText
	}
	sheet := t.sheet()
	if sheet != nil && (e == nil || handleOf(e).ref == sheet.Ref) {
		grid, err := b.grid(ctx, t, "")
		if err != nil {
			return "", false, err
		}
		return grid.Text(), grid.Complete, nil
	}
	isDocument := t.hasDocument && (e == nil || strings.HasPrefix(e.Role, "document"))
	if isDocument {
		err = b.withOffice(ctx, t.window.WindowID, func(d *office.Document) (err error) {
			text, err = d.Text()
			return err
		})
		if !errors.Is(err, errNoOffice) {
			return text, err == nil, unread(err)
		}
	}
	hasMore := t.rest() != "" && (isDocument || e == nil || e.Role == "terminal" || t.hidesRowsOf(e))
	if e == nil {
		return textOf(t.items), t.complete && !hasMore && moreOf(t.items) == "", nil
	}
	inPage := slices.IndexFunc(t.items, func(item outline.Item) bool { return item.InPage && item.Source.Ref == handleOf(e).ref })
	if inPage >= 0 && t.items[inPage].Static { // Its object is only one piece of its line.
		return t.items[inPage].Label, t.complete, nil
	}
	err = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		var root *atspi.Node
		if inPage >= 0 {
			root, complete = t.items[inPage].Source, t.complete // What nobody could see has been taken out of it.
		} else if root, complete = bus.Mapped(t.frame.mapping).Tree(ctx, handleOf(e).ref); root == nil {
			return surface.ErrElementGone
		}
		hasMore = hasMore || moreOf(outline.Of(root)) != ""
		switch value, options := outline.ValueOf(root); {
		case len(options) > 0:
			text = strings.Join(options, "\n")
		case value != "" && root.Role != "list box" || root.Is(atspi.Editable) && len(root.Children) == 0:
			text = value
		default:
			text = textOf(outline.Of(root))
		}
		return nil
	})
	return text, complete && !hasMore, unread(err)
}

// textOf reads a window's document if it has one, and otherwise all of it.
func textOf(items []outline.Item) string {
	if slices.ContainsFunc(items, func(item outline.Item) bool { return item.Zone == surface.InDocument }) {
		items = slices.DeleteFunc(slices.Clone(items), func(item outline.Item) bool { return item.Zone != surface.InDocument })
	}
	return outline.Text(items)
}

// cells is Snapshot.Cells.
func (b *Backend) cells(ctx context.Context, t *tree, address string) (text string, complete bool, err error) {
	grid, err := b.grid(ctx, t, address)
	if err != nil {
		return "", false, err
	}
	return grid.Addressed(), grid.Complete, nil
}

// grid reads a range of the window's sheet or, for "", all of it without its formulas.
func (b *Backend) grid(ctx context.Context, t *tree, address string) (grid *office.Grid, err error) {
	err = b.withOffice(ctx, t.window.WindowID, func(d *office.Document) error {
		r, err := d.Resolve(address)
		if err == nil {
			grid, err = d.Read(r, address != "")
		}
		return err
	})
	if !errors.Is(err, errNoOffice) {
		return grid, unread(err)
	}
	r, sheet := office.Range{Area: office.Whole}, t.sheet()
	if address != "" {
		if r, err = office.ParseRange(address); err != nil {
			return nil, badValue("%v", err)
		}
	}
	if r.Sheet != "" && !strings.EqualFold("Sheet "+r.Sheet, sheet.Name) {
		return nil, surface.Refused(m.CodeUnsupported, "only the sheet that is shown can be read here; click the other's tab")
	}
	grid = &office.Grid{Sheet: strings.TrimPrefix(sheet.Name, "Sheet "), Corner: r.Area.Min}
	err = b.withBus(ctx, b.Limits.Call, func(ctx context.Context, bus *atspi.Bus) error {
		grid.Rows, grid.Complete = bus.Mapped(t.frame.mapping).Rows(ctx, sheet, r.Area)
		return nil
	})
	return grid, unread(err)
}

// search adds to s the lines that hold a query, from the parts of a document that its elements lack.
func (b *Backend) search(ctx context.Context, t *tree, query string, s *surface.Snapshot) {
	const most = 50
	var lines []string
	query, complete := strings.ToLower(strings.TrimSpace(query)), false
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), query) }
	switch {
	case query == "" || query == "toolbar":
		return
	case t.rest() != "" && t.rest() != restOfTable && !t.hasOffice: // The tree is too slow for a search, or has no more.
	case t.sheet() != nil:
		grid, err := b.grid(ctx, t, "")
		if err != nil {
			break
		}
		complete = grid.Complete
		for y, row := range grid.Rows {
			x := slices.IndexFunc(row, holds)
			name := office.CellName(image.Pt(x, y))
			if x >= 0 && !slices.ContainsFunc(s.Elements, func(e surface.Element) bool { return e.Label == name }) {
				lines = append(lines, fmt.Sprintf("%s, in row %d: %s", name, y+1, strings.ReplaceAll(grid.Line(y), "\t", " | ")))
			}
		}
	case t.hasOffice:
		var text string
		text, complete, _ = b.text(ctx, t, nil)
		lines = slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return !holds(line) || slices.ContainsFunc(s.Elements, func(e surface.Element) bool { return e.Label == line || e.Value == line })
		})
	default:
		return
	}
	for _, line := range lines[:min(len(lines), most)] {
		s.Elements = append(s.Elements, surface.Element{
			Element: m.Element{Role: surface.RoleStatic, Label: line}, Key: surface.KeyOf(line), Zone: surface.InDocument, Static: true, OffScreen: true,
		})
	}
	if len(lines) > most {
		s.Folded = append(s.Folded, fmt.Sprintf("%d more lines match: narrow the query, or read the text", len(lines)-most))
	}
	if !complete {
		s.Folded = append(s.Folded, "the query did not search the whole document")
	}
}
