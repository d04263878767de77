package a11y

import (
	"context"
	"image"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// isFileInput knows a page's file input as the one button that is an input element with
// neither a caption nor a picture or, in Firefox, with two captions that run together.
func (d *delivery) isFileInput(ctx context.Context, n *atspi.Node) bool {
	attributes := d.bus.Attributes(ctx, n.Ref)
	bare := func(text string) string { return strings.ReplaceAll(text, " ", "") }
	hasTwo := !strings.Contains(n.Name, n.Text) && strings.Contains(bare(n.Name), bare(n.Text))
	return n.Role == "push button" && attributes["tag"] == "input" && (n.Text == "" && attributes["src"] == "" || hasTwo)
}

// attach gives a page's file input one file, through the browser's dialog. That has
// no elements, but takes a typed path.
func (d *delivery) attach(ctx context.Context, input *atspi.Node, file string) error {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(file) || strings.ContainsFunc(file, unicode.IsControl) {
		return badValue("that input takes the absolute path of one file that exists")
	}
	if err := d.needForeground("that input takes a file"); err != nil {
		return err
	}
	if err := d.sent(d.bus.Do(ctx, input.Ref)); err != nil {
		return err
	}
	var dialog *surface.Window
	isOpen := func() bool {
		dialog = nil
		if at := d.placement(ctx); at != nil {
			dialog = at.BlockedBy
		}
		return dialog != nil
	}
	if !settle.Until(ctx, settle.Launch, isOpen) {
		return surface.NotSent(m.CodeTargetChanged, "no file dialog opened")
	}
	keys := d.devices.In(*dialog)
	if err := keys.Focus(ctx); err != nil {
		return err
	}
	surface.AwaitStill(ctx, d.display, d.Machine(), d.in.Window, image.Rectangle{})
	if err := keys.Type(ctx, file); err != nil {
		return err
	}
	// The dialog looks the path up before it enables its button, and takes Enter for Cancel.
	surface.AwaitStill(ctx, d.display, d.Machine(), d.in.Window, image.Rectangle{})
	if err := keys.Key(ctx, "alt", "o"); err != nil {
		return err
	}
	if !settle.Until(ctx, settle.Busy, func() bool { return !isOpen() }) {
		return surface.NotSent(m.CodeTargetChanged, "the file dialog has the path and is still open; capture it, and click its button")
	}
	// Many pages take the file and empty the input at once, so its absence proves nothing.
	shows := settle.Until(ctx, settle.Effect, func() bool {
		now, err := d.bus.Node(ctx, input.Ref)
		return err == nil && strings.Contains(now.Name, filepath.Base(file))
	})
	if shows {
		d.report.Effect = m.EffectConfirmed
	}
	return nil
}
