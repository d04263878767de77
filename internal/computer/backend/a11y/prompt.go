package a11y

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Prompt implements surface.Prompts. Chromium makes each a child of its window.
func (b *Backend) Prompt(ctx context.Context, w surface.Window) (found *surface.Prompt) {
	shown := b.display.Windows(ctx).Find(w.WindowID)
	if shown == nil {
		return nil
	}
	_ = b.withBus(ctx, settle.Effect, func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := bus.TopLevels(ctx, w.PID)
		top := b.topLevelOf(ctx, tops, *shown)
		if top == nil {
			return err
		}
		bus = bus.Mapped(top.mapping)
		parts, err := bus.Children(ctx, top.Ref)
		for _, part := range parts {
			if part.Role != "dialog" && part.Role != "alert" || !part.Is(atspi.Showing) {
				continue
			}
			if root, _ := bus.Tree(ctx, part.Ref); root != nil {
				read := tree{items: outline.Of(root), frame: frameOf(top, *shown), window: *shown}
				found = &surface.Prompt{Title: part.Name, Modal: len(parts) == 1} // A modal one takes the place of all else.
				for i := range read.items {
					found.Elements = append(found.Elements, read.element(i))
				}
			}
		}
		return err
	})
	return found
}
