package a11y

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file finds a window of the display among the top levels of its app's tree.
// The protocol gives them no id, so that goes by their places, sizes and titles.

// topLevels gives up early on an app that neither answers nor works.
func (b *Backend) topLevels(ctx context.Context, bus *atspi.Bus, pid int) ([]*atspi.Node, error) {
	for range 2 { // It may have finished its work just as it was looked at.
		soon, cancel := context.WithTimeout(ctx, settle.Answer)
		tops, err := bus.TopLevels(soon, pid)
		late := soon.Err() != nil && ctx.Err() == nil
		cancel()
		if !late {
			return tops, err
		}
		if b.Machine().IsAtWork(ctx, pid) {
			return bus.TopLevels(ctx, pid)
		}
	}
	return nil, errSilent
}

// A match is a top level that may be a window, with the way from its coordinates to the screen's.
type match struct {
	*atspi.Node
	mapping atspi.Mapping
	score   int
}

// scales are those by which toolkits enlarge their windows.
var scales = []float64{0, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 3, 4}

// matchesOf returns the top levels that fit a window best, in their app's order.
func matchesOf(tops []*atspi.Node, w surface.Window) (best []match) {
	const widestFrame = 64 // GTK 3 counts the frame in, and GTK 4 leaves its shadow out.
	const widestBorder = 8
	hasTitle := func(n *atspi.Node) bool { return w.Title != "" && n.Name == w.Title }
	for _, n := range tops {
		// One that has no place is known by its title, even while its size is not yet the window's.
		if n.Traits.Has(apps.PlacesInWindow) && !hasTitle(n) && slices.ContainsFunc(tops, hasTitle) {
			continue
		}
		for _, scale := range scales {
			mapping := atspi.Mapping{Scale: scale}
			if n.Traits.Has(apps.PlacesInWindow) {
				mapping.Origin = surface.Centre(w.Bounds).Sub(surface.Centre(mapping.ToScreen(n.Bounds)))
			}
			placed := mapping.ToScreen(n.Bounds)
			off := int(float64(distance(placed, w.Bounds)) / max(scale, 1))
			if off > widestFrame || placed.Empty() || n.Traits.Has(apps.PlacesInWindow) && (!placed.In(w.Bounds) || scale != float64(int(scale))) {
				continue
			}
			if n.Traits.Has(apps.PlacesInWindow) && off > widestBorder { // Within a shadow, a larger window would fit better than the right one.
				off = widestFrame
			}
			found := match{Node: n, mapping: mapping, score: widestFrame - off}
			if w.Title != "" && strings.HasPrefix(n.Name, w.Title) {
				found.score += 2 * widestFrame
			}
			if scale == 0 { // Near the screen's corner, a small window with a frame fits at several scales.
				found.score += widestFrame / 2
			}
			if len(best) == 0 || found.score > best[0].score {
				best = []match{found}
			} else if found.score == best[0].score && best[len(best)-1].Node != n {
				best = append(best, found)
			}
		}
	}
	return best
}

func distance(a, b image.Rectangle) int {
	near, far := a.Min.Sub(b.Min), a.Max.Sub(b.Max)
	return max(near.X, -near.X, near.Y, -near.Y, far.X, -far.X, far.Y, -far.Y)
}

// topLevelOf returns the one that is the window, or nil if none is known to be.
func (b *Backend) topLevelOf(ctx context.Context, bus *atspi.Bus, tops []*atspi.Node, w surface.Window) *match {
	found := matchesOf(tops, w)
	if len(found) > 1 {
		// Only the focus tells them apart, once the app has heard where it is and while it stays there.
		active := b.display.Active(ctx)
		b.display.AwaitRead(ctx, w)
		found = slices.DeleteFunc(found, func(f match) bool {
			now, err := bus.Node(ctx, f.Ref)
			return err == nil && now.Is(atspi.Active) != (active == w.WindowID)
		})
		if b.display.Active(ctx) != active {
			return nil
		}
	}
	if len(found) != 1 {
		return nil
	}
	return &found[0]
}

// A frame is how a window's tree lay on the screen when it was read.
type frame struct {
	mapping atspi.Mapping
	traits  apps.Traits // of its toolkit
	corner  image.Point
}

func frameOf(top *match, w surface.Window) frame {
	return frame{mapping: top.mapping, traits: top.Traits, corner: w.Bounds.Min}
}

// movedTo returns the mapping for the same window, which is now w.
func (f frame) movedTo(w *surface.Window) atspi.Mapping {
	if w != nil && f.traits.Has(apps.PlacesInWindow) {
		f.mapping.Origin = f.mapping.Origin.Add(w.Bounds.Min.Sub(f.corner))
	}
	return f.mapping
}
