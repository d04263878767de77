package a11y

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Prompt implements surface.Prompts.
func (b *Backend) Prompt(ctx context.Context, w surface.Window) (found *surface.Prompt) {
	at := b.display.Windows(ctx).Place(w.WindowID)
	if at == nil {
		return nil
	}
	_ = b.withBus(ctx, settle.Effect, func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := bus.TopLevels(ctx, w.PID)
		top := b.topLevelOf(ctx, bus, tops, at.Window)
		if top == nil {
			return err
		}
		bus = bus.Mapped(top.mapping)
		var part *atspi.Node
		if part, found = findPrompt(ctx, bus, top, tops, at.Popups); part == nil {
			return nil
		}
		if root, _ := bus.Tree(ctx, part.Ref); root != nil {
			read := tree{items: outline.Of(root), frame: frameOf(top, at.Window), window: at.Window}
			for i := range read.items {
				found.Elements = append(found.Elements, read.element(i))
			}
		}
		return nil
	})
	return found
}

// findPrompt knows where Chromium puts them. A menu is a window of its own. Any
// other is a child of the browser's window, and the only one if it is modal.
func findPrompt(ctx context.Context, bus *atspi.Bus, top *match, tops []*atspi.Node, popups surface.Windows) (*atspi.Node, *surface.Prompt) {
	for _, popup := range popups {
		popup.Title = ""
		for _, own := range matchesOf(tops, popup) {
			if parts, _ := bus.Children(ctx, own.Ref); len(parts) == 1 && parts[0].Role == "menu bar" {
				return own.Node, &surface.Prompt{Title: "a menu", IsMenu: true}
			}
		}
	}
	parts, _ := bus.Children(ctx, top.Ref)
	for _, part := range parts {
		if slices.Contains([]string{"dialog", "alert", "frame"}, part.Role) && part.Is(atspi.Showing) && (part.Role != "frame" || len(parts) == 1) {
			return part, &surface.Prompt{Title: part.Name, Modal: len(parts) == 1}
		}
	}
	return nil, nil
}
