package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// promptOver leaves out a page's own dialog, which the protocol answers.
func (b *Backend) promptOver(ctx context.Context, w surface.Window, tab *chromium.Tab) *surface.Prompt {
	if tab.HasDialog() {
		return nil
	}
	if found := b.Prompts.Prompt(ctx, w); !tab.HasDialog() {
		return found
	}
	return nil
}

func tellOf(p *surface.Prompt) string {
	return fmt.Sprintf("the browser shows a prompt of its own: %.200q", p.Title)
}

// addPrompt lists a prompt before its page or, if it is modal, in place of it.
func addPrompt(s *surface.Snapshot, p *surface.Prompt) {
	var lines []string
	for i := range p.Elements {
		e := &p.Elements[i]
		e.Row, e.Zone, e.InPage, e.Box = 0, surface.InPopup, false, nil // The browser makes some of them as pages of its own.
		lines = append(lines, strings.TrimSpace(e.Label+" "+e.Value))
	}
	rest, text, notes := s.Elements[1:], s.Text, s.Notes
	if p.Modal {
		rest, s.Inert, s.Hidden, s.Folded = nil, append(s.Inert, rest...), true, []string{"the page is behind it"}
	}
	s.Elements = slices.Concat(s.Elements[:1], p.Elements, rest)
	s.Found, s.NoPassword = len(s.Elements), false
	s.Notes = func() []string { return append(notes(), tellOf(p)) }
	s.Text = func(ctx context.Context, e *surface.Element) (string, bool, error) {
		switch {
		case e == nil && p.Modal:
			return strings.Join(lines, "\n"), true, nil
		case e != nil && !isOwn(e):
			return cmp.Or(e.Value, e.Label), true, nil
		}
		return text(ctx, e)
	}
}

// isOwn reports whether an element is a page's, and not a prompt's.
func isOwn(e *surface.Element) bool {
	_, own := e.Handle.(*chromium.Handle)
	return own
}

// checkUnprompted refuses an input that the browser would drop. captured may be nil.
func (b *Backend) checkUnprompted(ctx context.Context, in *surface.Input, captured *page, tab *chromium.Tab) error {
	if captured != nil && time.Since(captured.readAt) < settle.Still {
		return nil
	}
	if p := b.promptOver(ctx, in.Window, tab); p != nil && p.Modal {
		return surface.TargetChanged("%s, which takes all input", tellOf(p))
	}
	return nil
}
