package atspi

import (
	"context"
	"fmt"
	"image"
	"image/color"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
)

// A Run is a part of a page's text that is all drawn alike.
type Run struct {
	Ref
	Text   string
	Bounds image.Rectangle
	// Ink and Ground are zero if they are not known. A browser leaves out of them any picture, and how transparent they are.
	Ink, Ground color.RGBA
	// HasNoSize says that its font's is zero.
	HasNoSize bool
}

// Runs divides the text of a node that has no children. It returns nil for one that has only a name, as an image does.
func (b *Bus) Runs(ctx context.Context, n *Node) (runs []Run) {
	const mostRuns = 200
	switch {
	case !n.Traits.Has(apps.EmbedsChildren) && n.Role == "static":
		run, _ := b.runAt(ctx, n.Ref)
		run.Text, run.Bounds = n.Name, n.Bounds
		return []Run{run}
	case !n.Traits.Has(apps.EmbedsChildren):
		return nil
	}
	rest := n.Ref
	if !rest.isSpan() {
		rest.to = int32(min(len([]rune(n.paddedText)), maxText)) //nolint:gosec // It is bounded.
	}
	for rest.from < rest.to {
		run, end := b.runAt(ctx, rest)
		if end > rest.from && end < rest.to && len(runs) < mostRuns {
			run.to = end
		}
		if run.Text, run.Bounds = n.Name, n.Bounds; run.Ref != n.Ref {
			run.Text, run.Bounds = b.name(ctx, run.Ref), b.bounds(ctx, run.Ref)
		}
		runs, rest.from = append(runs, run), run.to
	}
	return runs
}

// runAt returns how r starts, and where that ends.
func (b *Bus) runAt(ctx context.Context, r Ref) (run Run, end int32) {
	var attributes map[string]string
	_ = b.send(ctx, r, prefix+"Text.GetAttributeRun", r.from, true).Store(&attributes, new(int32), &end)
	run = Run{Ref: r, Ink: colourOf(attributes["fg-color"]), Ground: colourOf(attributes["bg-color"])}
	// Chromium then gives none. Firefox's 0 may also be a small font in a drawing that is enlarged.
	run.HasNoSize = run.Ink.A > 0 && attributes["size"] == "" || attributes["size"] == "0" && b.bounds(ctx, Ref{App: r.App, Path: r.Path, from: r.from, to: min(end, r.to)}).Empty()
	return run, end
}

func colourOf(attribute string) (c color.RGBA) {
	if _, err := fmt.Sscanf(attribute, "%d,%d,%d", &c.R, &c.G, &c.B); err != nil {
		return color.RGBA{}
	}
	c.A = 0xff
	return c
}
