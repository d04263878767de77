package computer

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// isFileInput knows a page's file input as the one button that is an input element
// with neither a caption nor a picture.
func (h *hand) isFileInput(ctx context.Context, n *atspi.Node) bool {
	attributes := h.bus.Attributes(ctx, n.Ref)
	return n.Role == "push button" && n.Text == "" && attributes["tag"] == "input" && attributes["src"] == ""
}

// attach gives a page's file input one file, through the browser's dialog. That has
// no elements, but takes a typed path.
func (h *hand) attach(ctx context.Context, input *atspi.Node, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) || strings.ContainsAny(path, "\n\r\t\b\x1b") {
		return badValue("that input takes the absolute path of one file that exists")
	}
	if !h.foreground {
		return errNeedsForeground("that input takes a file")
	}
	if err := h.sent(h.bus.Do(ctx, input.Ref)); err != nil {
		return err
	}
	var dialog *x11.Window
	isOpen := func() bool {
		dialog = nil
		if at := sceneOf(h.xWindows(ctx), h.window); at != nil {
			dialog = at.blockedBy
		}
		return dialog != nil
	}
	if !h.until(ctx, quietLaunch, isOpen) {
		return notSent(m.CodeTargetChanged, "no file dialog opened")
	}
	h.usedX = true
	if err := h.x.Focus(ctx, dialog.ID); err != nil {
		return err
	}
	h.awaitStill(ctx, 0)
	if _, err := h.x.Type(ctx, dialog.ID, x11.Text{Runes: []rune(path)}); err != nil {
		return err
	}
	h.awaitStill(ctx, 0) // The dialog looks the path up before it enables its button.
	// In Chromium's dialog, Enter is Cancel.
	if err := h.x.Key(ctx, dialog.ID, []string{"alt", "o"}); err != nil {
		return err
	}
	if !h.until(ctx, busyLimit, func() bool { return !isOpen() }) {
		return notSent(m.CodeTargetChanged, "the file dialog has the path and is still open; capture it, and click its button")
	}
	// Many pages take the file and empty the input at once, so its absence proves nothing.
	h.confirmed = h.until(ctx, valueDelay, func() bool {
		now, err := h.bus.Node(ctx, input.Ref)
		return err == nil && strings.Contains(now.Name, filepath.Base(path))
	})
	return nil
}
