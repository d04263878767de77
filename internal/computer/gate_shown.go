package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in the files that a browser has opened by itself. One that
// the engine did not launch cannot be stopped from that. So while its window shows a
// file that needs cua:file:read, nothing is read from it, and it takes no input that could copy.

// leavingChords put a page out of sight, and take nothing from it.
var leavingChords = []string{"ctrl+w", "alt+left", "ctrl+t", "ctrl+tab", "ctrl+pagedown", "ctrl+pageup"}

func (in *input) leavesPageAlone() bool {
	return in.isPassive() || in.Kind == m.Key && in.At.IsZero() && !in.holds() && slices.Contains(leavingChords, in.Chord.String())
}

// isPassive reports whether an input presses nothing in its window.
func (in *input) isPassive() bool {
	return slices.Contains([]m.Kind{m.FocusApp, action.Raise, m.CloseWindow, m.MoveWindow, m.KeyUp}, in.Kind)
}

func (in *input) holds() bool { return in.Screen != nil && in.Screen.Holding }

func placeOfFiles(w surface.Window) approval.Place {
	return approval.Place{App: w.App, Site: approval.UnknownSite}
}

// otherBrowser returns a window as it is now, or nil unless it is of a browser that the engine did not launch.
func (t *Tool) otherBrowser(ctx context.Context, w surface.Window) *surface.Window {
	if w.App != "" && !apps.IsBrowser(w.App) || t.Pages.Launched(w) {
		return nil
	}
	now := t.Display.Windows(ctx).Find(w.WindowID)
	if now == nil || !apps.IsBrowser(cmp.Or(w.App, now.App)) {
		return nil
	}
	now.App, now.PID = cmp.Or(w.App, now.App), cmp.Or(w.PID, now.PID)
	return now
}

// addressedFile returns the file that such a browser would open from its address bar at an input, or "".
// One that it cannot show, it would copy to its downloads.
func (t *Tool) addressedFile(ctx context.Context, in *input) string {
	line, _, entersLine := strings.Cut(in.Lines(), "\n")
	if !entersLine && in.Chord.Key != "return" && in.Clicks() == 0 && in.Kind != m.MouseDown {
		return ""
	}
	w := t.otherBrowser(ctx, in.Window)
	if w == nil || w.Parent != 0 {
		return ""
	}
	before, selected, after := t.Tree.TypedAddress(ctx, *w)
	address := strings.TrimSpace(before + cmp.Or(line, selected) + after)
	if before+after == "" && line != "" || address == "" { // The input names all of it.
		return ""
	}
	return cmp.Or(surface.FileAt(address), existingFile(address, in))
}

// withheldFile returns a file that a window shows, and that the session may not read, or "".
func (t *Tool) withheldFile(ctx context.Context, w surface.Window, withHidden bool) (string, error) {
	now := t.otherBrowser(ctx, w)
	if now == nil {
		return "", nil
	}
	access := t.fileAccess(ctx, placeOfFiles(*now))
	if access.Approved = t.View.files; access.All {
		return "", nil
	}
	shown, err := t.Tree.ShownFiles(ctx, *now, withHidden)
	for _, file := range shown {
		if !access.Allows(file.Path, file.IsPart) {
			return surface.RealPath(file.Path), nil
		}
	}
	return "", err
}

// approveShown asks for each such file. withHidden counts the window's other tabs too.
func (t *Tool) approveShown(ctx context.Context, w surface.Window, withHidden bool) error {
	const mostFiles = 16 // A page may go on loading others.
	for range mostFiles {
		file, err := t.withheldFile(ctx, w, withHidden)
		switch {
		case file == "":
			return err
		case t.fileRefusal != nil:
			return t.fileRefusal
		case t.writing: // Nobody is asked while the seat is held.
			return surface.TargetChanged("the window now shows a file that needs %s", approval.ReadFileKey)
		}
		_, err = t.Host.Approve(ctx, approval.ReadFileKey, placeOfFiles(w), func() m.ApprovalRequest {
			return m.ApprovalRequest{
				Session: t.Session, Action: string(m.Read), App: w.App, WindowTitle: w.Title,
				Summary: "Read and work a file that the browser has opened", Detail: readsFile(file),
			}
		})
		if err != nil {
			t.fileRefusal = withAdvice(err, fmt.Sprintf("The window shows the file %q. To leave it, select the window with focus_app, and press alt+left or ctrl+w.", file))
			return t.fileRefusal
		}
		t.View.approveFile(file)
	}
	return surface.TargetChanged("the page shows more files that need %s", approval.ReadFileKey)
}

// approveAllShown is approveShown for a raw call, which may reach any tab of any window.
func (t *Tool) approveAllShown(ctx context.Context) error {
	for _, w := range t.Display.Windows(ctx).Open() {
		if err := t.approveShown(ctx, w, true); err != nil {
			return err
		}
	}
	return nil
}

// fileAreas returns where the screen shows such a file: in front of a window or, for 0, anywhere.
func (t *Tool) fileAreas(ctx context.Context, window int64) (areas []image.Rectangle) {
	var inFront []image.Rectangle
	for _, w := range t.Display.Windows(ctx).Open().Where(func(w surface.Window) bool { return w.OnScreen }) {
		if w.WindowID == window {
			break
		}
		if bare := surface.Subtract(w.Bounds, inFront); len(bare) > 0 {
			if file, err := t.withheldFile(ctx, w, false); file != "" || err != nil {
				areas = append(areas, bare...)
				t.fileNote = fmt.Sprintf("window %d is painted over, since it may show a file that needs %s; capture that window to ask, or close its tab with ctrl+w", w.WindowID, approval.ReadFileKey)
			}
		}
		inFront = append(inFront, w.Bounds)
	}
	return areas
}
