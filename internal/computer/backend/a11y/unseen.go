package a11y

import (
	"context"
	"image"
	"image/color"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/parallel"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file takes out of a page the text that nobody could see. A browser tells little of how
// a text is drawn, so one in view is looked for on the screen. The rest go by their colours.

// A piece is a run of a page's text, on its way to a verdict.
type piece struct {
	atspi.Run
	of *outline.PageText
	// seen says that the screen shows it. A piece that is neither that nor hidden could not be looked at.
	seen, hidden bool
}

func (p *piece) isFaint() bool {
	return p.Ink.A > 0 && p.Ground.A > 0 && surface.AreAlike(p.Ink, p.Ground)
}

func (p *piece) isTiny() bool {
	return p.HasNoSize || !p.Bounds.Empty() && p.Bounds.Dy() < surface.SmallestText
}

func (p *piece) isInView() bool {
	return p.of.IsShown() && !p.Bounds.Empty() && p.Bounds.In(p.of.View) && strings.TrimSpace(p.Text) != ""
}

// isMissingFrom allows for the box of a faint text to hold other letters, as it does if the text wraps.
func (p *piece) isMissingFrom(shot image.Image) bool {
	if !p.isFaint() {
		return surface.IsBlank(shot, p.Bounds)
	}
	alike := 0
	for y := p.Bounds.Min.Y; y < p.Bounds.Max.Y; y++ {
		for x := p.Bounds.Min.X; x < p.Bounds.Max.X; x++ {
			if surface.AreAlike(p.Ink, surface.ColourAt(shot, x, y)) {
				alike++
			}
		}
	}
	return 3*alike > 2*p.Bounds.Dx()*p.Bounds.Dy()
}

// hideUnseen changes the texts in a window's tree, and returns the note that tells of it, or "".
func (b *Backend) hideUnseen(ctx context.Context, bus *atspi.Bus, root *atspi.Node, at *surface.Placement) string {
	texts := outline.PageTexts(root)
	// A page that has not been laid out yet shows nothing, anywhere.
	isLaidOut := slices.ContainsFunc(texts, func(t outline.PageText) bool { return t.IsShown() && !t.Bounds.Empty() })
	var pieces []*piece
	for i, runs := range parallel.Map(texts, func(t outline.PageText) []atspi.Run { return bus.Runs(ctx, t.Node) }) {
		if runs == nil && texts[i].Lost {
			runs = []atspi.Run{{Text: texts[i].Name}}
		}
		for _, run := range runs {
			p := &piece{Run: run, of: &texts[i]}
			p.hidden = isLaidOut && p.of.Lost || p.isTiny()
			pieces = append(pieces, p)
		}
	}
	if at.OnScreen && at.CoveredBy == nil && at.Popups == nil && isLaidOut {
		size, _ := b.display.Size(ctx) // A window may reach beyond the screen.
		isElsewhere := func(p *piece) bool { return p.hidden || !p.isInView() || !p.Bounds.In(image.Rectangle{Max: size}) }
		b.lookFor(ctx, bus, slices.DeleteFunc(slices.Clone(pieces), isElsewhere), at)
	}
	// The colours that a browser tells are wrong over a picture or a tint. They are not trusted for the page's usual ink.
	usual, unsure := usualInk(pieces), false
	for _, p := range pieces {
		if !p.seen && !p.hidden && p.isFaint() && p.Ink != usual && !p.namesControl() {
			p.hidden, unsure = true, true
		}
	}
	switch count := cutOut(pieces); {
	case count == 0:
		return ""
	case unsure:
		return surface.LeftOut(count) + "; any that lies on a picture is listed once it is in view"
	default:
		return surface.LeftOut(count)
	}
}

func (p *piece) namesControl() bool { return p.of.Control != nil && len(p.Text) <= surface.LongestName }

// lookFor finds each piece on the screen, or finds that it is missing. It waits a moment for one that has yet to be drawn.
func (b *Backend) lookFor(ctx context.Context, bus *atspi.Bus, pieces []*piece, at *surface.Placement) {
	missing, began := slices.Clone(pieces), time.Now()
	settle.Until(ctx, settle.Restless, func() bool {
		shot, err := b.display.Picture(ctx, at.Bounds)
		if err != nil {
			missing = nil
			return true
		}
		missing = slices.DeleteFunc(missing, func(p *piece) bool {
			p.seen = !p.isMissingFrom(shot)
			return p.seen || p.namesControl()
		})
		return len(missing) == 0 || time.Since(began) > settle.Still && !b.Machine().IsBusy(at.PID)
	})
	// Scrolling would part a text from a bar or a dialog that lies over it. Those have words of their own.
	worded := map[*atspi.Node]bool{}
	for _, p := range pieces {
		for i := 0; p.seen && i < len(p.of.Around); i++ {
			worded[p.of.Node], worded[p.of.Around[i]] = true, true
		}
	}
	for _, p := range missing {
		p.hidden = len(worded) > 0 && bus.Place(ctx, p.Ref) == p.Bounds // Otherwise the page has not been drawn, or has moved.
		for n := range worded {
			p.hidden = p.hidden && (!p.Bounds.In(n.Bounds) || n == p.of.Node || slices.Contains(p.of.Around, n))
		}
	}
}

// usualInk is that of most of the pieces in view that are known to be readable.
func usualInk(pieces []*piece) (usual color.RGBA) {
	uses := map[color.RGBA]int{}
	for _, p := range pieces {
		if p.seen || p.isInView() && !p.hidden && !p.isFaint() {
			if uses[p.Ink] += len(p.Text); uses[p.Ink] > uses[usual] {
				usual = p.Ink
			}
		}
	}
	return usual
}

// cutOut takes the hidden pieces out of their nodes, and counts them. A control keeps a name that is short.
func cutOut(pieces []*piece) (count int) {
	kept, changed := map[*atspi.Node]string{}, map[*atspi.Node]bool{}
	for _, p := range pieces {
		if !p.hidden || p.namesControl() || strings.TrimSpace(p.Text) == "" {
			kept[p.of.Node] += p.Text
			continue
		}
		count, changed[p.of.Node] = count+1, true
		if c := p.of.Control; c != nil {
			c.Name, c.Text = strings.Replace(c.Name, strings.TrimSpace(p.Text), "", 1), strings.Replace(c.Text, p.Text, "", 1)
		}
	}
	for n := range changed {
		if n.Text != "" {
			n.Text = kept[n]
		}
		if n.Name != "" && (n.Role == "static" || n.Role == "heading" || kept[n] == "") {
			n.Name = kept[n]
		}
	}
	return count
}
