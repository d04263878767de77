package a11y

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// text is Snapshot.Text.
func (b *Backend) text(ctx context.Context, window *tree, e *surface.Element) (text string, complete bool, err error) {
	if e == nil && len(window.items) == 0 {
		return "", false, surface.ErrNoText
	}
	err = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		bus = bus.Mapped(window.frame.mapping)
		if e == nil {
			text, complete = textOf(ctx, bus, window.items, window.complete)
			return nil
		}
		var root *atspi.Node
		if root, complete = bus.Tree(ctx, handleOf(e).ref); root == nil {
			return surface.ErrElementGone
		}
		switch value, options := outline.ValueOf(root); {
		case len(options) > 0:
			text = strings.Join(options, "\n")
		case value != "" && root.Role != "list box" || root.Is(atspi.Editable) && len(root.Children) == 0 && !root.IsSheet():
			text = value
		default:
			text, complete = textOf(ctx, bus, outline.Of(root), complete)
		}
		return nil
	})
	if errors.Is(err, atspi.ErrUnreachable) {
		err = surface.Refused(m.CodeCaptureFailed, "%v", err)
	}
	return text, complete, err
}

// textOf reads a window's document if it has one, and otherwise all of it. A sheet
// gives a line for each row, with tabs between the cells.
func textOf(ctx context.Context, bus *atspi.Bus, items []outline.Item, complete bool) (string, bool) {
	if i := slices.IndexFunc(items, func(item outline.Item) bool { return item.Source.IsSheet() }); i >= 0 {
		rows, complete := bus.Rows(ctx, items[i].Source.Ref)
		lines := make([]string, len(rows))
		for i, row := range rows {
			lines[i] = strings.Join(row, "\t")
		}
		return strings.Join(lines, "\n"), complete
	}
	if slices.ContainsFunc(items, func(item outline.Item) bool { return item.Zone == surface.InDocument }) {
		items = slices.DeleteFunc(items, func(item outline.Item) bool { return item.Zone != surface.InDocument })
	}
	return outline.Text(items), complete
}
